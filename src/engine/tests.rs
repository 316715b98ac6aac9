//! The faults that need a way inside a call: a parked thread, a bad counter, a late ticker.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::clock::Dial;
use crate::error::ErrorKind;
use crate::lockfree::{Batch, Bounds, IdSource, Known, OneId, Refusal};
use crate::sys::thread::Background;
use crate::time::Grant;

const MS: Duration = Duration::from_millis(1);

const FIXED: Start = Start::Fixed { node: 1, floor: Tick(0) };

fn engine_of(layout: &str, mode: Mode, start: Start) -> (Engine, Dial) {
    let (clock, dial) = Clock::manual(Layout::DEFAULT.epoch() + 1000 * MS);
    let (layout, clock) = (layout.parse().unwrap(), Clock { mode, ..clock });
    let setup = Setup { layout, node_count: 1, clock, max_lead: Micros::ZERO };
    (Engine::new(&setup, start).unwrap(), dial)
}

fn engine(mode: Mode) -> (Engine, Dial) {
    engine_of("default", mode, FIXED)
}

/// The word is in the current tick, as after a build.
fn with_counter(engine: Engine) -> (Engine, Arc<quanta::Mock>) {
    let _ = engine.try_next(OneId);
    let (counter, mock) = quanta::Clock::mock();
    mock.increment(Duration::from_secs(10));
    (engine.with_counter(counter), mock)
}

fn engine_with_counter() -> (Engine, Dial, Arc<quanta::Mock>) {
    let (engine, dial) = engine(Mode::Os);
    let (engine, counter) = with_counter(engine);
    (engine, dial, counter)
}

/// An ID, if it needs the wall clock at most.
fn quickly(engine: &Engine) -> Option<u64> {
    engine.next_quickly(&mut OneId, engine.current_tick.get(&engine.hint))
}

fn pass(dial: &Dial, counter: &quanta::Mock, time: Duration) {
    dial.advance(time);
    counter.increment(time);
}

fn dial_time(engine: &Engine) -> Micros {
    engine.source.wall()
}

/// Gives it node 1 for ten seconds, and returns the time.
fn lease(engine: &Engine) -> Micros {
    let start = dial_time(engine);
    engine.move_to(1, start, start + Micros::secs(10)).unwrap();
    extend(engine, start + Micros::secs(10));
    start
}

/// For the clocks as they are.
fn extend(engine: &Engine, ceiling: Micros) {
    engine.extend(Grant {
        ceiling,
        wall_minus_steady: engine.now().wall_minus_steady(),
        jump_limit: engine.now().wall_minus_steady() + LEAST_RESTORE,
    });
}

/// Takes an ID, checks that it is above `last`, and says how many ticks it is behind the clock.
fn staleness(engine: &Engine, last: &mut u64) -> u64 {
    let id = engine.try_next(OneId).unwrap();
    assert!(id > std::mem::replace(last, id));
    engine.layout().tick_at(engine.source.wall()).0 - engine.masks().tick_of(id).0
}

#[test]
fn a_thread_parked_after_reading_the_clock_gets_an_id_and_no_offset() {
    let (engine, dial) = engine(Mode::Os);
    let (parked, mut last) = (engine.now(), 0);
    for _ in 0..50 {
        dial.advance(MS);
        staleness(&engine, &mut last);
    }
    assert_eq!(engine.next_at(&mut OneId, parked, None, Caller::New).unwrap(), last + 1);
    assert_eq!(engine.now().time(), engine.now().wall);
    // Nor does it earn a lead.
    engine.try_next(Batch(4096)).unwrap();
    assert!(engine.try_next(OneId).is_err());
}

