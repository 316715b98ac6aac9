//! Which node a server gives, and what happens when it loses records.

use std::collections::BTreeSet;

use crate::in_memory::InMemory;
use crate::*;

fn node(ids: &Generator) -> u64 {
    ids.status().node()
}

#[test]
fn holders_move_to_the_main_lane_without_a_pause_and_a_loss_then_costs_no_id() {
    let store = InMemory::default();
    let holder = |now| {
        let (clock, dial) = Clock::manual(now);
        (store.leasing().nodes(..8).clock(clock).build().unwrap(), dial)
    };
    let old = [(); 4].map(|()| holder(start()));
    let nodes =
        |all: &[(Generator, Dial)]| all.iter().map(|it| node(&it.0)).collect::<BTreeSet<_>>();
    assert_eq!(nodes(&old), (0..4).collect());
    for (ids, dial) in &old {
        let mut last = Id::MIN;
        for minute in 1..=8 {
            dial.advance(60 * SECOND);
            eventually(|| {
                let id = ids.try_next_id().unwrap();
                assert!(id > std::mem::replace(&mut last, id));
                dial.advance(MS);
                ids.status().lease_remaining() > Some(250 * SECOND)
                    && (minute < 6 || node(ids) >= 4)
            });
        }
    }
    assert_eq!(nodes(&old), (4..8).collect());
    eventually(|| {
        store
            .store()
            .leases()
            .unwrap()
            .iter()
            .filter(|it| it.ceiling() > start() + 600 * SECOND)
            .count()
            == 4
    });

    store.records.lock().unwrap().clear();
    assert_eq!(nodes(&[(); 4].map(|()| holder(start() + 480 * SECOND))), (0..4).collect());
}

#[test]
fn a_server_gives_nodes_at_random_and_keeps_the_bottom_and_the_top_of_the_pool() {
    let store = InMemory::default();
    let node_at = |time| node(&store.leasing().clock(Clock::manual(time).0).build().unwrap());
    node_at(start());
    let nodes: BTreeSet<_> = (0..100).map(|_| node_at(start() + HOUR)).collect();
    assert!(nodes.len() > 60 && nodes.iter().all(|node| (32..960).contains(node)), "{nodes:?}");
}

#[test]
fn a_holder_says_that_its_record_was_gone_and_writes_it_again() {
    let store = InMemory::default();
    let ids =
        Generator::builder(Layout::DEFAULT).store(store.store().term(5 * SECOND)).build().unwrap();
    store.records.lock().unwrap().clear();
    eventually(|| {
        ids.status().store_error().is_some_and(|e| e.to_string().contains("had lost the record"))
    });
    let status = ids.status();
    assert!(status.is_ready() && store.store().leases().unwrap()[0].is_held());
    assert_eq!((status.claims(), status.lost_leases(), status.lost_records()), (1, 0, 1));
    eventually(|| ids.status().store_error().is_none());
}
