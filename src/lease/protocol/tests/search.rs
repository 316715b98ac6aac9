use super::*;

#[test]
fn claims_the_smallest_node_whose_ceiling_has_passed_or_that_was_released() {
    let mut scene = scene(4);
    scene.put(0, T + 1, true);
    scene.put(1, T, true);
    assert_eq!(scene.settle(), [claimed(1, T, T + TERM)]);
    assert_eq!(scene.holder.keys(), Some(vec![Key::Node(1), Key::Layout]));

    let mut scene = self::scene(4);
    scene.put(0, T + 900, false);
    assert_eq!(scene.settle(), [claimed(0, T + 900, T + TERM)]);
}

#[test]
fn a_full_pool_says_when_a_node_frees() {
    let mut scene = scene(2);
    scene.put(0, T + 900, true);
    scene.put(1, T + 400, true);
    let error = scene.try_settle().unwrap_err();
    assert_eq!(
        (error.kind(), error.retry_after().unwrap().as_millis()),
        (ErrorKind::PoolFull, 400)
    );
    assert!(scene.holder.nodes().is_empty());
}

#[test]
fn a_store_that_knows_who_is_alive_frees_a_dead_holders_node_at_once() {
    let mut scene = scene(4);
    scene.store.alive = Some(BTreeSet::from([0]));
    scene.put(1, T + 3_600_000, true);
    assert_eq!(scene.settle(), [claimed(1, T + 3_600_000, T + 3_600_050)]);
}

#[test]
fn in_a_directory_a_node_over_a_day_ahead_is_the_last_resort() {
    const DAY: i64 = 86_400_000;
    for (second, chosen) in [(T + DAY, 1), (T + DAY + 1, 1), (T + 3 * DAY, 0)] {
        let mut scene = scene(3);
        scene.store.alive = Some(BTreeSet::new());
        scene.put(0, T + 2 * DAY, false);
        scene.put(1, second, false);
        scene.put(2, if second == T + DAY { T } else { T + 9 * DAY }, false);
        assert!(matches!(scene.settle()[..], [Told::Claimed { node, .. }] if node == chosen));
    }
}

#[test]
fn where_the_node_is_the_top_field_only_a_larger_one_is_taken() {
    let mut scene = scene_of("seata", 3, 1);
    scene.put(0, T + 5, true);
    scene.settle();
    scene.put(0, T, false);
    scene.put(1, T + 2 * TERM, true);
    assert_eq!(scene.settle(), [Told::Lost(1), claimed(2, 0, T + TERM + 1)]);
}

#[test]
fn on_a_server_a_node_over_a_term_ahead_is_the_last_resort() {
    for (floor, chosen) in [(T + TERM, 0), (T + TERM + 1, 40)] {
        let mut scene = on_a_server(41, 0);
        (0..40).for_each(|node| scene.put(node, floor, false));
        assert!(matches!(scene.settle()[..], [Told::Claimed { node, .. }] if node == chosen));
    }
}

#[test]
fn a_node_that_has_run_out_by_the_stores_clock_alone_is_the_last_resort() {
    for (nodes, chosen) in
        [(2, claimed(1, 0, T + 50 + TERM)), (1, claimed(0, T + 1, T + 50 + TERM))]
    {
        let mut scene = on_a_server(nodes, 50);
        scene.put(0, T + 1, true);
        assert_eq!(scene.settle(), [chosen]);
    }
}

#[test]
fn a_store_that_is_far_ahead_frees_no_node_whose_holder_agrees_with_us() {
    let mut scene = on_a_server(1, 8 * HOUR);
    scene.put(0, T + TERM + 60_000, true);
    let error = scene.try_settle().unwrap_err();
    assert_eq!(error.retry_after().unwrap().as_millis(), TERM as u128 + 60_000);
    // This one went by the store's clock, so it is ours that is behind.
    scene.put(0, T + 8 * HOUR, true);
    assert_eq!(scene.settle(), [claimed(0, T + 8 * HOUR, T + 8 * HOUR + TERM)]);
}

