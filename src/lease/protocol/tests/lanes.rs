//! The two lanes, and the record of changes.

use super::*;

const MINUTE: i64 = 60_000;

fn nodes_of(lane: Lane, first: u64, last: u64, step: u64) -> Vec<u64> {
    let pool = Pool { first, last, step, width: 1 };
    let is_in_lane = lane.test(&Request { pool, ..scene(1).holder.request });
    pool.starts().filter(|&start| is_in_lane(start)).collect()
}

fn change(scene: &Scene) -> Change {
    Change::parse(&scene.store.texts[&Key::Change]).unwrap()
}

/// The lane of the node that a new process gets, in a pool of 64.
fn newcomers_lane(scene: &Scene) -> Lane {
    let lanes = (0..20).map(|seed| {
        let mut new = at_random("default", 64, 1, seed);
        (new.store, new.now.wall) = (scene.store.clone(), scene.now.wall);
        new.holder = Holder::new(new.holder.request.clone(), new.now);
        new.settle();
        if new.node() < 32 { Lane::Spare } else { Lane::Main }
    });
    lanes.reduce(|a, b| if a == b { a } else { Lane::Both }).unwrap()
}

fn holding_in(lane: Lane) -> Scene {
    let mut scene = at_random("default", 64, 1, 1).in_lane(lane);
    scene.settle();
    scene
}

#[test]
fn the_lanes_halve_any_pool_and_large_pools_agree_on_them() {
    for (first, last, step) in (0..70).flat_map(|a| (a + 1..200).map(move |b| (a, b, 1))) {
        let [main, spare] = [Lane::Main, Lane::Spare].map(|it| nodes_of(it, first, last, step));
        assert!(main.len().abs_diff(spare.len()) <= 1, "{first} to {last}");
        assert_eq!((main.len() + spare.len()) as u64, last + 1 - first);
    }
    for (first, last, step) in [(0, 1023, 1), (512, 1023, 1), (0, 1008, 16), (3, 995, 32)] {
        assert!(nodes_of(Lane::Main, first, last, step).iter().all(|node| node & 32 != 0));
    }
    assert_eq!(nodes_of(Lane::Main, 0, 768, 256), [256, 768]);
    assert_eq!([Lane::Main, Lane::Spare].map(|lane| nodes_of(lane, 7, 7, 1)), [[7], [7]]);
}

#[test]
fn each_sign_of_a_loss_sends_claims_to_the_spare_lane() {
    let signs: [fn(&mut Contents); 5] = [
        |store| store.texts.clear(),
        |store| _ = store.texts.remove(&Key::Change),
        |store| _ = store.texts.insert(Key::Change, "?".into()),
        |store| store.identity = "promoted".into(),
        |store| store.intact_since = Some(Micros::millis(T - HOUR + 1)),
    ];
    for sign in signs {
        let mut scene = holding_in(Lane::Main);
        scene.store.intact_since = Some(Micros::millis(T - HOUR));
        assert_eq!(newcomers_lane(&scene), Lane::Main);
        sign(&mut scene.store);
        assert_eq!(newcomers_lane(&scene), Lane::Spare);
    }
}

#[test]
fn that_lasts_for_the_longest_term_and_a_minute_by_both_clocks() {
    for (old_term, own_term, minutes) in [(5, 1, 6), (5, 20, 21), (30, 1, 31)] {
        let mut scene = at_random("default", 64, 1, 1).in_lane(Lane::Main);
        let old = Change { term: Micros::millis(old_term * MINUTE), ..change(&scene) };
        scene.store.texts.insert(Key::Change, old.to_string());
        scene.store.identity = "promoted".into();
        scene.holder.request.term = Micros::millis(own_term * MINUTE);
        scene.settle();
        assert_eq!(change(&scene).term.as_millis(), own_term.max(5) * MINUTE);
        scene.pass(minutes * MINUTE);
        assert_eq!(newcomers_lane(&scene), Lane::Main);
        for turn_back in [Scene::jump, Scene::jump_store] {
            let mut scene = scene.clone();
            turn_back(&mut scene, -1);
            assert_eq!(newcomers_lane(&scene), Lane::Spare);
        }
    }
}

#[test]
fn a_holder_with_a_longer_term_says_so_and_a_quiet_one_writes_nothing_else() {
    let mut scene = holding_in(Lane::Main);
    let before = change(&scene);
    scene.pass(TERM / 5);
    assert_eq!(scene.write().key, Key::Node(scene.node()));
    scene.holder.request.term = Micros::millis(2 * HOUR);
    scene.settle();
    let (term, until) = (Micros::millis(2 * HOUR), Micros::millis(T + HOUR + MINUTE));
    assert_eq!(change(&scene), Change { term, until, ..before });
}

#[test]
fn after_a_second_change_claims_take_any_node() {
    let mut scene = holding_in(Lane::Spare);
    scene.store.identity = "promoted".into();
    assert_eq!(newcomers_lane(&scene), Lane::Both);
}

#[test]
fn a_holder_whose_record_is_lost_tells_the_others() {
    let mut scene = holding_in(Lane::Main);
    let node = scene.node();
    scene.store.texts.remove(&Key::Node(node));
    scene.settle();
    assert_eq!((newcomers_lane(&scene), scene.node()), (Lane::Spare, node));
}

