//! A store of the user's own, and the check of one.

use nivis::check_store;

use crate::in_memory::{Flaw, InMemory};
use crate::*;

#[test]
fn the_check_passes_a_sound_store_and_names_each_flaw() {
    check_store(&InMemory::default()).unwrap();
    for (flaw, words) in [
        (Flaw::NotAtomic, "not atomic"),
        (Flaw::IgnoresCase, "\"TEXT\""),
        (Flaw::IgnoresTrailingSpaces, "\"text \""),
        (Flaw::ShortTexts, "1,024 bytes"),
        (Flaw::AnHourBehind, "clock"),
    ] {
        assert_fails(check_store(&InMemory::with(flaw)), ErrorKind::InvalidOption, &[words]);
    }
    assert_fails(check_store(&InMemory::with(Flaw::Down)), ErrorKind::StoreUnavailable, &["down"]);
}

#[test]
fn generators_lease_from_it_even_if_it_loses_replies() {
    for store in [Flaw::None, Flaw::LosesReplies].map(InMemory::with) {
        let all = [(); 5].map(|()| store.leasing().nodes(..5).build().unwrap());
        let nodes = all.each_ref().map(|ids| ids.status().node());
        assert_eq!(std::collections::BTreeSet::from(nodes), (0..5).collect());
        let last = all[2].next_id().unwrap();
        all[2].close().unwrap();
        let next = store.leasing().nodes(..5).build().unwrap();
        assert!(next.status().node() == nodes[2] && next.next_id().unwrap() > last);
    }
}

#[test]
fn its_errors_its_panics_and_its_clock_reach_the_caller() {
    let build = |flaw| InMemory::with(flaw).leasing().build();
    assert_fails(
        build(Flaw::Down),
        ErrorKind::StoreUnavailable,
        &["custom store", "the line is down"],
    );
    assert_fails(build(Flaw::Panics), ErrorKind::StoreUnavailable, &["panicked", "out of order"]);
    assert_fails(build(Flaw::AnHourBehind), ErrorKind::ClockAhead, &[]);
}

#[test]
fn its_nodes_can_be_reserved() {
    let store = InMemory::default();
    store.store().reserve(Layout::DEFAULT, 0..=1022, "all-but-one").unwrap();
    let ids = store.leasing().build().unwrap();
    assert_eq!(ids.status().node(), 1023);
    assert_fails(
        store.store().reserve(Layout::DEFAULT, 1023..=1023, "last"),
        ErrorKind::NodeInUse,
        &["is held by"],
    );
    store.set(Flaw::RefusesEverySwap);
    assert_fails(
        store.store().unreserve(Layout::DEFAULT, 0..=0),
        ErrorKind::StoreUnavailable,
        &["refused"],
    );
}

/// A failover to a replica that lacks the latest claim. In a pool of two, node 1 is the main lane.
#[test]
fn its_identity_keeps_a_newcomer_off_a_forgotten_holders_node() {
    for (identity, node) in [(None, 1), (Some("the replica"), 0)] {
        let store = InMemory::default();
        *store.identity.lock().unwrap() = identity.map(|_| "the primary".into());
        store.leasing().nodes(..2).build().unwrap().close().unwrap();
        // The first use of the namespace was long ago.
        let mut records = store.records.lock().unwrap();
        let change = records.get_mut(&("own".into(), "change".into())).unwrap();
        *change = format!("format=1 at=1 until=2 {}", &change[change.find("term=").unwrap()..]);
        let replica = records.clone();
        drop(records);
        let forgotten = store.leasing().nodes(..2).build().unwrap();
        assert_eq!(forgotten.status().node(), 1);

        *store.records.lock().unwrap() = replica;
        *store.identity.lock().unwrap() = identity.map(Into::into);
        assert_eq!(store.leasing().nodes(..2).build().unwrap().status().node(), node);
    }
}
