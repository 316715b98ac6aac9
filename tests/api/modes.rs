//! Batches, shards, local handles and several nodes.

use std::thread;

use crate::*;

#[test]
fn a_quiet_generator_spreads_evenly_over_buckets_in_every_mode() {
    for (mode, per_tick) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 5)]) {
        let (ids, dial) = on_manual_clock(mode.configure(node_7()));
        let (mut draw, mut all) = (mode.drawer(&ids), Vec::new());
        for _ in 0..100_000 {
            dial.advance(MS);
            all.extend((0..per_tick).map(|_| draw().unwrap().as_u64() as usize));
        }
        for n in [2, 4, 16, 256, 1024] {
            let mut buckets = vec![0_usize; n];
            all.iter().for_each(|id| buckets[id % n] += 1);
            let even = all.len() / n;
            assert!(buckets.iter().all(|count| count.abs_diff(even) <= even / 4), "{mode:?} {n}");
        }
    }
}

#[test]
fn fill_gives_the_full_count_in_order_within_the_lead() {
    for count in [0, 1, 4097, 1_000_000] {
        let (ids, _) = on_manual_clock(node_7().max_lead(250 * MS));
        let mut all = vec![Id::MIN; count + 2];
        all[0] = ids.next_id().unwrap();
        ids.fill(&mut all[1..=count]).unwrap();
        all[count + 1] = ids.next_id().unwrap();
        assert_increasing(&all);
        assert!(all.iter().all(|&id| ids.layout().decode(id).unwrap().node() == 7));
        assert!(time_of(&ids, all[count + 1]) <= start() + 250 * MS);
    }
}

#[test]
fn fill_without_a_lead_waits_for_real_time_or_fails() {
    let ids = Generator::builder(own_layout("default")).without_store().node(1).build().unwrap();
    let mut all = vec![Id::MIN; 100_000];
    ids.fill(&mut all).unwrap();
    assert_increasing(&all);
    assert!(time_of(&ids, all[99_999]) <= SystemTime::now());
    assert_fails(on_manual_clock(node_7().max_wait(MS)).0.fill(&mut all), ErrorKind::TickFull, &[]);
}

#[test]
fn one_busy_thread_among_64_shards_gets_95_percent_of_each_tick() {
    let (ids, dial) = on_manual_clock(node_7().shards(64));
    drain(&ids);
    for _ in 0..5 {
        dial.advance(MS);
        thread::scope(|scope| (0..63).for_each(|_| _ = scope.spawn(|| ids.try_next_id().unwrap())));
        assert!(drain(&ids).len() >= 4096 * 95 / 100);
    }
}

#[test]
fn node_count_multiplies_a_tick_within_its_nodes() {
    for mode in MODES {
        let builder = Generator::builder(Layout::DEFAULT)
            .without_store()
            .node(64)
            .node_count(64)
            .max_wait(Duration::ZERO);
        let (ids, dial) = on_manual_clock(mode.configure(builder));
        let mut draw = mode.drawer(&ids);
        while draw().is_ok() {}
        dial.advance(MS);
        let all: Vec<_> = std::iter::from_fn(|| draw().ok()).collect();
        assert_increasing(&all);
        let node = |id| Layout::DEFAULT.decode(id).unwrap().node();
        assert_eq!((all.len(), node(all[0]), node(all[all.len() - 1])), (64 * 4096, 64, 127));
    }
}

#[test]
fn node_count_needs_aligned_nodes_directly_above_the_sequence() {
    let build = |text, node, count| {
        Generator::builder(layout(text)).without_store().node(node).node_count(count).build()
    };
    for text in ["sonyflake", "seata", "mastodon"] {
        assert_fails(build(text, 0, 2), ErrorKind::InvalidOption, &["directly above"]);
    }
    assert_fails(build("default", 7, 16), ErrorKind::InvalidOption, &["node 7", "multiple of 16"]);
    for count in [0, 3, 2048] {
        assert_fails(build("default", 0, count), ErrorKind::InvalidOption, &["power of two"]);
    }
}

#[test]
fn close_ends_every_clone_and_run_in_hand() {
    for mode in MODES {
        let ids = mode
            .configure(Generator::builder(own_layout("default")).without_store().node(1))
            .clock(Clock::counting())
            .build()
            .unwrap();
        let mut draw = mode.drawer(&ids);
        (0..100).for_each(|_| _ = draw().unwrap());
        ids.close().unwrap();
        ids.close().unwrap();
        assert_fails(draw(), ErrorKind::Closed, &[]);
        assert!(!ids.status().is_ready());
    }
}

#[test]
fn a_silly_number_of_shards_is_refused() {
    for count in [0, usize::MAX] {
        assert_fails(node_7().shards(count).build(), ErrorKind::InvalidOption, &["1 to 4096"]);
    }
}

#[test]
fn the_largest_options_do_not_overflow() {
    let (ids, _) = on_manual_clock(node_7().max_lead(Duration::MAX).max_wait(Duration::MAX));
    let mut all = [Id::MIN; 10_000];
    ids.fill(&mut all).unwrap();
    assert_increasing(&all);
}

#[test]
fn one_thread_uses_many_sharded_generators_in_turn() {
    let build = |node| {
        on_manual_clock(Generator::builder(Layout::DEFAULT).without_store().node(node).sharded())
    };
    let generators: Vec<_> = (0..9).map(build).collect();
    let (mut random, mut all) = (fastrand::Rng::with_seed(5), vec![Vec::new(); 9]);
    for _ in 0..5000 {
        let node = random.usize(0..9);
        let (ids, dial) = &generators[node];
        dial.advance(MS / 20);
        all[node].extend((0..random.u32(1..30)).map(|_| ids.try_next_id().unwrap()));
        let mut batch = vec![Id::MIN; random.usize(0..3)];
        ids.fill(&mut batch).unwrap();
        all[node].extend(batch);
    }
    for (node, ids) in (0..).zip(&all) {
        assert_increasing(ids);
        assert!(ids.iter().all(|&id| Layout::DEFAULT.decode(id).unwrap().node() == node));
    }
}

#[test]
fn a_new_generator_never_gets_a_thread_run_of_an_old_one() {
    for node in 0..20 {
        let (ids, _) = on_manual_clock(
            Generator::builder(Layout::DEFAULT).without_store().node(20 - node).sharded(),
        );
        for _ in 0..20 {
            assert_eq!(ids.layout().decode(ids.next_id().unwrap()).unwrap().node(), 20 - node);
        }
    }
}

#[test]
fn runs_double_so_that_less_is_left_unused_than_was_used() {
    for (mode, used) in [Mode::Local, Mode::Sharded]
        .into_iter()
        .flat_map(|it| [64, 140, 1000].map(|used| (it, used)))
    {
        let (ids, dial) = on_manual_clock(mode.configure(node_7()));
        let mut draw = mode.drawer(&ids);
        for _ in 0..2 {
            let drawn: Vec<_> = (0..used).map(|_| draw().unwrap().as_u64()).collect();
            // Single IDs up to the second multiple of 64; then runs of 1, 2, 4 and so on, up to 64.
            let mut end = drawn[used - 1].min(drawn[0].next_multiple_of(64) + 64);
            let mut runs = (0..).map(|doublings: u32| 1 << doublings.min(6));
            while end < drawn[used - 1] {
                end += runs.next().unwrap();
            }
            let mut next = [Id::MIN];
            ids.fill(&mut next).unwrap();
            assert_eq!(
                [drawn[used - 1] - drawn[0], next[0].as_u64()],
                [used as u64 - 1, end + 1],
                "{mode:?} {used}"
            );
            dial.advance(MS);
        }
    }
}
