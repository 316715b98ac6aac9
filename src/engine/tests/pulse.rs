//! The lease thread's pulse, and the lead under a load that lasts.

use super::*;
use crate::lockfree::{LocalRun, Shards};

struct Rig {
    engine: Engine,
    dial: Dial,
    counter: Arc<quanta::Mock>,
}

impl Rig {
    fn new() -> Self {
        let (engine, dial) = engine_of("time:38,node:3,seq:22", Mode::Precise, None);
        lease(&engine);
        let (engine, counter) = with_counter(engine);
        Self { engine, dial, counter }
    }

    /// Makes this many IDs in each millisecond, while the thread looks in after each. Counts its beats.
    fn load(&self, millis: usize, ids: usize) -> usize {
        let milli = |_: &usize| {
            pass(&self.dial, &self.counter, MS);
            let has_beaten = self.engine.beat().is_some();
            (0..ids).for_each(|_| assert_eq!(staleness(&self.engine, &mut 0), 0));
            has_beaten
        };
        (0..millis).filter(milli).count()
    }

    fn heavy() -> Self {
        let rig = Self::new();
        assert_eq!(rig.load(20, 8500), 3);
        assert!(matches!(rig.engine.hint.get(), Hint::Heavy { .. }));
        rig
    }
}

#[test]
fn the_thread_beats_only_while_the_load_repays_it() {
    let rig = Rig::new();
    assert_eq!(rig.load(40, 8000), 0);
    assert_eq!([rig.load(15, 8500), rig.load(4, 0), rig.load(15, 8500)], [0; 3]);
    assert_eq!([Rig::heavy().load(9, 0), Rig::heavy().load(9, 8000)], [1, 3]);
}

#[test]
fn a_late_thread_makes_at_most_64_ids_stale_and_no_batch() {
    let rig = Rig::heavy();
    pass(&rig.dial, &rig.counter, 50 * MS);
    let stale = (0..).take_while(|_| staleness(&rig.engine, &mut 0) > 0).count();
    assert!((1..=64).contains(&stale), "{stale}");

    let rig = Rig::heavy();
    pass(&rig.dial, &rig.counter, 50 * MS);
    let tick = rig.engine.masks().tick_of(rig.engine.try_next(Batch(9)).unwrap().first);
    assert_eq!(tick, rig.engine.layout.tick_at(dial_time(&rig.engine)));
}

#[test]
fn a_late_thread_makes_at_most_192_ids_of_runs_stale() {
    for (is_sharded, before) in [false, true].into_iter().flat_map(|it| [(it, 3), (it, 700)]) {
        let (rig, shards, mut local) = (Rig::heavy(), Shards::new(1), LocalRun::EMPTY);
        let mut next = || match is_sharded {
            true => rig.engine.try_next(Some(&shards)).unwrap(),
            false => rig.engine.try_next(&mut local).unwrap(),
        };
        let tick = (0..before).map(|_| rig.engine.masks().tick_of(next())).last().unwrap();
        pass(&rig.dial, &rig.counter, 50 * MS);
        assert!((0..).take_while(|_| rig.engine.masks().tick_of(next()) == tick).count() <= 192);
    }
}

#[test]
fn a_millisecond_after_its_last_id_a_restored_copy_makes_none() {
    for stops in [false, true] {
        let rig = Rig::heavy();
        pass(&rig.dial, &rig.counter, MS);
        if stops {
            rig.engine.stop_the_pulse()
        } else {
            assert!(rig.engine.beat().is_some())
        }
        rig.dial.set_wall(dial_time(&rig.engine).system_time() + 300 * MS);
        assert_eq!(rig.engine.try_next(OneId).unwrap_err().kind(), ErrorKind::LeaseExpired);
    }
}

/// Fills every tick that it may have, and says how many ticks the word is then ahead of the clock.
fn lead_of_a_full_load(engine: &Engine) -> u64 {
    while engine.try_next(Batch(4096)).is_ok() {}
    engine.word.tick().0 - engine.layout.tick_at(dial_time(engine)).0
}

#[test]
fn a_lead_that_buys_nothing_is_repaid_and_unfilled_ticks_earn_it_back() {
    let (engine, dial) = engine(Mode::Os);
    let engine = Engine { lead: Lead::new(Micros::millis(100)), ..engine };
    let after = |millis: u32| (dial.advance(millis * MS), lead_of_a_full_load(&engine)).1;
    let leads: Vec<_> = (0..500).map(|_| after(1)).collect();
    assert_eq!([0, 200, 400, 499].map(|at| leads[at]), [100, 50, 0, 0]);
    assert_eq!([after(31), after(1000)], [30, 100]);
}

#[test]
fn after_its_last_doubling_a_generator_borrows_nothing() {
    for (added, lead) in [(15, 100), (16, 0)] {
        let (engine, _) = engine_of("default", Mode::Os, None);
        let engine = Engine { lead: Lead::new(Micros::millis(100)), ..engine };
        let start = lease(&engine);
        assert!((2..2 + added).all(|node| engine.add_node(node, start..start + Micros::secs(10))));
        engine.extend_added_nodes(start + Micros::secs(10));
        assert_eq!(lead_of_a_full_load(&engine), lead);
    }
}