#[test]
fn the_counter_spares_the_clock_only_until_the_tick_is_over() {
    // The first by the wall clock alone; the second, after a jump, by both clocks.
    for jump in [Duration::ZERO, 1000 * MS] {
        let (engine, dial, counter) = engine_with_counter();
        let is_known = || matches!(engine.current_tick.get(&engine.hint), Known::AtLeast(_));
        assert!(!is_known());
        dial.advance(jump + MS / 4);
        assert_eq!(quickly(&engine).is_some(), jump.is_zero());
        engine.try_next(OneId).unwrap();
        counter.increment(749_999);
        assert!(is_known());
        counter.increment(1);
        assert!(!is_known());
    }
}

#[test]
fn with_a_long_tick_the_counter_is_trusted_for_a_millisecond() {
    let (engine, dial) = engine_of("time:41,node:10,seq:12,tick:100ms", Mode::Os, FIXED);
    let (engine, counter) = with_counter(engine);
    for _ in 0..30 {
        pass(&dial, &counter, 7 * MS);
        let id = quickly(&engine).unwrap();
        assert_eq!(engine.masks().tick_of(id), engine.layout.tick_at(dial_time(&engine)));
    }
    counter.increment(999_999);
    assert!(matches!(engine.current_tick.get(&engine.hint), Known::AtLeast(_)));
    counter.increment(1);
    assert!(matches!(engine.current_tick.get(&engine.hint), Known::Overdue(_)));
}

#[test]
fn a_tick_is_opened_by_the_wall_clock_alone_only_while_the_counter_agrees() {
    for (wall, counted, expected) in
        [(511, 500, true), (512, 500, false), (489, 500, true), (488, 500, false)]
    {
        let (engine, dial, counter) = engine_with_counter();
        dial.advance(wall * MS);
        counter.increment(counted * MS);
        assert_eq!(quickly(&engine).is_some(), expected, "{wall}");
    }
}

#[test]
fn a_rollback_after_quickly_opened_ticks_is_no_stall_and_is_repaid() {
    for (mode, rollback) in [(Mode::Precise, 3), (Mode::Precise, 5000), (Mode::Cached, 5000)] {
        let (engine, dial) = engine(if mode == Mode::Cached { mode } else { Mode::Os });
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
        pass(60_000 * MS);
        let before = engine.masks().tick_of(quickly(&engine).unwrap());
        dial.set_wall(dial_time(&engine).system_time() - rollback * MS);
        assert_eq!(engine.clock_offset(engine.now()), (rollback * MS).into());
        pass(Duration::ZERO);
        counter.increment(MS);
        engine.try_next(OneId).unwrap();
        for ticks in [3, 6, 9] {
            pass(4 * MS);
            let id = engine.try_next(OneId).unwrap();
            // A quarter slow; or, within the counter's tolerance, as soon as the wall clock allows.
            let expected = if rollback == 3 { ticks / 3 * 4 - 3 } else { ticks };
            assert_eq!(engine.masks().tick_of(id).0 - before.0, expected);
        }
        pass(4 * rollback * MS);
        assert_eq!(staleness(&engine, &mut last), 0);
    }
}

#[test]
fn a_leased_engine_follows_a_jump_only_once_it_is_granted() {
    for mode in [Mode::Os, Mode::Cached] {
        let (engine, dial) = engine_of("default", mode, Start::Unleased);
        let engine = if mode == Mode::Os { with_counter(engine).0 } else { engine };
        let (start, mut last) = (lease(&engine), 0);
        dial.set_wall(start.system_time() + 200 * MS);
        engine.announce_tick(Micros::MIN);
        assert!(!engine.now().jump_is_wanted);
        assert_eq!(staleness(&engine, &mut last), 200);
        let now = engine.now();
        assert!(now.jump_is_wanted && engine.can_go_on(now));
        assert_eq!(engine.timestamp_error(now), Micros::millis(-200));
        assert_eq!(engine.lease_remaining(now), Micros::secs(10));

        extend(&engine, start + Micros::secs(15));
        engine.announce_tick(Micros::MIN);
        assert_eq!(engine.timestamp_error(now), Micros::ZERO);
        assert_eq!(
            engine.masks().tick_of(engine.next_by_clocks(&mut OneId, Caller::New).unwrap()),
            Tick(1200)
        );
    }
}

