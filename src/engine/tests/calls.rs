//! Calls that are parked, overtaken or late, and what an engine says of itself.

use super::*;

#[test]
fn a_thread_parked_after_reading_the_clock_gets_an_id_and_no_offset() {
    let (engine, dial) = engine(Mode::Os);
    let (parked, mut last) = (engine.now(), 0);
    for _ in 0..50 {
        dial.advance(MS);
        staleness(&engine, &mut last);
    }
    assert_eq!(engine.next_at(&mut OneId, parked, Caller::New).unwrap(), last + 1);
    assert_eq!(engine.now().time(), engine.now().wall);
    // Nor does it earn a lead.
    engine.try_next(Batch(4096)).unwrap();
    assert!(engine.try_next(OneId).is_err());
}

#[test]
fn a_forked_engine_says_so() {
    let (engine, _) = engine(Mode::Os);
    engine.close_in_child();
    assert_eq!(engine.try_next(OneId).unwrap_err().kind(), ErrorKind::Forked);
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
fn a_lead_is_used_to_its_last_tick_and_the_wait_after_it_is_exact() {
    let (engine, dial) =
        engine_of("default", Mode::Os, Start::Fixed { node: 1, floor: Tick(1000) });
    let engine = Engine { lead: Lead::new(Micros::millis(2)), ..engine };
    let ticks =
        [(); 3].map(|()| engine.masks().tick_of(engine.try_next(Batch(4096)).unwrap().last));
    assert_eq!(ticks, [1000, 1001, 1002].map(Tick));
    let wait = || engine.try_next(OneId).unwrap_err().retry_after();
    // The lead is being repaid, so the next tick comes a quarter slower. A rollback adds nothing to that.
    let slower = Some(Duration::from_micros(1335));
    assert_eq!((wait(), engine.clock_offset(engine.now())), (slower, Micros::ZERO));
    dial.set_wall(Layout::DEFAULT.epoch());
    assert_eq!(wait(), slower);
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
    (0..2).for_each(|_| engine.report_jump(engine.now(), &Default::default()));
    assert_eq!(engine.events().clock_steps.get(), 1);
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
        engine.try_next(Batch(engine.masks().end_of_block(last) - last - left)).unwrap();
        dial.advance(passed * MS);
        let id = engine.next_by_clocks(&mut OneId, caller).unwrap();
        assert_eq!(engine.masks().tick_of(id), Tick(tick));
    }
}
