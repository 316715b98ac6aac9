//! Callers of the word, against each other, the clock and the lease thread.

use super::*;

#[test]
fn two_threads_open_one_tick() {
    for mode in [Mode::Precise, Mode::Cached, Mode::Os] {
        model(EITHER, move || {
            let rig = Rig::new(mode, 0x810);
            rig.pass(1);
            if mode == Mode::Cached {
                rig.engine.announce_tick(Micros::MIN);
            }
            let (first, second) = race(&rig, |rig| rig.ids(2), |rig| rig.ids(1));
            assert_eq!(unique_and_ordered(&[&first, &second]), [0x67011, 0x67012, 0x67013]);
            winner(&first, &second)
        });
    }
}

#[test]
fn a_full_tick_gives_its_last_ids_once() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Precise, 0xffd);
        let (first, second) = race(&rig, |rig| rig.ids(2), |rig| rig.ids(1));
        assert_eq!(unique_and_ordered(&[&first, &second]), [0x57ffe, 0x57fff]);
        assert_eq!(rig.refusal(), ErrorKind::TickFull);
        winner(&first, &second)
    });
}

#[test]
fn a_rollback_against_a_caller_that_opens_a_tick() {
    model(&["before", "after"], || {
        let rig = Rig::new(Mode::Precise, 0x810);
        rig.pass(2);
        let roll_back = |rig: &Rig| {
            rig.dial.set_wall(at(1).system_time());
            rig.ids(1)
        };
        let (first, second) = race(&rig, |rig| rig.ids(1), roll_back);
        let all = unique_and_ordered(&[&first, &second]);
        assert!(all.len() == 2 && all[0] > 0x57810);
        // Whoever saw what, the rollback is absorbed: a full tick is left within two more.
        rig.batch(4096);
        rig.refusal();
        rig.pass(2);
        assert!(tick_of(rig.ids(1)[0]) > tick_of(all[1]));
        if tick_of(first[0]) == 7 { "before" } else { "after" }
    });
}

#[test]
fn two_threads_borrow_one_tick_and_no_more() {
    model(EITHER, || {
        let rig = Rig::with_lead(Mode::Precise, 0xfff, at(1));
        let (first, second) = race(&rig, |rig| rig.ids(1), |rig| rig.batch(4096));
        let all = unique_and_ordered(&[&first, &second]);
        assert_eq!((all[0], all.len(), rig.refusal()), (0x67000, 4096, ErrorKind::TickFull));
        if first.is_empty() { "second" } else { "first" }
    });
}

#[test]
fn a_late_waiter_against_a_new_caller() {
    model(&["the missed tick", "the present one"], || {
        let rig = Rig::new(Mode::Precise, 0xfff);
        rig.pass(2);
        let wake = |rig: &Rig| rig.engine.next_by_clocks(&mut OneId, Caller::HasWaited).unwrap();
        let (waited, new) = race(&rig, wake, |rig| rig.ids(1));
        let all = unique_and_ordered(&[&[waited], &new]);
        assert!(all.len() == 2 && all.iter().all(|&id| (6..=7).contains(&tick_of(id))));
        if tick_of(waited) == 6 { "the missed tick" } else { "the present one" }
    });
}

#[test]
fn a_ceiling_being_raised() {
    model(&["refused", "granted"], || {
        let rig = Rig::new(Mode::Precise, 0x810);
        rig.pass(15);
        let (ids, ()) = race(&rig, |rig| rig.ids(1), |rig| rig.engine.extend(grant(21, 5)));
        assert!(unique_and_ordered(&[&ids]).iter().all(|&id| tick_of(id) == 20));
        assert_eq!(rig.ids(1), [0x147011 + ids.len() as u64]);
        if ids.is_empty() { "refused" } else { "granted" }
    });
}

#[test]
fn a_node_change_against_a_caller() {
    // Within the old node's window, and past it.
    for (ticks, cases) in [(1, &["old node", "new node"]), (16, &["refused", "new node"])] {
        model(cases, move || {
            let rig = Rig::new(Mode::Precise, 0x810);
            rig.pass(ticks);
            let change = |rig: &Rig| rig.engine.move_to(2, at(6), at(40)).unwrap();
            let (ids, ()) = race(&rig, |rig| rig.ids(1), change);
            assert_eq!(node_of(rig.ids(1)[0]), 2);
            let Some(&id) = ids.first() else { return "refused" };
            let (window, case) =
                if node_of(id) == 7 { (5..20, "old node") } else { (6..40, "new node") };
            assert!(window.contains(&tick_of(id)), "{id:x} is outside its node's window");
            case
        });
    }
}

#[test]
fn a_change_to_a_shorter_lease_against_a_caller() {
    model(&["old node", "refused"], || {
        let rig = Rig::new(Mode::Precise, 0x810);
        let open = |rig: &Rig| rig.engine.word().next_run(Bounds::at(Tick(15)), 1).ok();
        let (run, ()) = race(&rig, open, |rig| rig.engine.move_to(2, at(6), at(10)).unwrap());
        let ids: Vec<_> = [run, open(&rig)].into_iter().flatten().map(|run| run.first).collect();
        assert!(ids.iter().all(|&id| node_of(id) == 7), "{ids:x?} is outside its node's window");
        if ids.is_empty() { "refused" } else { "old node" }
    });
}

#[test]
fn a_ticker_that_goes_idle_against_a_caller() {
    // If it was idle before, the caller may be a slow waker, whom the ticker overtakes.
    for was_idle in [false, true] {
        model(&["asleep", "awake"], move || {
            let rig = Rig::new(Mode::Cached, 0x810);
            if was_idle {
                rig.engine.let_ticker_idle();
            }
            rig.pass(1);
            let (ids, ()) = race(&rig, |rig| rig.ids(1), |rig| rig.engine.let_ticker_idle());
            // The ticker takes one more turn after each waking.
            rig.pass(2);
            let is_asleep = rig.engine.prepare_ticker_to_sleep();
            if !is_asleep {
                rig.engine.announce_tick(Micros::MIN);
            }
            let later = rig.ids(1);
            assert_eq!(unique_and_ordered(&[&ids, &later]).len(), 2);
            assert_eq!(tick_of(later[0]), 8, "an old announcement stands");
            if is_asleep { "asleep" } else { "awake" }
        });
    }
}

#[test]
fn close_against_a_caller() {
    model(&["refused", "made"], || {
        let rig = Rig::new(Mode::Precise, 0x810);
        rig.pass(1);
        let (ids, end) = race(&rig, |rig| rig.ids(1), |rig| rig.engine.close());
        // The lease is released from `end` on, so no ID may reach it.
        assert_eq!((end, rig.refusal()), (at(6 + ids.len() as i64), ErrorKind::Closed));
        if ids.is_empty() { "refused" } else { "made" }
    });
}

#[test]
fn close_against_a_node_change() {
    model(&["refused", "moved"], || {
        let rig = Rig::new(Mode::Os, 0x810);
        let change = |rig: &Rig| rig.engine.move_to(2, at(6), at(40)).is_ok();
        let (moved, end) = race(&rig, change, |rig| rig.engine.close());
        assert_eq!((end, rig.refusal()), (at(6 + i64::from(moved)), ErrorKind::Closed));
        if moved { "moved" } else { "refused" }
    });
}
