//! One model for each pair of `Release` and `Acquire`. It asserts the property at the top of that
//! pair's file, and `scripts/sabotage` shows that it fails when either of the two is weakened.

use loom::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::*;
use crate::clock::Source;
use crate::lockfree::Latest;

const SEEN_OR_NOT: &[&str] = &["seen", "not seen"];

fn case(seen: bool) -> &'static str {
    if seen { "seen" } else { "not seen" }
}

/// A plain write, which another thread is sure to see only through a `Release` and an `Acquire`.
fn marks() -> (Arc<AtomicBool>, Arc<AtomicBool>) {
    let mark = Arc::new(AtomicBool::new(false));
    (mark.clone(), mark)
}

#[test]
fn who_sees_the_new_ceiling_sees_the_new_node() {
    model(SEEN_OR_NOT, || {
        let look = |rig: &Rig| {
            let seen = rig.engine.word().ceiling() == Tick(40);
            assert!(!seen || rig.engine.node() == 2, "not published");
            case(seen)
        };
        race(&Rig::new(Mode::Os, 0x810), |rig| rig.engine.move_to(2, at(6), at(40)), look).1
    });
}

#[test]
fn who_sees_an_added_node_comes_after_the_check_of_its_floor() {
    model(SEEN_OR_NOT, || {
        let (rig, (mark, look)) = (growth::grown(&[]), marks());
        let grow =
            move |rig: &Rig| (mark.store(true, Relaxed), rig.engine.add_node(9, at(5)..at(20)));
        let call = move |rig: &Rig| {
            let seen = rig.engine.has_node(9);
            assert!(!seen || look.load(Relaxed), "not published");
            case(seen)
        };
        race(&rig, grow, call).1
    });
}

#[test]
fn who_sees_the_word_after_a_removal_does_not_find_the_node() {
    model(SEEN_OR_NOT, || {
        let rig = growth::grown(&[2, 9]);
        let open = |rig: &Rig| rig.engine.word().next_run(Bounds::at(Tick(8)), 1).unwrap().first;
        let (used_until, id) = race(&rig, |rig| rig.engine.remove_node(2), open);
        assert!(node_of(id) != 2 || used_until > at(8), "not published");
        case(node_of(id) == 7)
    });
}

#[test]
fn who_finds_the_word_on_an_added_node_heeds_the_ceiling_of_that_node() {
    model(SEEN_OR_NOT, || {
        let rig = growth::grown(&[]);
        rig.engine.extend(grant(40, 5));
        let open = |rig: &Rig, tick| rig.engine.word().next_run(Bounds::at(Tick(tick)), 1).unwrap();
        let grow = move |rig: &Rig| (rig.engine.add_node(2, at(5)..at(20)), open(rig, 6)).1;
        let (early, late) = race(&rig, grow, move |rig| open(rig, 25));
        assert_eq!(node_of(late.first), 7, "not published");
        case(node_of(early.first) == 2)
    });
}

#[test]
fn who_follows_a_jump_sees_the_ceiling_that_covers_it() {
    model(SEEN_OR_NOT, || {
        let rig = Rig::new(Mode::Os, 0x810);
        // The store has heard of the jump, and has not granted it yet.
        rig.engine.extend(Grant { jump_limit: at(115), ..grant(20, 5) });
        rig.dial.set_wall(at(100).system_time());
        let (_, ids) = race(&rig, |rig| rig.engine.extend(grant(200, 100)), |rig| rig.ids(1));
        case(tick_of(*ids.first().expect("not published")) == 100)
    });
}

#[test]
fn who_sees_a_later_jump_limit_sees_the_node_and_the_jump_that_came_with_it() {
    model(SEEN_OR_NOT, || {
        let rig = Rig::new(Mode::Os, 0x810);
        rig.dial.set_wall(at(100).system_time());
        let claim = |rig: &Rig| {
            rig.engine.move_to(2, at(6), at(200)).unwrap();
            rig.engine.extend(grant(200, 100));
        };
        let (_, ids) = race(&rig, claim, |rig| rig.ids(1));
        assert!(ids.iter().all(|&id| (tick_of(id), node_of(id)) == (100, 2)), "not published");
        case(!ids.is_empty())
    });
}

#[test]
fn who_is_before_the_deadline_sees_the_tick_that_it_was_set_for() {
    model(SEEN_OR_NOT, || {
        let rig = Rig::new(Mode::Precise, 0x810);
        let mut local = rig.local_run();
        rig.pass(1);
        let (first, second) =
            race(&rig, |rig| rig.ids(1), move |rig| rig.engine.try_next(&mut local).unwrap());
        assert_eq!(tick_of(second), 6, "not published");
        case(first[0] < second)
    });
}

#[test]
fn who_sees_a_beat_reads_the_clocks_after_it() {
    model(SEEN_OR_NOT, || case(pulse::race_with_the_pulse(false, "not published") == 6));
}

#[test]
fn who_cuts_from_a_shards_run_comes_after_its_refill() {
    model(SEEN_OR_NOT, || {
        let (rig, (mark, look)) = (Rig::new(Mode::Cached, 0x810), marks());
        rig.cut(1);
        let refill = move |rig: &Rig| (mark.store(true, Relaxed), rig.cut(1));
        let cut = move |rig: &Rig| {
            // The refill gives out 0x57812, and leaves this one in the shard.
            let seen = rig.cut(1) == [0x57813];
            assert!(!seen || look.load(Relaxed), "not published");
            case(seen)
        };
        race(&rig, refill, cut).1
    });
}

#[test]
fn who_sees_that_time_has_passed_sees_every_earlier_jump() {
    model(SEEN_OR_NOT, || {
        let rig = Rig::new(Mode::Os, 0x810);
        let turn = |rig: &Rig| (rig.dial.set_wall(at(1).system_time()), rig.pass(2));
        let (_, wall) = race(&rig, turn, |rig| Source::Manual(rig.dial.clone()).wall());
        assert!(wall <= at(5), "not published");
        case(wall == at(3))
    });
}

#[test]
fn who_sees_the_latest_value_sees_all_of_it() {
    model(SEEN_OR_NOT, || {
        let (latest, (mark, look)) = (Arc::new(Latest::empty()), marks());
        let writer = spawn(&latest, move |latest| {
            mark.store(true, Relaxed);
            latest.try_turn(1).unwrap().set(());
        });
        let reader = spawn(&latest, move |latest| {
            let seen = latest.get().is_some();
            assert!(!seen || look.load(Relaxed), "not published");
            case(seen)
        });
        writer.join().unwrap();
        reader.join().unwrap()
    });
}

#[test]
fn who_has_the_turn_sees_the_value_of_the_turn_before() {
    model(SEEN_OR_NOT, || {
        let latest = Arc::new(Latest::empty());
        let set_if_empty = |latest: &Latest<()>| {
            let turn = latest.try_turn(1);
            turn.filter(|_| latest.get().is_none()).map(|turn| turn.set(())).is_some()
        };
        let [one, other] = [(); 2].map(|()| spawn(&latest, set_if_empty));
        let (one, other) = (one.join().unwrap(), other.join().unwrap());
        assert!(one != other, "not published");
        case(one)
    });
}
