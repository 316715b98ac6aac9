//! What every store must do.

use std::collections::BTreeSet;
use std::thread;

use nivis::Clock;

use crate::process::{Generating, nivis};
use crate::*;

for_every_store!(
    twenty_processes_get_twenty_nodes,
    four_of_32_claimants_win_and_a_freed_node_is_claimed_next,
    killed_holders_nodes_come_back_and_the_store_does_not_grow,
    a_holder_stopped_past_its_term_harms_nobody,
    a_short_outage_is_invisible_and_a_long_one_is_an_error_that_passes,
    a_store_that_is_down_or_silent_is_an_error,
    namespaces_are_apart_and_each_has_one_layout,
    a_restart_with_the_clock_an_hour_behind_goes_on_above,
    crash_loops_and_bursts_do_not_run_far_ahead,
    a_counting_clock_goes_through_renewals_and_an_expiry,
    pools_and_several_nodes,
    a_reserved_node_is_not_leased_until_it_is_given_back,
    format_1_opens_and_anything_else_is_an_error,
    it_works_inside_a_tokio_runtime,
);

fn twenty_processes_get_twenty_nodes(place: Place) {
    let mut processes: Vec<_> =
        (0..20).map(|_| Generating::start(&place.url(), "--rate 5", None)).collect();
    let nodes: BTreeSet<_> = processes.iter_mut().map(|process| node_of(process.next())).collect();
    assert_eq!(nodes.len(), 20);
    let listing = servers::run(&mut nivis(&format!("nodes --store {}", place.url())));
    assert_eq!(listing.lines().filter(|line| line.ends_with("held")).count(), 20);
}

fn four_of_32_claimants_win_and_a_freed_node_is_claimed_next(place: Place) {
    let claim = || leasing(place.store()).nodes(8..12).build();
    let results = thread::scope(|scope| {
        [(); 32].map(|()| scope.spawn(claim)).map(|thread| thread.join().unwrap())
    });
    let (mut winners, losers): (Vec<_>, Vec<_>) = results.into_iter().partition(Result::is_ok);
    let nodes: BTreeSet<_> = winners.iter().flatten().map(|ids| ids.status().node()).collect();
    assert_eq!((nodes, losers.len()), ((8..12).collect(), 28));
    for error in losers.into_iter().map(Result::unwrap_err) {
        assert!(error.kind() == ErrorKind::PoolFull && error.retry_after().is_some(), "{error}");
    }
    let freed = winners.pop().unwrap().unwrap();
    freed.close().unwrap();
    assert_eq!(claim().unwrap().status().node(), freed.status().node());
}

fn killed_holders_nodes_come_back_and_the_store_does_not_grow(place: Place) {
    let mut all = Vec::new();
    for _ in 0..20 {
        eventually("a free node", || {
            (place.store().leases().unwrap().iter().filter(|lease| lease.is_held()).count() < 4)
                .then_some(())
        });
        all.extend(
            Generating::start(&place.url(), "--nodes 0-3 --term 1s --rate 1000", None)
                .kill_after(5),
        );
    }
    assert_unique(all);
    assert!(place.store().leases().unwrap().len() <= 4);
}

fn a_holder_stopped_past_its_term_harms_nobody(place: Place) {
    let mut first = Generating::start(&place.url(), "--nodes 0-1 --term 2s --rate 2000", None);
    let old = node_of(first.next());
    first.signal("STOP");
    sleep(3 * SECOND);
    // A stopped process keeps its file lock, and so its node.
    let (second_node, first_node) =
        if place.kind == Kind::Directory { (1 - old, old) } else { (old, 1 - old) };
    let second = leasing(place.store()).node(second_node).build().unwrap();
    let record = || {
        place
            .store()
            .leases()
            .unwrap()
            .into_iter()
            .find(|lease| lease.node() == second_node)
            .unwrap()
    };
    let (before, resumed, mut all) = (record(), second.next_id().unwrap(), Vec::new());

    first.signal("CONT");
    let later = eventually("the first to go on", || {
        all.extend((0..5000).map(|_| second.next_id().unwrap()));
        (0..500).map(|_| first.next()).last().filter(|&id| id > resumed)
    });
    assert_eq!(node_of(later), first_node);
    assert!(
        record().holder() == before.holder()
            && record().ceiling() >= before.ceiling()
            && record().is_held()
    );
    all.extend(first.kill_after(100));
    assert_unique(all);
}

