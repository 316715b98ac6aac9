//! One process that builds several generators on a node.

use nivis::Store;

use crate::*;

#[test]
fn a_generator_per_id_repeats_nothing_and_loses_no_tick() {
    // Ticks so long that losing one per build could not go unseen.
    let builder =
        Generator::builder(own_layout("time:36,node:4,seq:20,tick:100ms")).without_store().node(7);
    let all: Vec<_> =
        (0..10_000).map(|_| builder.clone().build().unwrap().next_id().unwrap()).collect();
    assert_increasing(&all);
    let neighbours = all.windows(2).filter(|pair| pair[0].as_u64() + 1 == pair[1].as_u64()).count();
    assert!(neighbours > 9_000);
}

#[test]
fn threads_that_each_build_their_own_repeat_nothing() {
    let builder = Generator::builder(own_layout("default")).without_store().node(7);
    let draw = || {
        (0..2000).map(|_| builder.clone().build().unwrap().next_id().unwrap()).collect::<Vec<_>>()
    };
    let mut all = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(draw)).map(|thread| thread.join().unwrap())
    })
    .concat();
    all.sort();
    assert_increasing(&all);
}

#[test]
fn closing_ends_only_that_generator_and_its_clones() {
    let build = |text| Generator::builder(layout(text)).without_store().node(900);
    let users = build("twitter").build().unwrap();
    let orders = build("time:41,node:10,seq:12,epoch:1288834974657").sharded().build().unwrap();
    let (clone, mut handle) = (users.clone(), users.local());
    let before = (0..500).map(|_| handle.next_id().unwrap()).last().unwrap();
    users.close().unwrap();
    for result in [clone.next_id(), clone.try_next_id(), handle.next_id(), handle.try_next_id()] {
        assert_fails(result, ErrorKind::Closed, &[]);
    }
    assert_fails(clone.fill(&mut [Id::MIN]), ErrorKind::Closed, &[]);
    assert_eq!([&users, &orders].map(|ids| ids.status().is_ready()), [false, true]);
    assert!(orders.next_id().unwrap() > before);
}

/// As tests do that run in parallel.
#[test]
fn threads_that_each_build_and_close_one_node_never_fail() {
    for clock in [Clock::precise(), Clock::cached()] {
        let builder =
            Generator::builder(own_layout("default")).without_store().node(1).clock(clock);
        let one_test = |_| {
            let ids = builder.clone().build().unwrap();
            let made = [(); 20].map(|()| ids.next_id().unwrap());
            ids.close().unwrap();
            made
        };
        let tests = || (0..300).flat_map(one_test).collect::<Vec<_>>();
        let all = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(tests)).map(|it| it.join().unwrap())
        });
        let mut all = all.concat();
        all.sort();
        assert_increasing(&all);
    }
}

#[test]
fn an_overlap_with_other_options_is_refused_while_the_first_lives() {
    let builder = Generator::builder(own_layout("default")).without_store();
    let plain = builder.clone().node(21).max_lead(HOUR).build().unwrap();
    let mut borrowed = vec![Id::MIN; 500_000];
    plain.fill(&mut borrowed).unwrap();
    let (sharded, wide) = (builder.clone().node(21).sharded(), builder.node(16).node_count(16));
    assert_fails(sharded.clone().build(), ErrorKind::NodeInUse, &["node 21"]);
    assert_fails(wide.clone().build(), ErrorKind::NodeInUse, &["node 21"]);

    drop(plain);
    for builder in [sharded.clone(), wide, sharded] {
        borrowed.push(builder.build().unwrap().next_id().unwrap());
    }
    assert_increasing(&borrowed);
}

#[test]
fn generators_without_a_store_count_as_the_default_namespace() {
    let (builder, folder) =
        (Generator::builder(own_layout("default")).without_store(), tempfile::tempdir().unwrap());
    let store = Store::dir(folder.path());
    let leasing = builder.clone().store(store.clone());
    let _fixed = builder.clone().node(0).build().unwrap();
    let leased = leasing.clone().nodes(..2).build().unwrap();
    assert_eq!(leased.status().node(), 1);
    assert_fails(leasing.node(0).build(), ErrorKind::NodeInUse, &["without a store"]);
    assert_fails(builder.clone().node(1).build(), ErrorKind::NodeInUse, &["node 1", "leased"]);

    let apart =
        [(); 3].map(|()| builder.clone().store(store.clone().namespace("x")).nodes(..3).build());
    assert!(apart.iter().all(Result::is_ok));
    builder.node(2).build().unwrap();
}

#[test]
fn a_node_passes_between_a_lease_and_no_store_above_all_that_was_borrowed() {
    let folder = tempfile::tempdir().unwrap();
    let fixed = Generator::builder(own_layout("default")).without_store().node(0).max_lead(HOUR);
    let leased = fixed.clone().store(Store::dir(folder.path()));
    let mut all = vec![Id::MIN; 4_000_000];
    for (builder, batch) in [&fixed, &leased].iter().cycle().zip(all.chunks_mut(1_000_000)) {
        (*builder).clone().build().unwrap().fill(batch).unwrap();
    }
    assert_increasing(&all);
}
