//! Knowing the tick from the cycle counter, which may be wrong.

use super::*;

#[test]
fn the_counter_spares_the_clock_only_until_the_tick_is_over() {
    let (engine, dial, counter) = engine_with_counter();
    dial.advance(MS / 4);
    make_steady(&engine);
    counter.increment(749_999);
    assert!(quickly(&engine).is_some());
    counter.increment(1);
    assert!(quickly(&engine).is_none());
}

#[test]
fn with_a_long_tick_the_counter_is_trusted_for_a_millisecond() {
    let (engine, dial) = engine_of("time:41,node:10,seq:12,tick:100ms", Mode::Precise, FIXED);
    let ((engine, counter), mut last) = (with_counter(engine), 0);
    for _ in 0..30 {
        pass(&dial, &counter, 7 * MS);
        assert_eq!(staleness(&engine, &mut last), 0);
    }
    counter.increment(999_999);
    assert!(quickly(&engine).is_some());
    counter.increment(1);
    assert!(quickly(&engine).is_none());
}

/// Under CRIU the counter and the wall clock both go on, and only steady time stands still.
#[test]
fn a_restore_after_which_the_counter_agrees_with_the_wall_clock_stops_ids() {
    let cases = [("default", 300), ("default", 5000), ("time:31,node:10,seq:12,tick:1s", 500)];
    for ((layout, gap), is_steady) in cases.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (engine, dial) = engine_of(layout, Mode::Precise, None);
        let start = lease(&engine);
        let (engine, counter) = with_counter(engine);
        if is_steady {
            make_steady(&engine);
        }
        dial.set_wall(start.system_time() + gap * MS);
        counter.increment(gap * MS);
        assert_eq!(engine.try_next(OneId).unwrap_err().kind(), ErrorKind::LeaseExpired, "{gap}");
    }
}

/// An engine whose last call came after a tick without an ID.
fn quiet_engine() -> (Engine, Dial, std::sync::Arc<quanta::Mock>) {
    let (engine, dial, counter) = engine_with_counter();
    pass(&dial, &counter, 3 * MS);
    quickly(&engine).unwrap();
    assert!(matches!(engine.hint.get(), Hint::Quiet { .. }));
    (engine, dial, counter)
}

#[test]
fn a_quiet_call_needs_no_counter_unless_the_gap_could_hide_a_restore() {
    for (gap, expected) in [(1, true), (199, true), (200, false), (3_600_000, false)] {
        let (engine, dial, _) = quiet_engine();
        let before = engine.word.tick();
        dial.advance(gap * MS);
        let ticks = quickly(&engine).map(|id| engine.masks().tick_of(id).0 - before.0);
        assert_eq!(ticks, expected.then_some(gap.into()));
    }
    let (engine, dial, _) = quiet_engine();
    dial.set_wall(dial_time(&engine).system_time() - MS);
    assert_eq!(quickly(&engine), None);
}

#[test]
fn no_count_is_taken_for_another_hint() {
    let (engine, _, counter) = engine_with_counter();
    counter.increment(7_u64 << 61);
    make_steady(&engine);
    assert!(quickly(&engine).is_some());
}

#[test]
fn calls_are_steady_after_a_busy_tick_and_quiet_after_any_other() {
    let (engine, dial, counter) = quiet_engine();
    make_steady(&engine);
    for is_steady in [true, false] {
        pass(&dial, &counter, 30 * MS);
        engine.try_next(OneId).unwrap();
        assert_eq!(matches!(engine.hint.get(), Hint::Steady { .. }), is_steady);
    }
}

#[test]
fn a_first_call_soon_after_the_build_needs_only_the_wall_clock() {
    for (gap, expected) in [(0, true), (199, true), (200, false)] {
        let (engine, dial) = engine(Mode::Precise);
        dial.advance(gap * MS);
        assert_eq!(quickly(&engine).is_some(), expected, "{gap}");
    }
    let ahead = Start::Fixed { node: 1, floor: Tick(1100) };
    assert_eq!(quickly(&engine_of("default", Mode::Precise, ahead).0), None);
}