#[test]
fn a_call_that_meets_a_jump_or_the_ceiling_wakes_the_lease_thread() {
    for (jump, passed) in [(200, 0), (0, 10_000)] {
        let (engine, dial) = engine_of("default", Mode::Os, Start::Unleased);
        let start = lease(&engine);
        let (sender, woken) = std::sync::mpsc::channel();
        let lease_thread = std::thread::spawn(move || (std::thread::park(), sender.send(())));
        engine.set_lease_thread(lease_thread.thread());
        dial.set_wall(start.system_time() + jump * MS);
        dial.advance(passed * MS);
        let result = engine.try_next(OneId).map_err(|error| error.kind());
        assert_eq!(result.err(), (passed > 0).then_some(ErrorKind::LeaseExpired));
        woken.recv_timeout(20_000 * MS).unwrap();
    }
}

#[test]
fn a_time_past_the_ceiling_leaves_no_trace() {
    let (engine, dial) = engine_of("default", Mode::Os, Start::Unleased);
    let start = lease(&engine);
    dial.advance(10_000 * MS);
    assert!(engine.try_next(OneId).is_err() && !engine.can_go_on(engine.now()));
    dial.set_wall(start.system_time() + 8000 * MS);
    assert_eq!(engine.now().time(), start + Micros::secs(8));
}

#[test]
fn the_ticker_announces_a_glitch_and_takes_it_back_without_a_trace() {
    let ((engine, dial), mut last) = (engine(Mode::Cached), 0);
    let start = dial_time(&engine);
    dial.set_wall(start.system_time() + 3_600_000 * MS);
    let glitch = engine.announce_tick(start);
    dial.set_wall(start.system_time());
    assert_eq!(engine.announce_tick(glitch), start);
    assert_eq!(staleness(&engine, &mut last), 0);
}

#[test]
fn a_forked_engine_says_so() {
    let (engine, _) = engine(Mode::Os);
    engine.close_in_child();
    assert_eq!(engine.try_next(OneId).unwrap_err().kind(), ErrorKind::Forked);
}

