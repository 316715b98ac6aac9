//! Shards, the runs that threads cut from them, and local runs.

use loom::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn racing_refills_keep_each_thread_in_order() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = rig.sharded_ids(1);
        let other = spawn(&rig, |rig| rig.sharded_ids(1));
        let (racing, theirs) = (rig.sharded_ids(1), other.join().unwrap());
        let own = [&earlier[..], &racing, &rig.sharded_ids(3)].concat();
        assert_eq!(unique_and_ordered(&[&own, &theirs]).len(), 6);
        winner(&racing, &theirs)
    });
}

#[test]
fn no_id_comes_from_between_two_runs() {
    model(&["one run", "two runs"], || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = [rig.sharded_ids(1), rig.batch(2)].concat();
        let (first, second) = race(&rig, |rig| rig.sharded_ids(1), |rig| rig.sharded_ids(1));
        assert_eq!(unique_and_ordered(&[&earlier, &first, &second]).len(), 5);
        // With one run, the second thread found the shard refilled, and cut its ID from that.
        if rig.engine.word().last() == 0x57815 { "one run" } else { "two runs" }
    });
}

#[test]
fn fill_between_the_ids_of_a_thread() {
    model(EITHER, || {
        let rig = Rig::new(Mode::Cached, 0x810);
        let earlier = rig.sharded_ids(3);
        let other = spawn(&rig, |rig| rig.sharded_ids(1));
        let batch = rig.batch(2);
        rig.shards.skip_to(batch[1]);
        let (own, theirs) =
            ([&earlier[..], &batch, &rig.sharded_ids(1)].concat(), other.join().unwrap());
        assert_eq!(unique_and_ordered(&[&own, &theirs]).len(), 7);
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
        rig.sharded_ids(2);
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
    against_held_runs(|rig| _ = (rig.pass(1), rig.engine.next_by_clocks(&mut OneId)), check);
}