#[test]
fn a_full_lane_spills_into_the_other() {
    let mut scene = at_random("default", 64, 1, 1).in_lane(Lane::Main);
    (32..63).for_each(|node| scene.put(node, T + HOUR, true));
    let mut last = scene.clone();
    last.settle();
    assert_eq!(last.node(), 63);
    scene.put(63, T + HOUR, true);
    scene.settle();
    let node = scene.node();
    assert!(node < 32);
    // It tries to move at each renewal, and never reads all records for that.
    scene.reads.clear();
    scene.pass(TERM / 5);
    assert_eq!(scene.settle(), [extended(T + TERM / 5 + TERM, 0)]);
    assert!(
        scene.node() == node && scene.reads.contains(&Some(19)) && !scene.reads.contains(&None)
    );
}

#[test]
fn a_holder_moves_to_the_main_lane_and_gives_its_old_node_back() {
    for (layout, lane_bit) in [("default", 32), ("seata", 1)] {
        let mut scene = at_random(layout, 64, 1, 1).in_lane(Lane::Spare);
        scene.settle();
        let old = scene.node();
        scene = scene.in_lane(Lane::Main);
        scene.pass(TERM / 5);
        let (told, ceiling) = (scene.settle(), T + TERM / 5 + TERM);
        assert_eq!(told, [extended(ceiling, 0), claimed(scene.node(), 0, ceiling + 1)]);
        assert!(old & lane_bit == 0 && scene.node() & lane_bit != 0 && scene.node() > old);
        assert!(scene.get(old) == (MOVED_AT, "nobody"));
    }
}

#[test]
fn closing_during_a_move_gives_both_nodes_back() {
    for steps in 1..8 {
        let mut scene = holding_in(Lane::Spare).in_lane(Lane::Main);
        for _ in 0..steps {
            if let Action::Write(swap) = scene.act().unwrap() {
                scene.land(swap);
            }
        }
        scene.release(T + 700);
        assert!((0..64).all(|node| scene.get(node).1 == "nobody"), "{steps}");
    }
}

#[test]
fn a_claim_that_a_change_has_overtaken_starts_again() {
    let mut scene = at_random("default", 64, 1, 1).in_lane(Lane::Main);
    let swap = scene.write();
    let first = scene.node();
    scene.store.identity = "promoted".into();
    scene.land(swap);
    assert_eq!(scene.act().unwrap(), Action::Write(scene.clone().write()));
    let told = scene.settle();
    assert!(told.len() == 1 && scene.node() < 32 && scene.get(first).1 == "nobody", "{told:?}");
}

#[test]
fn a_lease_that_ran_out_before_a_change_is_not_renewed() {
    for (pause, is_kept) in [(TERM - 1, true), (TERM, false)] {
        let mut scene = holding_in(Lane::Main);
        let node = scene.node();
        scene.pass(pause);
        scene.store.identity = "promoted".into();
        assert_eq!(scene.settle().contains(&Told::Lost(node)), !is_kept);
        assert_eq!(scene.node() == node, is_kept);
    }
}

#[test]
fn a_write_after_the_end_of_the_lease_counts_only_after_another_read() {
    let mut scene = holding_in(Lane::Main);
    scene.pass(TERM / 5);
    let swap = scene.write();
    let before = (scene.now, scene.store.clock);
    scene.pass(TERM);
    scene.land(swap);
    // The same contact goes on, with its old reading of the clocks.
    let after = (scene.now, scene.store.clock);
    (scene.now, scene.store.clock) = before;
    assert_eq!((scene.act().unwrap(), scene.generator.told.len()), (Action::Read, 0));
    (scene.now, scene.store.clock) = after;
    assert_eq!(scene.settle(), [extended(T + TERM / 5 + TERM, 0)]);
}

#[test]
fn a_move_that_the_store_does_not_take_never_holds_up_a_renewal() {
    let mut scene = holding_in(Lane::Spare).in_lane(Lane::Main);
    let node = scene.node();
    assert_ne!(scene.write_after_reads().key, Key::Node(node));
    scene.pass(TERM / 5);
    assert_eq!(scene.write_after_reads().key, Key::Node(node));
}

#[test]
fn a_claim_waits_for_forgotten_holders_only_where_lanes_cannot_help() {
    let three_seconds = Micros::secs(3);
    for (nodes, is_second, waits) in [(64, false, false), (64, true, true), (1, false, true)] {
        let mut scene = at_random("default", nodes, 1, 1);
        if is_second {
            scene = scene.in_lane(Lane::Spare);
            scene.store.identity = "after a failover".into();
        }
        scene.store.rewritten_within = Some(three_seconds);
        assert_eq!(scene.settle().is_empty(), waits, "{nodes} {is_second}");
        if waits {
            assert_eq!(scene.act().unwrap(), Action::Wait(three_seconds));
            // The clocks stand still, and the wait ends all the same.
            scene.now.steady = scene.now.steady + three_seconds;
            assert!(matches!(scene.settle()[..], [Told::Claimed { .. }, ..]));
        }
    }
}

#[test]
fn a_user_who_cannot_see_the_identity_notes_no_change() {
    let mut scene = at_random("default", 64, 1, 1);
    scene.store.identity = "a server".into();
    scene.settle();
    let before = change(&scene);
    scene.store.identity.clear();
    assert_eq!((newcomers_lane(&scene), change(&scene)), (Lane::Spare, before));
}