#[test]
fn timestamps_stay_true_with_a_counter_100_ppm_fast_for_30_days() {
    let ((engine, dial, counter), mut last) = (engine_with_counter(), 0);
    for _minute in 0..30 * 24 * 60 {
        for step in [60_000 * MS, MS / 3, MS / 3, MS / 3] {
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
    for call in 0..20_000 {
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
    staleness(&engine, &mut last);
    dial.set_wall(Layout::DEFAULT.epoch() + 3_600_000 * MS);
    counter.increment(MS);
    assert_eq!(staleness(&engine, &mut last), 0);
}

#[test]
fn a_late_ticker_makes_timestamps_stale_and_never_stalls_a_call() {
    let ((engine, dial), mut last) = (engine(Mode::Cached), 0);
    engine.announce_tick(Micros::MIN);
    staleness(&engine, &mut last);
    dial.advance(50 * MS);
    assert_eq!(staleness(&engine, &mut last), 50);
    engine.try_next(Batch(4096)).unwrap();
    assert_eq!(staleness(&engine, &mut last), 0);
    dial.advance(3_600_000 * MS);
    engine.announce_tick(Micros::MIN);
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
fn a_counting_clock_wastes_no_value_and_never_outruns_elapsed_time() {
    let (engine, dial) = engine(Mode::Counting);
    engine.try_next(Batch(4096)).unwrap();
    dial.set_wall(Layout::DEFAULT.epoch() + 3_600_000 * MS);
    assert!(engine.try_next(OneId).is_err());
    dial.advance(3 * MS);
    for tick in 1001..=1003 {
        let run = engine.try_next(Batch(9999)).unwrap();
        assert_eq!(
            (engine.masks().tick_of(run.first), engine.masks().len_of(run)),
            (Tick(tick), 4096)
        );
    }
    assert!(engine.try_next(OneId).is_err());
}

#[test]
fn an_engine_knows_its_layout_its_node_and_whether_it_is_closed() {
    let (engine, _) = engine_of("js-safe", Mode::Os, Start::Fixed { node: 5, floor: Tick(1500) });
    assert_eq!((engine.layout(), engine.node()), (Layout::JS_SAFE, 5));
    assert_eq!(engine.first_unused_tick(), Tick(1501));
    assert!(!engine.is_closed());
    engine.close();
    assert!(engine.is_closed());
    assert_eq!(engine.try_next(OneId).unwrap_err().kind(), ErrorKind::Closed);
}

#[test]
fn an_inherited_floor_is_being_repaid_before_the_first_call() {
    let (engine, dial) =
        engine_of("default", Mode::Os, Start::Fixed { node: 1, floor: Tick(2000) });
    dial.advance(400 * MS);
    let now = engine.now();
    assert_eq!(engine.clock_offset(now), Micros::millis(900));
    assert_eq!(engine.timestamp_error(now), Micros::millis(900));
}

#[test]
fn only_the_cached_clock_and_a_leased_counting_one_need_a_thread() {
    let modes = [Mode::Precise, Mode::Cached, Mode::Os, Mode::Counting];
    assert_eq!(modes.map(|mode| mode.needs_ticker(false)), [false, true, false, false]);
    assert_eq!(modes.map(|mode| mode.needs_ticker(true)), [false, true, false, true]);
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

#[test]
fn joining_a_background_thread_wakes_it_and_waits_for_its_end() {
    let (ended, has_ended) = std::sync::mpsc::channel();
    let work = move || {
        std::thread::park();
        std::thread::sleep(20 * MS);
        ended.send(()).unwrap();
    };
    Background::start("test", work).unwrap().join();
    assert_eq!(has_ended.try_recv(), Ok(()));
}

#[test]
fn a_lead_is_used_to_its_last_tick_and_the_wait_after_it_is_exact() {
    let (engine, dial) =
        engine_of("default", Mode::Os, Start::Fixed { node: 1, floor: Tick(1000) });
    let engine = Engine { max_lead: Micros::millis(2), ..engine };
    let ticks =
        [(); 3].map(|()| engine.masks().tick_of(engine.try_next(Batch(4096)).unwrap().last));
    assert_eq!(ticks, [1000, 1001, 1002].map(Tick));
    let wait = || engine.try_next(OneId).unwrap_err().retry_after();
    assert_eq!((wait(), engine.clock_offset(engine.now())), (Some(MS), Micros::ZERO));
    // After a rollback, the next tick comes a quarter slower.
    dial.set_wall(Layout::DEFAULT.epoch());
    assert_eq!(wait(), Some(Duration::from_micros(1335)));
}

#[test]
fn a_call_that_is_overtaken_after_reading_the_clock_reads_it_again() {
    struct Overtaken<F>(Option<F>);
    impl<F: FnOnce()> IdSource for Overtaken<F> {
        type Ids = u64;

        fn next_at_once(&mut self, _: &Word, _: Tick) -> Option<u64> {
            None
        }

        fn open_at_once(&mut self, _: &Word, _: Tick) -> Option<u64> {
            None
        }

        fn next(&mut self, word: &Word, bounds: Bounds) -> Result<u64, Refusal> {
            if let Some(others) = self.0.take() {
                others();
            }
            { OneId }.next(word, bounds)
        }
    }
    let (engine, dial) = engine(Mode::Os);
    let others = || {
        dial.advance(MS);
        engine.try_next(Batch(4096)).unwrap();
        dial.advance(MS);
    };
    let id = engine.try_next(Overtaken(Some(others))).unwrap();
    assert_eq!(engine.masks().tick_of(id), Tick(1002));
}

#[test]
fn a_jump_of_the_clock_is_counted_once() {
    let (engine, dial) = engine(Mode::Os);
    dial.set_wall(Layout::DEFAULT.epoch());
    (0..2).for_each(|_| engine.report_jump(engine.now()));
    assert_eq!(engine.events().clock_steps.get(), 1);
}

#[test]
fn the_ticker_announces_ticks_only_while_there_are_calls() {
    let (engine, dial) = engine(Mode::Cached);
    let (engine, mut last) = (Arc::new(engine), 0);
    let ticker = start_ticker(engine.clone()).unwrap();
    let announced = || match engine.current_tick.get(&engine.hint) {
        Known::AtLeast(tick) => Some(tick),
        _ => None,
    };
    let await_announcement = |tick| {
        assert!((0..20_000).any(|_| (std::thread::sleep(MS), announced() == tick).1), "{tick:?}");
    };
    let current = || Some(engine.layout.tick_at(dial_time(&engine)));
    for _ in 0..2 {
        assert_eq!(announced(), None);
        dial.advance(3_600_000 * MS);
        assert_eq!(staleness(&engine, &mut last), 0);
        await_announcement(current());
        for _ in 0..5 {
            engine.try_next(OneId).unwrap();
            dial.advance(100 * MS);
            await_announcement(current());
        }
        dial.advance(99 * MS);
        await_announcement(current());
        dial.advance(MS);
        await_announcement(None);
    }
    engine.close();
    ticker.join();
}

#[test]
fn no_mode_makes_an_id_after_a_jump_forward_until_the_store_has_heard_of_it() {
    for mode in [Mode::Os, Mode::Cached, Mode::Counting] {
        let (engine, dial) = engine_of("default", mode, Start::Unleased);
        let (start, wall_minus_steady) = (lease(&engine), engine.now().wall_minus_steady());
        let after_a_jump = |millis: u32| {
            dial.set_wall(start.system_time() + millis * MS);
            if mode != Mode::Os {
                engine.announce_tick(Micros::MIN);
            }
            let result = engine.try_next(OneId).map(drop).map_err(|error| error.kind());
            assert_eq!(engine.can_go_on(engine.now()), result.is_ok());
            result
        };
        assert_eq!([250, 251].map(after_a_jump), [Ok(()), Err(ErrorKind::LeaseExpired)]);
        let ceiling = start + Micros::secs(10);
        engine.extend(Grant {
            ceiling,
            wall_minus_steady,
            jump_limit: wall_minus_steady + Micros::secs(10),
        });
        assert_eq!([10_000, 10_001].map(after_a_jump), [Ok(()), Err(ErrorKind::LeaseExpired)]);
        engine.close();
        assert_eq!(after_a_jump(20_000), Err(ErrorKind::Closed));
    }
}

#[test]
fn a_waiter_that_wakes_one_tick_late_uses_the_tick_that_it_waited_for() {
    for (caller, left, passed, tick) in [
        (Caller::HasWaited, 0, 2, 1001),
        (Caller::HasWaited, 0, 3, 1003),
        (Caller::HasWaited, 1, 2, 1002),
        (Caller::New, 0, 2, 1002),
    ] {
        let (engine, dial) =
            engine_of("default", Mode::Os, Start::Fixed { node: 1, floor: Tick(1000) });
        let last = engine.word.last();
        engine.try_next(Batch(engine.masks().end_of_tick(last) - last - left)).unwrap();
        dial.advance(passed * MS);
        let id = engine.next_by_clocks(&mut OneId, caller).unwrap();
        assert_eq!(engine.masks().tick_of(id), Tick(tick));
    }
}

#[test]
fn the_call_that_wakes_the_ticker_announces_the_tick_until_the_ticker_runs() {
    let (engine, _) = engine(Mode::Cached);
    engine.let_ticker_idle();
    assert!(engine.next_at_once(&mut OneId).is_err() && engine.prepare_ticker_to_sleep());
    let id = engine.try_next(OneId).unwrap();
    assert!(!engine.prepare_ticker_to_sleep());
    assert_eq!(engine.next_at_once(&mut OneId).ok(), Some(id + 1));
}