fn a_short_outage_is_invisible_and_a_long_one_is_an_error_that_passes(mut place: Place) {
    let (term, (proxy, url)) = (6 * SECOND, place.proxied(0));
    let ids = leasing(Store::open(&url).unwrap().term(term)).build().unwrap();
    let mut all = Vec::new();
    // Through the proxy, since a server can take longer than the term to start.
    let cut = |place: &mut Place, cut| match &proxy {
        Some(proxy) => proxy.set(if cut { Fault::Cut } else { Fault::None }),
        None if cut => place.crash(),
        None => place.restart(),
    };
    cut(&mut place, true);
    let began = Instant::now();
    while began.elapsed() < term / 3 {
        all.push(ids.try_next_id().unwrap());
        sleep(SECOND / 100);
    }
    eventually("the failure to be reported", || ids.status().store_error().map(drop));
    cut(&mut place, false);
    eventually("a renewal", || ids.status().store_error().is_none().then_some(()));

    place.crash();
    sleep(2 * term);
    assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::LeaseExpired);
    let status = ids.status();
    assert!(
        !status.is_ready()
            && status.lease_remaining() == Some(Duration::ZERO)
            && status.store_error().is_some()
    );
    place.restart();
    all.push(eventually("recovery", || ids.next_id().ok()));
    assert_increasing(&all);
    assert!(ids.status().is_ready());
}

fn a_store_that_is_down_or_silent_is_an_error(mut place: Place) {
    let ids = leasing(place.store()).build().unwrap();
    if let (Some(proxy), url) = place.proxied(0) {
        proxy.set(Fault::Silent);
        let store = Store::open(&url).unwrap().timeout(2 * SECOND);
        refused(leasing(store), ErrorKind::StoreUnavailable, &["no answer within 2s"]);
    }
    place.crash();
    let down = refused(leasing(place.store()), ErrorKind::StoreUnavailable, &["namespace default"]);
    assert_eq!(down.retry_after().is_some(), place.server.is_some());
    assert_eq!(ids.close().unwrap_err().kind(), ErrorKind::StoreUnavailable);
    assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::Closed);
}

fn namespaces_are_apart_and_each_has_one_layout(place: Place) {
    let stores = ["orders", if place.server.is_some() { "Orders" } else { "orders.eu" }]
        .map(|name| place.store().namespace(name).term(3 * SECOND));
    let [first, second] = stores.clone().map(|store| leasing(store).node(0).build().unwrap());
    let ceilings = || stores.clone().map(|store| store.leases().unwrap()[0].ceiling());
    let before = ceilings();
    eventually("both to be renewed", || {
        ceilings().iter().zip(before).all(|(&now, before)| now > before).then_some(())
    });
    drop(first);
    assert_eq!(stores.clone().map(|store| store.leases().unwrap()[0].is_held()), [false, true]);
    second.next_id().unwrap();

    for (layout, shown) in [("default,epoch:1543766400000", "2018-12-02"), ("js-safe", "seq:7")] {
        let builder = Generator::builder(layout.parse().unwrap()).store(stores[0].clone());
        refused(builder, ErrorKind::LayoutMismatch, &["seq:12,epoch:2026-01-01", shown]);
    }
}

fn a_restart_with_the_clock_an_hour_behind_goes_on_above(place: Place) {
    let (behind, url) = (FakeClock::ahead_by(-3600), place.url());
    let mut all = Generating::start(&url, "--node 0 --term 3s", None).kill_after(300_000);
    if place.kind != Kind::Directory {
        // A server cannot know that the holder is dead: another node at once, this one after its term.
        assert_unique(
            [all.clone(), Generating::start(&url, "--nodes 1-9", Some(&behind)).kill_after(1000)]
                .concat(),
        );
        eventually("the lease to run out", || {
            (!place.store().leases().unwrap()[0].is_held()).then_some(())
        });
        // etcd tells a host that is behind its time in whole seconds only.
        sleep(SECOND);
    }
    let generate = |count| {
        let out = servers::run(
            behind.apply(&mut nivis(&format!("generate --store {url} --node 0 -n {count}"))),
        );
        out.lines().map(|line| line.parse().unwrap()).collect::<Vec<Id>>()
    };
    // Also after a claim that made no ID.
    all.extend([10_000, 0, 10_000].into_iter().flat_map(generate));
    assert_increasing(&all);
}

