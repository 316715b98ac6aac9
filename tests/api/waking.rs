//! A process that wakes to a later wall clock, while steady time stood still.

use crate::in_memory::{Flaw, InMemory};
use crate::*;

fn asleep_with(flaw: Flaw) -> (InMemory, Generator, Dial) {
    let store = InMemory::default();
    *store.clock.lock().unwrap() = Some(start());
    let (ids, dial) = on_manual_clock(store.leasing().max_wait(20 * MS));
    ids.next_id().unwrap();
    store.set(flaw);
    (store, ids, dial)
}

#[track_caller]
fn assert_stopped(ids: &Generator) {
    assert_fails(ids.try_next_id(), ErrorKind::LeaseExpired, &[]);
    eventually(|| ids.status().store_error().is_some());
    assert_fails(ids.local().next_id(), ErrorKind::LeaseExpired, &[]);
    let status = ids.status();
    assert_eq!((status.is_ready(), status.lease_remaining()), (false, Some(Duration::ZERO)));
}

fn first_id(ids: &Generator) -> Id {
    let mut id = None;
    eventually(|| {
        id = ids.try_next_id().ok();
        id.is_some()
    });
    id.unwrap()
}

#[test]
fn it_makes_no_id_until_the_store_has_confirmed_a_write() {
    for flaw in [Flaw::Down, Flaw::ReadOnly] {
        let (store, ids, dial) = asleep_with(flaw);
        *store.clock.lock().unwrap() = Some(start() + HOUR);
        dial.set_wall(start() + HOUR);
        assert_stopped(&ids);
        store.set(Flaw::None);
        assert_eq!(time_of(&ids, first_id(&ids)), start() + HOUR);
    }
}

#[test]
fn a_write_is_needed_also_if_the_store_agrees_only_that_the_lease_is_over() {
    let (store, ids, dial) = asleep_with(Flaw::ReadOnly);
    *store.clock.lock().unwrap() = Some(start() + HOUR);
    dial.set_wall(start() + 2 * HOUR);
    assert_stopped(&ids);
    store.set(Flaw::None);
    assert!(time_of(&ids, first_id(&ids)) <= start() + HOUR);
}

#[test]
fn a_jump_that_the_store_refutes_needs_no_write_and_hides_no_later_one() {
    let (store, ids, dial) = asleep_with(Flaw::ReadOnly);
    dial.set_wall(start() + HOUR);
    assert_eq!(time_of(&ids, first_id(&ids)), start());
    store.set(Flaw::Down);
    dial.advance(100 * SECOND);
    assert_eq!(next_time(&ids), start() + 100 * SECOND);
    dial.set_wall(start() + 2 * HOUR);
    assert_stopped(&ids);
}

#[test]
fn it_moves_if_its_node_was_taken_meanwhile() {
    let (store, ids, dial) = asleep_with(Flaw::None);
    let (node, later) = (ids.status().node(), start() + 24 * HOUR);
    *store.clock.lock().unwrap() = Some(later);
    let _other = store.leasing().node(node).clock(Clock::manual(later).0).build().unwrap();
    dial.set_wall(later);
    let first = Layout::DEFAULT.decode(first_id(&ids)).unwrap();
    assert!(first.node() != node && first.time() == later);
}

#[test]
fn within_its_term_too_it_waits_for_the_store_and_then_takes_a_new_node() {
    let (store, ids, dial) = asleep_with(Flaw::Down);
    let (node, later) = (ids.status().node(), start() + 5 * SECOND);
    *store.clock.lock().unwrap() = Some(later);
    dial.set_wall(later);
    assert_stopped(&ids);
    assert_fails(ids.next_id(), ErrorKind::LeaseExpired, &["jumped forward by 5.0 s"]);
    store.set(Flaw::None);
    let first = Layout::DEFAULT.decode(first_id(&ids)).unwrap();
    assert!(first.node() != node && first.time() == later);
}