/// The wall clock then lands just after the word's tick, as if hardly any time had passed.
#[test]
fn a_lead_does_not_hide_a_restore() {
    let (engine, dial) = engine_of("default", Mode::Precise, None);
    let engine = Engine { lead: Lead::new(Micros::secs(1)), ..engine };
    let start = lease(&engine);
    (0..500).for_each(|_| _ = engine.try_next(Batch(4096)).unwrap());
    dial.set_wall(start.system_time() + 550 * MS);
    assert_eq!(engine.try_next(OneId).unwrap_err().kind(), ErrorKind::LeaseExpired);
}

#[test]
fn a_rollback_after_quickly_opened_ticks_is_no_stall_and_is_repaid() {
    for (mode, rollback) in [(Mode::Precise, 3), (Mode::Precise, 5000), (Mode::Cached, 5000)] {
        let (engine, dial) = engine(mode);
        let (engine, counter) = match mode {
            Mode::Cached => (engine, quanta::Clock::mock().1),
            _ => with_counter(engine),
        };
        let (announced, mut last) = (std::cell::Cell::new(Micros::MIN), 0);
        let pass = |time| {
            pass(&dial, &counter, time);
            if mode == Mode::Cached {
                announced.set(engine.announce_tick(announced.get()));
            }
        };
        pass(100 * MS);
        let before = engine.masks().tick_of(quickly(&engine).unwrap());
        dial.set_wall(dial_time(&engine).system_time() - rollback * MS);
        assert_eq!(engine.clock_offset(engine.now()), (rollback * MS).into());
        pass(Duration::ZERO);
        counter.increment(MS);
        engine.try_next(OneId).unwrap();
        for ticks in [3, 6, 9] {
            pass(4 * MS);
            let id = engine.try_next(OneId).unwrap();
            // A quarter slow.
            assert_eq!(engine.masks().tick_of(id).0 - before.0, ticks);
        }
        pass(4 * rollback * MS);
        assert_eq!(staleness(&engine, &mut last), 0);
    }
}

#[test]
fn timestamps_stay_true_with_a_counter_100_ppm_fast_for_30_days() {
    let ((engine, dial, counter), mut last) = (engine_with_counter(), 0);
    make_steady(&engine);
    for _minute in 0..30 * 24 * 60 {
        for step in [60_000 * MS, MS / 3, MS / 3, MS / 3] {
            engine.word.mark_busy(engine.word.last());
            dial.advance(step);
            counter.increment(step + step / 10_000);
            assert_eq!(staleness(&engine, &mut last), 0);
        }
    }
}

#[test]
fn timestamps_stay_true_with_a_counter_that_differs_between_cores_or_resets() {
    let ((engine, dial, counter), mut last) = (engine_with_counter(), 0);
    let mut random = fastrand::Rng::with_seed(2);
    make_steady(&engine);
    for call in 0..20_000 {
        engine.word.mark_busy(engine.word.last());
        dial.advance(MS / 7);
        counter.increment(MS / 7);
        if call == 15_000 {
            counter.decrement(counter.value());
        }
        let lag = if call < 15_000 && random.bool() { 1600 * MS } else { Duration::ZERO };
        counter.decrement(lag);
        assert!(staleness(&engine, &mut last) <= 1);
        counter.increment(lag);
    }
}

#[test]
fn a_suspend_that_stops_the_counter_is_noticed_within_a_millisecond() {
    let ((engine, dial, counter), mut last) = (engine_with_counter(), 0);
    make_steady(&engine);
    dial.set_wall(Layout::DEFAULT.epoch() + 3_600_000 * MS);
    counter.increment(MS);
    assert_eq!(staleness(&engine, &mut last), 0);
}

#[test]
fn the_first_id_after_an_idle_hour_carries_the_time_with_the_precise_clock() {
    let ((engine, dial, counter), mut last) = (engine_with_counter(), 0);
    staleness(&engine, &mut last);
    dial.advance(3_600_000 * MS);
    counter.increment(3_600_000 * MS);
    assert_eq!(staleness(&engine, &mut last), 0);
}

#[test]
fn a_tick_that_is_over_is_opened_at_once() {
    let (engine, dial, counter) = engine_with_counter();
    pass(&dial, &counter, 3 * MS);
    let id = engine.next_at_once(&mut OneId).unwrap();
    assert_eq!(engine.masks().tick_of(id), Tick(1003));
}

#[test]
fn a_known_tick_gives_an_id_at_once() {
    let (engine, _) = engine(Mode::Counting);
    let id = engine.try_next(OneId).unwrap();
    assert_eq!(engine.next_at_once(&mut OneId).ok(), Some(id + 1));
}