fn crash_loops_and_bursts_do_not_run_far_ahead(place: Place) {
    // They must leave the bursts' node free.
    let crashed: Vec<_> = (0..50)
        .flat_map(|_| Generating::start(&place.url(), "--nodes 0-999", None).kill_after(20_000))
        .collect();
    assert!(lead_of(*crashed.iter().max().unwrap()) < 30.0);
    assert_unique(crashed);

    let (mut burst, mut last) = (vec![Id::MIN; 600_000], Id::MIN);
    for _ in 0..50 {
        let ids = leasing(place.store()).node(1000).build().unwrap();
        ids.fill(&mut burst).unwrap();
        ids.close().unwrap();
        assert!(burst[0] > last);
        last = burst[burst.len() - 1];
        assert!(lead_of(last) < 2.0);
    }
}

fn a_counting_clock_goes_through_renewals_and_an_expiry(mut place: Place) {
    let ids = leasing(place.store().term(2 * SECOND)).clock(Clock::counting()).build().unwrap();
    let ceiling = |place: &Place| place.store().leases().unwrap()[0].ceiling();
    let (first_id, first_ceiling) = (ids.next_id().unwrap(), ceiling(&place));
    eventually("renewals", || (ceiling(&place) > first_ceiling + SECOND).then_some(()));
    // Renewals go by real time, and leave the timestamp where it was.
    assert_eq!(ids.next_id().unwrap().as_u64(), first_id.as_u64() + 1);

    place.crash();
    eventually("the lease to run out", || {
        (ids.status().lease_remaining() == Some(Duration::ZERO)).then_some(())
    });
    // The ticks that it saved are still its own.
    let mut batch = vec![Id::MIN; 4096];
    let mut last = first_id;
    let error = loop {
        match ids.fill(&mut batch) {
            Ok(()) => last = batch[4095],
            Err(error) => break error,
        }
    };
    assert_eq!(error.kind(), ErrorKind::LeaseExpired);
    let reached = Layout::DEFAULT.decode(last).unwrap().time();
    assert!(reached > first_ceiling && !ids.status().is_ready());
    place.restart();
    assert!(eventually("recovery", || ids.next_id().ok()) > last);
}

fn pools_and_several_nodes(place: Place) {
    let builder = || leasing(place.store());
    // The wide blocks first, since single nodes may lie anywhere.
    let builders = [
        builder().nodes(16..512).node_count(256),
        builder().nodes(1..32).node_count(16),
        builder().nodes(90..112).node_count(16),
        builder().datacenter(3),
        builder().datacenter(3),
        builder().worker(1).clock(Clock::cached()),
        builder().worker(1),
        builder().nodes(512..).node_count(16),
    ];
    let all = builders.map(|builder| builder.build().unwrap());
    let [wide, low, high, a, b, c, d, any] = all.each_ref().map(|ids| ids.status().node());
    assert_eq!([wide, low, high, any % 16], [256, 16, 96, 0]);
    assert!(a != b && [a, b].iter().all(|node| (112..128).contains(node)));
    assert!(c != d && c % 32 == 1 && d % 32 == 1 && ![c, d].contains(&97));
    refused(builder().node(31), ErrorKind::PoolFull, &["node 31"]);
    refused(builder().nodes(96..128).node_count(16), ErrorKind::PoolFull, &["multiple of 16"]);
    let mut batch = vec![Id::MIN; 200_000];
    all[1].fill(&mut batch).unwrap();
    assert_eq!(batch.into_iter().map(node_of).collect::<BTreeSet<_>>(), (16..32).collect());
    drop(all);
    // On a slow machine, the release of 256 nodes goes on after the drop.
    eventually("the release", || {
        place.store().leases().unwrap().iter().all(|lease| !lease.is_held()).then_some(())
    });
}

