//! The lanes, and the record of changes.

use super::*;

const MINUTE: i64 = 60_000;

fn nodes_of(lane: Lane, first: u64, last: u64, step: u64) -> Vec<u64> {
    let pool = Pool { first, last, step, width: 1 };
    let lanes = Lanes::of(&Request { pool, ..scene(1).holder.request });
    pool.starts().filter(|&start| lanes.lane_of(start) == lane).collect()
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
        new.holder.lanes.lane_of(new.node())
    });
    lanes.reduce(|a, b| if a == b { a } else { panic!("{a:?} and {b:?}") }).unwrap()
}

fn holding_in(lane: Lane) -> Scene {
    let mut scene = at_random("default", 64, 1, 1).in_lane(lane);
    scene.settle();
    scene
}

#[test]
fn the_main_lane_is_half_of_a_small_pool_and_large_pools_agree_on_the_lanes() {
    for (first, last) in (0..70).flat_map(|a| (a + 1..a + 127).map(move |b| (a, b))) {
        let main = nodes_of(Lane::Main, first, last, 1).len() as u64;
        assert!((2 * main).abs_diff(last + 1 - first) <= 1, "{first} to {last}");
    }
    for (first, last, step) in [(0, 1023, 1), (512, 1023, 1), (0, 1020, 4)] {
        let runs = |lane| nodes_of(lane, first, last, step).into_iter().map(|node| node / 32 % 4);
        let runs = [Lane::Spare, Lane::Main, Lane::Short].map(runs).map(BTreeSet::from_iter);
        assert_eq!(runs, [[0, 2].into(), [1].into(), [3].into()]);
    }
    assert_eq!(nodes_of(Lane::Main, 0, 768, 256), [256, 768]);
    assert_eq!(nodes_of(Lane::Main, 7, 7, 1), [7]);
    let short = [14, 15].map(|last| nodes_of(Lane::Short, 0, last, 1).len());
    assert_eq!(short, [0, 4]);
}

#[test]
fn about_twenty_spare_nodes_are_open_at_any_time() {
    let holder = at_random("default", 1024, 1, 0).holder;
    for second in 0..640 {
        let open = holder.open_blocks(Micros::millis(T + 1000 * second)).len();
        assert!((16..=26).contains(&open), "{open}");
    }
}

/// In the default pool, an hour after a change that still counts, with the open nodes taken or not.
fn in_a_large_pool(are_turns_taken: bool) -> Scene {
    let mut scene = at_random("default", 1024, 1, 1).in_lane(Lane::Spare);
    let open = scene.holder.open_blocks(scene.now.wall);
    open.iter().filter(|_| are_turns_taken).for_each(|&node| scene.put(node, T + HOUR, true));
    scene.holder.request.term = Micros::millis(5 * MINUTE);
    scene.settle();
    scene
}

#[test]
fn a_lease_on_a_spare_node_never_reaches_the_nodes_next_turn() {
    let mut scene = in_a_large_pool(false);
    let (node, lanes) = (scene.node(), scene.holder.lanes);
    assert!(lanes.is_open(node, scene.now.wall));
    let next_turn = lanes.latest_turn(node, scene.now.wall) + super::super::lanes::ROUND;
    while scene.node() == node {
        assert!(scene.get(node).0 <= next_turn.as_millis());
        scene.pass(MINUTE);
        scene.settle();
    }
    assert!(lanes.is_open(scene.node(), scene.now.wall) && scene.get(node).1 == "nobody");
}

#[test]
fn without_an_open_node_a_claim_takes_a_short_lease_until_the_main_lane_opens() {
    let mut scene = in_a_large_pool(true);
    let node = scene.node();
    assert_eq!(scene.holder.lanes.lane_of(node), Lane::Short);
    assert_eq!((scene.get(node).0, scene.time_to_contact()), (T + 10_000, 4000));
    scene = scene.in_lane(Lane::Main);
    scene.pass(4000);
    scene.settle();
    assert_eq!(scene.holder.lanes.lane_of(scene.node()), Lane::Main);
    assert_eq!(scene.get(scene.node()).0, T + 4000 + 5 * MINUTE);
}

#[test]
fn a_claim_waits_for_the_short_leases_of_the_dead_and_not_for_long_leases() {
    for (is_dead, lane, waited) in [(true, Lane::Short, 10_000), (false, Lane::Spare, 0)] {
        let mut scene = at_random("default", 1024, 1, 1).in_lane(Lane::Spare);
        let open = [0, 10_000].map(|later| scene.holder.open_blocks(Micros::millis(T + later)));
        open.concat().into_iter().for_each(|node| scene.put(node, T + HOUR, true));
        for node in nodes_of(Lane::Short, 0, 1023, 1) {
            scene.put(node, if is_dead { T + 9999 } else { T + HOUR }, true);
        }
        scene.settle();
        assert_eq!(scene.holder.lanes.lane_of(scene.node()), lane);
        assert_eq!(scene.now.wall.as_millis() - T, waited);
    }
}

#[test]
fn only_a_holder_that_no_lane_protects_checks_its_record_every_second() {
    let checks = |nodes, lane, forgets_easily, age| {
        let mut scene = at_random("default", nodes, 1, 1).in_lane(lane);
        let change = Change { identity: record::hash(*b"a"), ..change(&scene) };
        scene.store.texts.insert(Key::Change, change.to_string());
        (scene.store.forgets_easily, scene.store.identity) = (forgets_easily, "a".into());
        scene.holder.request.term = Micros::millis(5 * MINUTE);
        scene.settle();
        scene.pass(age);
        scene.settle();
        scene.holder.check_every() == Micros::secs(1)
    };
    assert!(checks(1024, Lane::Spare, false, 0) && !checks(1024, Lane::Spare, true, 30_000));
    assert!(!checks(1024, Lane::Main, true, 0) && !checks(8, Lane::Main, false, 0));
    assert!(checks(8, Lane::Main, true, MINUTE) && checks(8, Lane::Spare, false, MINUTE));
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
        scene.pass(T + minutes * MINUTE - scene.now.wall.as_millis());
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
fn a_record_of_changes_from_the_latest_release_is_read() {
    let text = "format=1 at=5 until=360005 term=300000 lanes=both identity=00000000000000ff";
    assert_eq!(Change::parse(text).unwrap().to_string(), text.replace("both", "spare"));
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
        scene.node() == node && scene.reads.contains(&Some(20)) && !scene.reads.contains(&None)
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
fn the_first_claim_after_a_change_waits_only_for_holders_that_may_write_their_records_again() {
    for (nodes, forgets_easily, waits) in
        [(1024, false, 1..3000), (64, false, 3000..3001), (1, true, 3000..3001), (1, false, 0..1)]
    {
        let mut scene = at_random("default", nodes, 1, 1);
        scene.store.forgets_easily = forgets_easily;
        scene.settle();
        assert!(waits.contains(&(scene.now.wall.as_millis() - T)), "{nodes} {forgets_easily}");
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
