//! What a generator says of itself: its state, its counts and its events.

use std::sync::{Arc, Mutex};

use nivis::{EventLevel, State};

use crate::in_memory::{Flaw, InMemory};
use crate::*;

#[test]
fn waits_and_clock_steps_are_counted_once_each() {
    let (ids, dial) = on_manual_clock(node_7().max_wait(15 * MS));
    drain(&ids);
    assert_eq!(ids.status().full_tick_waits(), 0);
    assert!(ids.next_id().is_err() && ids.local().next_id().is_err());
    for step in [start() - HOUR, start() - HOUR + 5 * MS, start()] {
        dial.set_wall(step);
        ids.status();
    }
    let status = ids.status();
    assert_eq!([status.full_tick_waits(), status.clock_steps(), status.claims()], [2, 2, 0]);
}

#[test]
fn the_state_says_whether_waiting_can_help() {
    let (store, (clock, dial)) = (InMemory::with(Flaw::Down), Clock::manual(start()));
    let ids = store.leasing().clock(clock).build_in_background().unwrap();
    eventually(|| ids.status().store_error().is_some());
    assert_eq!(ids.status().state(), State::Starting);
    for (flaw, state) in [(Flaw::WrongPassword, State::Failed), (Flaw::None, State::Ready)] {
        store.set(flaw);
        eventually(|| ids.status().state() == state);
    }
    store.set(Flaw::WrongPassword);
    dial.advance(HOUR);
    eventually(|| ids.status().store_error().is_some());
    assert_eq!(ids.status().state(), State::Stalled);
    store.set(Flaw::None);
    ids.close().unwrap();
    assert_eq!(ids.status().state(), State::Failed);
}

#[test]
fn a_listener_hears_each_event() {
    let (store, heard) = (InMemory::default(), Arc::new(Mutex::new(Vec::new())));
    let log = heard.clone();
    let builder = store.leasing().node(5).on_event(move |event| {
        log.lock().unwrap().push((event.name(), event.level(), event.fields()));
    });
    let (ids, dial) = on_manual_clock(builder);
    store.records.lock().unwrap().clear();
    dial.advance(100 * SECOND);
    eventually(|| ids.status().store_error().is_some_and(|it| it.kind() == ErrorKind::Warning));
    ids.close().unwrap();
    let heard = heard.lock().unwrap();
    let names: Vec<_> = heard.iter().map(|event| event.0).collect();
    assert_eq!(names, ["claimed", "record_lost", "renewed", "warning", "released"]);
    assert!(heard[1].1 == EventLevel::Warn && heard[1].2.contains(&("node", "5".into())));
}

#[test]
fn a_manual_clock_that_is_not_turned_fails_at_once_and_names_the_dial() {
    let (ids, dial) = on_manual_clock(node_7());
    let mut batch = [Id::MIN; 5000];
    let count = ids.try_fill(&mut batch).unwrap();
    assert!(count > 3000 && count <= 4096 && batch[count] == Id::MIN);
    assert_increasing(&batch[..count]);
    assert_fails(ids.try_fill(&mut batch), ErrorKind::TickFull, &["Dial"]);
    assert_fails(ids.next_id(), ErrorKind::TickFull, &["advance its Dial by 1ms"]);
    assert_eq!(ids.status().full_tick_waits(), 0);
    dial.advance(MS);
    assert_eq!(ids.try_fill(&mut batch[..9]).unwrap(), 9);
}