fn a_reserved_node_is_not_leased_until_it_is_given_back(place: Place) {
    let (store, layout) = (place.store(), Layout::DEFAULT);
    let time_of = |id| layout.decode(id).unwrap().time();
    assert_eq!(store.reserve(layout, 0..=1, "java").unwrap().safe_from(), SystemTime::UNIX_EPOCH);
    let ids = leasing(store.clone()).nodes(0..3).build().unwrap();
    let last = ids.next_id().unwrap();
    let held = store.reserve(layout, 2..=3, "db").unwrap_err();
    assert!(node_of(last) == 2 && held.kind() == ErrorKind::NodeInUse, "{held}");
    assert_eq!(held.to_string().contains("whose lease ends at 20"), place.server.is_some());
    ids.close().unwrap();

    let safe_from = store.reserve(layout, 2..=2, "db").unwrap().safe_from();
    assert!(time_of(last) < safe_from && safe_from < time_of(last) + SECOND);
    assert_eq!(store.reserve(layout, 2..=2, "db").unwrap().safe_from(), safe_from);
    assert_eq!(store.reserve(layout, 2..=2, "other").unwrap_err().kind(), ErrorKind::NodeInUse);
    let leases = store.leases().unwrap();
    let listed: Vec<_> =
        leases.iter().map(|lease| (lease.holder(), lease.reserved_from())).collect();
    let java = ("java", Some(SystemTime::UNIX_EPOCH));
    assert_eq!(listed, [java, java, ("db", Some(safe_from))]);
    let full = refused(leasing(store.clone()).nodes(0..3), ErrorKind::PoolFull, &["reservations"]);
    assert_eq!(full.retry_after(), None);

    // Its user's clock may have been ahead.
    let used_until = SystemTime::now() + 59 * SECOND;
    assert_eq!(store.unreserve(layout, 2..=9).unwrap(), 1);
    assert_eq!(leasing(store.clone()).nodes(0..4).build().unwrap().status().node(), 3);
    assert!(time_of(leasing(store).node(2).build().unwrap().next_id().unwrap()) > used_until);
}

fn format_1_opens_and_anything_else_is_an_error(place: Place) {
    let sample = |key: &str| {
        let file = std::fs::read_to_string(format!(
            "{}/../samples/directory-1/{key}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        (key.to_owned(), file.lines().next().unwrap().to_owned())
    };
    place.put(&["layout", "node-0", "node-1"].map(sample));
    let leases = place.store().leases().unwrap();
    assert_eq!(
        leases.iter().map(|lease| lease.holder()).collect::<Vec<_>>(),
        ["web-0:41", "web-1:42"]
    );
    let id = leasing(place.store()).node(0).build().unwrap().next_id().unwrap();
    assert!(Layout::DEFAULT.decode(id).unwrap().unix_millis() >= 1_800_000_001_000);

    place.put(&[
        ("node-2".into(), "format=2 unknown".into()),
        ("node-3".into(), "format=1 ceiling=soon".into()),
    ]);
    refused(leasing(place.store()).node(2), ErrorKind::StoreUnreadable, &["node-2", "upgrade"]);
    refused(leasing(place.store()).node(3), ErrorKind::StoreUnreadable, &["node-3", "damaged"]);
}

fn it_works_inside_a_tokio_runtime(place: Place) {
    for mut runtime in
        [tokio::runtime::Builder::new_current_thread(), tokio::runtime::Builder::new_multi_thread()]
    {
        runtime.build().unwrap().block_on(async {
            let [closed, dropped] = [(); 2].map(|()| leasing(place.store()).build().unwrap());
            assert_ne!(closed.next_id_async().await.unwrap(), dropped.next_id().unwrap());
            closed.close().unwrap();
            drop(dropped);
            assert!(place.store().leases().unwrap().iter().all(|lease| !lease.is_held()));
        });
    }
}
