//! Shards, the runs that threads cut from them, and local runs.

use loom::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn racing_refills_keep_each_thread_in_order() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = rig.ids_of_runs(1);
        let other = spawn(&rig, |rig| rig.ids_of_runs(2));
        let (racing, theirs) = (rig.ids_of_runs(1), other.join().unwrap());
        let own = [&earlier[..], &racing, &rig.ids_of_runs(4)].concat();
        assert_eq!(unique_and_ordered(&[&own, &theirs]).len(), 8);
        winner(&racing, &theirs)
    });
}

#[test]
fn no_id_comes_from_between_two_runs_and_none_is_dropped() {
    model(&["one run", "a run that its thread keeps"], || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = [rig.cut(1), rig.batch(2)].concat();
        let (first, second) = race(&rig, |rig| rig.cut(1), |rig| rig.cut(1));
        let (last, kept) = (rig.engine.word().last(), first.len() + second.len() > 2);
        let left: Vec<_> =
            std::iter::repeat_with(|| rig.cut(1)[0]).take_while(|&id| id <= last).collect();
        let all = unique_and_ordered(&[&earlier, &first, &second, &left]);
        assert_eq!(all, (0x57811..=last).collect::<Vec<_>>(), "an ID was dropped");
        if kept { "a run that its thread keeps" } else { "one run" }
    });
}

#[test]
fn after_ids_from_the_word_a_thread_takes_no_lower_one_from_its_shard() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = rig.ids_of_runs(1);
        rig.pass(1);
        rig.engine.announce_tick(Micros::MIN);
        rig.ids(1);
        // The other thread makes the tick busy, and leaves an ID in the shard.
        let other = spawn(&rig, |rig| {
            let first = rig.ids_of_runs(1);
            rig.shards.drop_own_run();
            [first, rig.ids_of_runs(1)].concat()
        });
        let (racing, theirs) = (rig.sharded_ids(1), other.join().unwrap());
        let own = [&earlier[..], &racing, &rig.sharded_ids(2)].concat();
        assert_eq!(unique_and_ordered(&[&own, &theirs]).len(), 6);
        winner(&racing, &theirs)
    });
}

#[test]
fn a_thread_whose_run_is_of_a_new_tick_does_not_pass_it_by() {
    model(EITHER, || {
        let rig = Rig::with_lead(Mode::Cached, 0xffe, Micros::millis(1));
        let earlier = rig.ids_of_runs(1);
        let other = spawn(&rig, |rig| rig.sharded_ids(1));
        let (racing, theirs) = (rig.sharded_ids(2), other.join().unwrap());
        let own = [&earlier[..], &racing, &rig.ids_of_runs(1)].concat();
        assert_eq!(unique_and_ordered(&[&own, &theirs]).len(), 5);
        winner(&racing, &theirs)
    });
}

#[test]
fn a_thread_that_loses_the_opening_of_a_tick_stays_in_order() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let open_and_cut = |rig: &Rig| {
            let opened = Some(&rig.shards).open_at_once(rig.engine.word(), Tick(6));
            [Vec::from_iter(opened), rig.cut(1)].concat()
        };
        let refill = |rig: &Rig| {
            let next =
                |_| rig.shard.next_run(rig.engine.word(), Bounds::at(Tick(6)), 1, 0).unwrap();
            (0..2).map(next).flat_map(|run| run.first..=run.last).collect::<Vec<_>>()
        };
        let (first, second) = race(&rig, open_and_cut, refill);
        assert!(unique_and_ordered(&[&first, &second]).iter().all(|&id| tick_of(id) == 6));
        winner(&first, &second)
    });
}

#[test]
fn fill_between_the_ids_of_a_thread() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = rig.ids_of_runs(4);
        let other = spawn(&rig, |rig| rig.ids_of_runs(1));
        let batch = rig.batch(2);
        rig.shards.drop_own_run();
        let (own, theirs) =
            ([&earlier[..], &batch, &rig.ids_of_runs(1)].concat(), other.join().unwrap());
        assert_eq!(unique_and_ordered(&[&own, &theirs]).len(), 8);
        winner(&batch, &theirs)
    });
}

/// A thread draws from its shard's run and from a local one, while another does `change`. Gives
/// `check` the IDs, and whether `change` had returned before they were drawn.
fn against_held_runs(change: fn(&Rig), check: fn(&[u64], bool)) {
    model(&["before", "after"], move || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let changed = Arc::new(AtomicBool::new(false));
        let (mut local, announce) = (rig.local_run(), changed.clone());
        rig.ids_of_runs(2);
        let changer = spawn(&rig, move |rig| {
            change(rig);
            announce.store(true, Ordering::Release);
        });
        // Lets the other thread go first, which loom would not try by itself.
        thread::yield_now();
        let after = changed.load(Ordering::Acquire);
        let from_local = Vec::from_iter(rig.engine.try_next(&mut local));
        check(&unique_and_ordered(&[&from_local, &rig.sharded_ids(1)]), after);
        changer.join().unwrap();
        if after { "after" } else { "before" }
    });
}

#[test]
fn close_ends_held_runs() {
    against_held_runs(|rig| _ = rig.engine.close(), |ids, after| assert!(!after || ids.is_empty()));
}

#[test]
fn a_node_change_ends_held_runs() {
    against_held_runs(
        |rig| rig.engine.move_to(2, at(6), at(40)).unwrap(),
        |ids, after| {
            let is_allowed = |id: &u64| id >> 12 == 0x62 || (id >> 12 == 0x57 && !after);
            assert!(ids.len() == 2 && ids.iter().all(is_allowed));
        },
    );
}

#[test]
fn a_new_tick_ends_held_runs() {
    let check: fn(&[u64], bool) =
        |ids, after| assert!(ids.len() == 2 && (!after || ids.iter().all(|&id| tick_of(id) == 6)));
    against_held_runs(|rig| _ = (rig.pass(1), rig.engine.announce_tick(Micros::MIN)), check);
    against_held_runs(
        |rig| _ = (rig.pass(1), rig.engine.next_by_clocks(&mut OneId, Caller::New)),
        check,
    );
}
