//! The thread that announces ticks.

use super::*;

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
fn only_the_cached_clock_and_a_leased_counting_one_need_a_thread() {
    let modes = [Mode::Precise, Mode::Cached, Mode::Os, Mode::Counting];
    assert_eq!(modes.map(|mode| mode.needs_ticker(false)), [false, true, false, false]);
    assert_eq!(modes.map(|mode| mode.needs_ticker(true)), [false, true, false, true]);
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
fn the_ticker_announces_ticks_only_while_there_are_calls() {
    let (engine, dial) = engine(Mode::Cached);
    let (engine, mut last) = (Arc::new(engine), 0);
    let ticker = start_ticker(engine.clone()).unwrap();
    let announced = || Some(engine.announcement.get()).filter(|&tick| tick != Tick::MAX);
    let await_announcement = |tick| {
        assert!((0..20_000).any(|_| (std::thread::sleep(MS), announced() == tick).1), "{tick:?}");
    };
    let current = || Some(engine.layout.tick_at(dial_time(&engine)));
    for _ in 0..2 {
        assert_eq!(announced(), None);
        dial.advance(3_600_000 * MS);
        assert_eq!(staleness(&engine, &mut last), 0);
        await_announcement(current());
        // The ticker may look between a call and the next turn of the dial, so no gap is a whole 100 ms.
        for _ in 0..5 {
            engine.try_next(OneId).unwrap();
            dial.advance(99 * MS);
            await_announcement(current());
        }
        let is_idle = |_| (dial.advance(100 * MS), std::thread::sleep(MS), announced()).2.is_none();
        assert!((0..20_000).any(is_idle));
    }
    engine.close();
    ticker.join();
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
