//! Claims on a server, where the node is chosen at random.

use super::*;

/// The nodes that many claimants get, each from a store that `prepare` has filled.
fn chosen(nodes: u64, width: u64, prepare: impl Fn(&mut Scene)) -> BTreeSet<u64> {
    let claim = |seed| {
        let mut scene = at_random("default", nodes, width, seed).in_lane(Lane::Main);
        prepare(&mut scene);
        scene.settle();
        scene.holder.nodes().start
    };
    (0..400).map(claim).collect()
}

#[test]
fn any_block_of_the_main_lane_but_those_of_the_top_sixteenth_can_be_chosen() {
    assert_eq!(chosen(16, 1, |_| ()), (8..15).collect());
    assert_eq!(chosen(32, 1, |_| ()), (16..30).collect());
    let blocks = chosen(64, 4, |scene| scene.put(33, T + 1, true));
    assert_eq!(blocks, (36..60).step_by(4).collect());
}

#[test]
fn a_large_pool_uses_its_lowest_nodes_last() {
    let fill = |scene: &mut Scene| (32..959).for_each(|node| scene.put(node, T + 1, true));
    assert_eq!(chosen(1024, 1, fill), [959].into());
}

#[test]
fn the_top_is_used_last_and_from_below() {
    let fill = |scene: &mut Scene| (0..60).for_each(|node| scene.put(node, T + 1, true));
    assert_eq!(chosen(64, 1, fill), [60].into());
    let after_a_lost_race = |scene: &mut Scene| {
        let lost = scene.write_after_reads();
        scene.holder.refused(&lost);
        fill(scene);
    };
    assert_eq!(chosen(64, 1, after_a_lost_race), (60..64).collect());
}

#[test]
fn a_claim_reads_one_sample_and_takes_any_node_whether_it_is_alone_or_in_a_crowd() {
    for others in [0, 1024] {
        let mut scene = at_random("default", 1024, 1, 0).in_lane(Lane::Main);
        (0..others).step_by(3).for_each(|node| scene.put(node, T + 1, true));
        scene.settle();
        assert_eq!(scene.reads, [Some(41), Some(4), Some(4)]);
    }
    assert!(chosen(1024, 1, |scene| scene.put(700, T - 5, false)).len() > 180);
}

#[test]
fn a_lost_node_is_replaced_at_random_or_by_the_next_where_it_is_the_top_field() {
    for (layout, goes_to_the_next) in [("default", false), ("seata", true)] {
        let moves = (0..20).map(|seed| {
            let mut scene = at_random(layout, 1024, 1, seed).in_lane(Lane::Main);
            scene.act().unwrap();
            // The notebook counts up, which would make the second choice follow the first.
            scene.generator.drawn = fastrand::Rng::with_seed(!seed).u64(..1 << 60);
            scene.settle();
            let old = scene.holder.nodes().start;
            let theirs = Record { token: Some(Token(1)), ..scene.store.record(old).unwrap() };
            scene.land_unheard(scene.store.replace(old, theirs).0);
            scene.settle();
            (old, scene.holder.nodes().start)
        });
        let (old, new): (Vec<_>, BTreeSet<_>) = moves.unzip();
        assert!(new.len() > 15);
        assert_eq!(old.iter().all(|old| new.contains(&(old + 4))), goes_to_the_next);
    }
}

#[test]
fn a_damaged_record_is_an_error_only_if_no_other_node_is_free() {
    let damage = |scene: &mut Scene| _ = scene.store.texts.insert(Key::Node(1), "?".into());
    assert_eq!(chosen(2, 1, damage), [0].into());
    let mut scene = at_random("default", 2, 1, 0).in_lane(Lane::Main);
    damage(&mut scene);
    scene.put(0, T + 1, true);
    assert_eq!(scene.try_settle().unwrap_err().kind(), ErrorKind::StoreUnreadable);
}

#[test]
fn a_reserved_node_is_passed_over_and_so_is_one_that_was_just_given_back() {
    let reserved = Record::UNUSED.reserved_for("db", 1);
    let given_back =
        |ceiling| Record { ceiling: Micros::millis(ceiling), token: None, ..reserved.clone() };
    let put = |scene: &mut Scene, node, record: &Record| {
        _ = scene.store.texts.insert(Key::Node(node), record.to_string())
    };
    let never_used = chosen(8, 1, |scene| {
        put(scene, 4, &reserved);
        put(scene, 5, &given_back(T));
        put(scene, 6, &given_back(T + 1));
    });
    assert_eq!(never_used, [5, 7].into());

    let mut scene = at_random("default", 2, 1, 0).in_lane(Lane::Main);
    put(&mut scene, 1, &reserved);
    scene.generator.storeless = Some((0, None));
    assert_eq!(scene.try_settle().unwrap_err().kind(), ErrorKind::NodeInUse);
    put(&mut scene, 0, &reserved);
    let error = scene.try_settle().unwrap_err();
    assert!(
        error.to_string().contains("\"db\" on node") && error.retry_after().is_none(),
        "{error}"
    );
}
