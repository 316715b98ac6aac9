//! A leased generator takes more nodes while it keeps filling its ticks.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use nivis::Store;

use crate::*;

/// A tick holds 16 IDs, so that a slow machine fills it too.
const NARROW: &str = "time:41,node:10,seq:4";

fn leasing(fields: &str, folder: &tempfile::TempDir) -> Builder {
    Generator::builder(layout(fields)).store(Store::dir(folder.path()).term(2 * SECOND))
}

/// Takes IDs without a pause until `is_enough` says so of the generator.
#[track_caller]
fn saturate(ids: &Generator, is_enough: impl Fn(&Generator) -> bool) -> Vec<Id> {
    let (began, mut made) = (Instant::now(), Vec::new());
    while !is_enough(ids) {
        assert!(began.elapsed() < 60 * SECOND, "{:?}", ids.status());
        made.extend((0..500).filter_map(|_| ids.next_id().ok()));
    }
    made
}

fn held(folder: &tempfile::TempDir) -> BTreeSet<u64> {
    let leases = Store::dir(folder.path()).leases().unwrap();
    leases.iter().filter(|lease| lease.is_held()).map(|lease| lease.node()).collect()
}

#[test]
fn it_grows_under_load_and_gives_the_nodes_back_afterwards() {
    let (folder, events) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let told = events.clone();
    let listener = move |event: &nivis::Event| {
        let node = event.fields().into_iter().find(|field| field.0 == "node");
        told.lock()
            .unwrap()
            .extend(node.map(|(_, node)| (event.name(), node.parse::<u64>().unwrap())));
    };
    // With the default term, since a slow disk cannot renew 32 nodes in a short one.
    let builder = Generator::builder(layout(NARROW)).store(Store::dir(folder.path()));
    let ids = builder.on_event(listener).build().unwrap();
    let own = ids.status().node();
    // In a container it leaves one of its 32 nodes free.
    let mut made = saturate(&ids, |ids| ids.status().node_count() >= 31);
    let mut batch = vec![Id::MIN; 5000];
    ids.fill(&mut batch).unwrap();
    made.extend(batch);
    let used: BTreeSet<_> =
        made.iter().map(|&id| ids.layout().decode(id).unwrap().node()).collect();
    assert!(used.len() >= 31 && held(&folder).is_subset(&used) && ids.status().node() == own);

    let began = Instant::now();
    while held(&folder).len() > 1 {
        assert!(began.elapsed() < 60 * SECOND, "{:?}", ids.status());
        made.push(ids.next_id().unwrap());
        std::thread::sleep(20 * MS);
    }
    assert_eq!((held(&folder), ids.status().node_count()), (BTreeSet::from([own]), 1));
    ids.close().unwrap();
    assert_increasing(&made);
    for name in ["claimed", "released"] {
        let events = events.lock().unwrap();
        let named = events.iter().filter(|event| event.0 == name).map(|event| event.1).collect();
        assert!(used.is_subset(&named), "{name}");
    }
}

#[test]
fn threads_of_every_mode_get_unique_ids_while_it_grows_and_closing_frees_every_node() {
    let folder = tempfile::tempdir().unwrap();
    let builder = leasing("time:41,node:10,seq:8", &folder);
    let mut all = Vec::new();
    for builder in [builder.clone(), builder.clone().sharded(), builder.clock(Clock::cached())] {
        let ids = builder.build().unwrap();
        let draw = || saturate(&ids, |ids| ids.status().node_count() >= 4);
        for made in
            std::thread::scope(|s| [(); 3].map(|()| s.spawn(draw)).map(|it| it.join().unwrap()))
        {
            assert!(made.is_sorted_by(|a, b| a < b));
            all.extend(made);
        }
        ids.close().unwrap();
        assert!(held(&folder).is_empty());
    }
    all.sort_unstable();
    assert_increasing(&all);
}

#[test]
fn a_fixed_node_a_layout_whose_ids_would_fall_and_a_quiet_service_never_grow() {
    let cases = [
        (NARROW, Some(7), 20_000),
        ("time:41,seq:4,node:10", None, 20_000),
        ("node:10,time:41,seq:4", None, 20_000),
        // A burst, which the lead covers.
        (NARROW, None, 300),
    ];
    for (fields, node, count) in cases {
        let folder = tempfile::tempdir().unwrap();
        let builder = leasing(fields, &folder);
        let ids = node.into_iter().fold(builder, Builder::node).build().unwrap();
        let mut made = vec![Id::MIN; count];
        ids.fill(&mut made).unwrap();
        std::thread::sleep(100 * MS);
        ids.close().unwrap();
        assert_increasing(&made);
        assert_eq!(Store::dir(folder.path()).leases().unwrap().len(), 1, "{fields}");
    }
}

#[test]
fn node_count_means_exactly_that_many() {
    for count in [1, 2] {
        let folder = tempfile::tempdir().unwrap();
        let ids = leasing(NARROW, &folder).node_count(count).build().unwrap();
        ids.fill(&mut vec![Id::MIN; 40_000]).unwrap();
        ids.close().unwrap();
        assert_eq!(Store::dir(folder.path()).leases().unwrap().len() as u64, count);
    }
}

#[test]
fn processes_that_start_get_every_node_of_a_small_pool() {
    let folder = tempfile::tempdir().unwrap();
    let builder = leasing(NARROW, &folder).nodes(0..8);
    let busy = builder.clone().build().unwrap();
    saturate(&busy, |ids| ids.status().node_count() > 2);
    std::thread::scope(|scope| {
        let starting = scope.spawn(|| [(); 7].map(|()| builder.clone().build().unwrap()));
        saturate(&busy, |_| starting.is_finished());
        let _started = starting.join().unwrap();
        assert_eq!((busy.status().node_count(), held(&folder).len()), (1, 8));
    });
}