#[test]
fn everything_is_read_only_if_the_first_nodes_and_a_sample_are_taken() {
    for (taken, reads) in [(31, 1), (960, 3)] {
        let mut scene = scene(1024);
        scene.land_writes(1);
        (0..taken).for_each(|node| scene.put(node, T + 1, true));
        assert_eq!(scene.settle(), [claimed(taken, 0, T + TERM)]);
        assert_eq!(scene.reads[1..=reads], [Some(33), Some(17), None][..reads]);
    }
}

#[test]
fn after_a_lost_race_a_random_node_is_claimed_and_little_is_read() {
    let mut chosen = BTreeSet::new();
    for seed in 0..100 {
        let mut scene = scene_of("baidu", 1 << 22, 1);
        scene.generator.drawn = fastrand::Rng::with_seed(seed).u64(..1 << 60);
        scene.land_writes(1);
        let lost = scene.write();
        scene.put(0, T + TERM, true);
        scene.holder.refused(&lost);
        scene.settle();
        assert_eq!(scene.reads[2], Some(17));
        chosen.insert(scene.holder.nodes().start);
    }
    assert!(chosen.len() > 85 && chosen.iter().all(|node| (1..1024).contains(node)), "{chosen:?}");
}

#[test]
fn those_who_lost_a_race_spread_over_a_nearly_full_pool_too() {
    let mut chosen = BTreeSet::new();
    for drawn in 0..200 {
        let mut scene = scene(200);
        scene.generator.drawn = drawn;
        scene.land_writes(1);
        let lost = scene.write();
        (0..190).for_each(|node| scene.put(node, T + TERM, true));
        scene.holder.refused(&lost);
        scene.settle();
        chosen.insert(scene.holder.nodes().start);
    }
    assert_eq!(chosen, (190..200).collect());
}

#[test]
fn nodes_of_storeless_generators_are_passed_over_or_bring_their_floor() {
    let mut scene = scene(2);
    scene.generator.storeless = Some((0, None));
    assert_eq!(scene.clone().settle(), [claimed(1, 0, T + TERM)]);
    scene.generator.storeless = Some((0, Some(Micros::millis(T + 5))));
    assert_eq!(scene.settle(), [claimed(0, T + 5, T + TERM)]);

    let mut scene = self::scene(1);
    scene.generator.storeless = Some((0, None));
    assert_eq!(scene.try_settle().unwrap_err().kind(), ErrorKind::NodeInUse);
}

#[test]
fn a_damaged_record_stops_only_a_claim_that_would_pass_over_it() {
    let mut scene = scene(3);
    scene.store.texts.insert(Key::Node(1), "?".into());
    assert_eq!(scene.clone().settle(), [claimed(0, 0, T + TERM)]);
    scene.put(0, T + 1, true);
    assert_eq!(scene.try_settle().unwrap_err().kind(), ErrorKind::StoreUnreadable);
}

#[test]
fn wide_blocks_are_sampled_at_a_random_place_and_cost_no_more_reads() {
    let chosen = [10, 20, 30].map(|drawn| {
        let mut scene = scene_of("default", 1024, 4);
        scene.generator.drawn = drawn;
        scene.land_writes(1);
        (0..32).for_each(|node| scene.put(node, T + 1, true));
        scene.settle();
        assert_eq!(scene.reads[1..=2], [Some(33), Some(17)]);
        scene.holder.nodes().start
    });
    assert_eq!(BTreeSet::from(chosen).len(), 3);
}

#[test]
fn a_pool_of_living_holders_is_full() {
    let mut scene = scene(1);
    scene.store.alive = Some(BTreeSet::from([0]));
    assert_eq!(scene.try_settle().unwrap_err().kind(), ErrorKind::PoolFull);
}

#[test]
fn a_new_directory_starts_at_a_random_node_and_every_later_claim_there_too() {
    let first_node = |store: &Contents, drawn| {
        let mut scene = Scene { store: store.clone(), ..scene(1024) };
        (scene.holder.start, scene.generator.drawn) = (None, drawn);
        scene.settle();
        let node = scene.node();
        scene.release(T);
        (node, scene.store)
    };
    let (node, used) = first_node(&Contents::default(), 500);
    assert_eq!(
        [node, first_node(&used, 7).0, first_node(&Contents::default(), 7).0],
        [533, 533, 40]
    );
    // One that has a layout and no start is of the first kind.
    assert_eq!(first_node(&holding(1).store, 500).0, 1);
}
