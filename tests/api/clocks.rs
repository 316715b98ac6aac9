use std::thread;
use std::time::Instant;

use crate::*;

#[test]
fn a_step_back_is_no_error_no_stall_and_is_repaid_in_four_times_its_size() {
    for (step, threads) in
        [MS, 5 * SECOND, 8 * HOUR].into_iter().flat_map(|step| [(step, 1), (step, 8)])
    {
        // Room for all 10,000 in the one tick that the frozen clock allows.
        let (ids, dial) = on_manual_clock(
            Generator::builder(layout("time:41,node:8,seq:14")).without_store().node(7),
        );
        let mut all = vec![ids.next_id().unwrap()];
        dial.set_wall(start() - step);
        let draw = || (0..10_000 / threads).map(|_| ids.try_next_id().unwrap()).collect::<Vec<_>>();
        let drawn: Vec<_> = thread::scope(|scope| {
            let running: Vec<_> = (0..threads).map(|_| scope.spawn(draw)).collect();
            running.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        drawn.iter().for_each(|drawn| assert_increasing(drawn));
        all.extend(drawn.concat());
        all[1..].sort();
        assert_increasing(&all);
        assert_eq!(
            (ids.status().clock_offset(), ids.status().skew_millis()),
            (step, step.as_millis() as i64)
        );

        dial.advance(2 * step);
        assert_eq!(ids.status().clock_offset(), step / 2);
        dial.advance(2 * step);
        assert_eq!((ids.status().clock_offset(), ids.status().skew_millis()), (Duration::ZERO, 0));
        assert_eq!(next_time(&ids), start() + 3 * step);
    }
}

#[test]
fn a_swinging_clock_does_not_pile_up_offset() {
    let (ids, dial) = on_manual_clock(node_7());
    let mut all = Vec::new();
    for call in 0..100_000 {
        dial.advance(MS / 100);
        dial.set_wall(start() + MS / 100 * call - 100 * MS * (call % 2));
        all.push(ids.try_next_id().unwrap());
        assert!(ids.status().clock_offset() <= 100 * MS);
    }
    assert_increasing(&all);
    assert!(ids.status().clock_offset() > 99 * MS);
}

#[cfg(target_os = "linux")]
#[test]
fn a_step_back_while_a_call_waits_costs_it_at_most_two_ticks() {
    // How often the thread has gone to sleep of its own will.
    let sleeps = |thread: &std::path::Path| -> u64 {
        let status = std::fs::read_to_string(thread.join("status")).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
        line.unwrap().trim().parse().unwrap()
    };
    for lead in [Duration::ZERO, 20 * MS] {
        let (ids, dial) = on_manual_clock(node_7().max_lead(lead).max_wait(60 * SECOND));
        let (last, (sender, receiver)) = (*drain(&ids).last().unwrap(), std::sync::mpsc::channel());
        let id = thread::scope(|scope| {
            let waiting = scope.spawn(|| {
                sender.send(std::fs::canonicalize("/proc/thread-self").unwrap()).unwrap();
                ids.next_id()
            });
            let thread = receiver.recv().unwrap();
            let before = sleeps(&thread);
            while sleeps(&thread) < before + 5 {
                thread::sleep(MS);
            }
            dial.set_wall(start() - HOUR);
            dial.advance(2 * MS);
            waiting.join().unwrap().unwrap()
        });
        assert_eq!(time_of(&ids, id), time_of(&ids, last) + MS);
    }
}

#[test]
fn on_a_frozen_clock_try_says_when_to_retry_and_next_gives_up() {
    let (ids, dial) = on_manual_clock(node_7().max_wait(50 * MS));
    dial.advance(MS / 4);
    assert!((3072..=4096).contains(&drain(&ids).len()));
    let retry_after = ids.try_next_id().unwrap_err().retry_after().unwrap();
    assert_eq!(retry_after, MS * 3 / 4);

    let began = Instant::now();
    assert_fails(ids.next_id(), ErrorKind::TickFull, &["Dial"]);
    assert!(began.elapsed() >= 50 * MS);
    dial.advance(retry_after);
    assert_eq!(drain(&ids).len(), 4096);
}

#[test]
fn the_retry_time_is_enough_under_an_offset() {
    let (ids, dial) = on_manual_clock(node_7());
    drain(&ids);
    dial.set_wall(start() - HOUR);
    for _ in 0..5 {
        dial.advance(ids.try_next_id().unwrap_err().retry_after().unwrap());
        assert_eq!(drain(&ids).len(), 4096);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_waiting_call_burns_no_core() {
    // Processor time in hundredths of a second, which a busy machine does not add to.
    let used = || {
        let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        stat.rsplit(") ")
            .next()
            .unwrap()
            .split(' ')
            .skip(11)
            .take(2)
            .map(|n| n.parse::<u64>().unwrap())
            .sum::<u64>()
    };
    let (ids, dial) = on_manual_clock(node_7());
    dial.advance(MS - Duration::from_micros(1));
    drain(&ids);
    let before = used();
    assert_fails(ids.next_id(), ErrorKind::TickFull, &[]);
    assert!(used() - before < 15);
}

#[test]
fn after_a_suspend_or_an_idle_hour_ids_carry_the_new_time() {
    for mode in MODES {
        let (ids, dial) = on_manual_clock(mode.configure(node_7()));
        let mut draw = mode.drawer(&ids);
        for _ in 0..100 {
            assert_eq!(time_of(&ids, draw().unwrap()), start());
        }
        dial.set_wall(start() + HOUR);
        assert_eq!(time_of(&ids, draw().unwrap()), start() + HOUR);
        dial.advance(HOUR);
        assert_eq!(time_of(&ids, draw().unwrap()), start() + 2 * HOUR);
    }
}

#[test]
fn a_step_forward_first_cancels_the_offset() {
    let (ids, dial) = on_manual_clock(node_7());
    ids.next_id().unwrap();
    dial.set_wall(start() - 5 * SECOND);
    ids.next_id().unwrap();
    dial.set_wall(start() - 2 * SECOND);
    assert_eq!((next_time(&ids), ids.status().clock_offset()), (start(), 2 * SECOND));
}

#[test]
fn a_forward_glitch_without_an_id_leaves_no_trace() {
    let (ids, dial) = on_manual_clock(node_7());
    ids.next_id().unwrap();
    dial.set_wall(start() + HOUR);
    assert!(ids.status().is_ready());
    dial.set_wall(Layout::DEFAULT.ends_at());
    assert_fails(ids.try_next_id(), ErrorKind::TimeOutOfRange, &[]);
    dial.set_wall(start());
    assert_eq!((next_time(&ids), ids.status().clock_offset()), (start(), Duration::ZERO));
}

#[test]
fn a_step_to_before_the_epoch_or_1970_is_absorbed() {
    let (ids, dial) = on_manual_clock(node_7());
    let before = ids.next_id().unwrap();
    dial.set_wall(UNIX_EPOCH - HOUR);
    assert!(ids.next_id().unwrap() > before);
}

#[test]
fn a_lead_is_reported_and_bounded() {
    let (ids, _) = on_manual_clock(node_7().max_lead(10 * MS));
    assert_eq!(time_of(&ids, *drain(&ids).last().unwrap()), start() + 10 * MS);
    assert_eq!((ids.status().skew_millis(), ids.status().clock_offset()), (10, Duration::ZERO));
}

#[test]
fn the_first_id_carries_the_current_time_with_each_real_clock() {
    for clock in [Clock::precise(), Clock::cached(), Clock::os(), Clock::counting()] {
        let before = SystemTime::now();
        let ids = Generator::builder(own_layout("default"))
            .without_store()
            .node(1)
            .clock(clock)
            .build()
            .unwrap();
        assert_eq!(ids.status().clock_offset(), Duration::ZERO);
        // Later than `before`: the tick in which building began is skipped.
        let time = next_time(&ids);
        assert!(before < time && time <= SystemTime::now());
    }
}

#[test]
fn timestamps_follow_real_time_in_every_mode() {
    // Only the cached clock may lag, for as long as its thread is late.
    let clocks = [(Clock::precise(), 1), (Clock::cached(), 1000), (Clock::os(), 1)];
    for (&(ref clock, tries), mode) in
        clocks.iter().flat_map(|clock| MODES.map(|mode| (clock, mode)))
    {
        let builder = Generator::builder(own_layout("time:38,node:3,seq:22"))
            .without_store()
            .node(1)
            .clock(clock.clone());
        let ids = mode.configure(builder).build().unwrap();
        let mut draw = mode.drawer(&ids);
        (0..100).for_each(|_| _ = draw().unwrap());
        thread::sleep(5 * MS);
        let current = |_| {
            let (before, time, after) =
                (SystemTime::now(), time_of(&ids, draw().unwrap()), SystemTime::now());
            assert!(time <= after, "{clock:?} {mode:?}");
            time + 2 * MS > before || (thread::sleep(MS), false).1
        };
        assert!((0..tries).any(current), "{clock:?} {mode:?}");
    }
}

#[test]
fn a_manual_clock_gives_the_same_ids_on_every_run() {
    let run = || on_manual_clock(node_7()).0.next_id().unwrap();
    assert_eq!(run(), run());
}
