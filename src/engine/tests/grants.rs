//! Ceilings, and jumps that a lease must grant.

use super::*;

#[test]
fn a_leased_engine_follows_a_jump_only_once_it_is_granted() {
    for mode in [Mode::Precise, Mode::Cached] {
        let (engine, dial) = engine_of("default", mode, None);
        let engine = with_counter(engine).0;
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
        let (engine, dial) = engine_of("default", Mode::Os, None);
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
    let (engine, dial) = engine_of("default", Mode::Os, None);
    let start = lease(&engine);
    dial.advance(10_000 * MS);
    assert!(engine.try_next(OneId).is_err() && !engine.can_go_on(engine.now()));
    dial.set_wall(start.system_time() + 8000 * MS);
    assert_eq!(engine.now().time(), start + Micros::secs(8));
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
fn no_mode_makes_an_id_after_a_jump_forward_until_the_store_has_heard_of_it() {
    for mode in [Mode::Os, Mode::Cached, Mode::Counting] {
        let (engine, dial) = engine_of("default", mode, None);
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
