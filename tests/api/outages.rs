//! How long calls wait when the lease has run out.

use std::time::Instant;

use crate::in_memory::{Flaw, InMemory};
use crate::*;

const WAIT: Duration = Duration::from_millis(300);

/// Makes the store fail, and lets the lease run out.
fn begin_an_outage(store: &InMemory, flaw: Flaw, dial: &Dial) {
    store.set(flaw);
    dial.advance(HOUR);
}

/// Checks that a call waits, and that a thousand more do not. If they did, they would take five minutes.
#[track_caller]
fn assert_calls_wait_once(mut call: impl FnMut() -> Result<Id, Error>) {
    let began = Instant::now();
    assert_fails(call(), ErrorKind::LeaseExpired, &["run out"]);
    assert!(began.elapsed() >= WAIT);
    for _ in 0..1000 {
        assert_fails(call(), ErrorKind::LeaseExpired, &["run out"]);
        assert!(began.elapsed() < 30 * SECOND);
    }
}

#[test]
fn calls_wait_once_in_each_outage() {
    for (mode, flaw) in MODES.into_iter().zip([Flaw::Down, Flaw::Hangs, Flaw::ReadOnly]) {
        let store = InMemory::default();
        let (ids, dial) = on_manual_clock(mode.configure(store.leasing()).max_wait(WAIT));
        for _ in 0..2 {
            begin_an_outage(&store, flaw, &dial);
            assert_calls_wait_once(mode.drawer(&ids));
            store.set(Flaw::None);
            eventually(|| ids.status().is_ready() && ids.status().store_error().is_none());
            mode.drawer(&ids)().unwrap();
        }
    }
}

/// Turning the dial is a freeze, as the lease's thread sees it.
#[test]
fn after_a_freeze_calls_wait_for_the_store_again() {
    let store = InMemory::default();
    let (ids, dial) = on_manual_clock(store.leasing().max_wait(WAIT));
    for _ in 0..2 {
        begin_an_outage(&store, Flaw::Down, &dial);
        assert_calls_wait_once(|| ids.next_id());
        // Its tries are then far apart, so that it is nearly always asleep.
        eventually(|| ids.status().failed_renewals() > 5);
        std::thread::sleep(20 * MS);
    }
}

#[cfg(feature = "tokio")]
#[test]
fn tasks_wait_once_too() {
    let (store, runtime) = (InMemory::default(), tokio::runtime::Runtime::new().unwrap());
    let (ids, dial) = on_manual_clock(store.leasing().max_wait(WAIT));
    begin_an_outage(&store, Flaw::Down, &dial);
    assert_calls_wait_once(|| runtime.block_on(ids.next_id_async()));
}

/// A task that is not polled is as good as frozen.
#[cfg(feature = "tokio")]
#[tokio::test]
async fn frozen_time_is_not_waiting_but_a_task_that_is_always_late_gives_up() {
    use std::task::{Context, Waker};
    let store = InMemory::default();
    let (ids, dial) = on_manual_clock(store.leasing().max_wait(WAIT));
    begin_an_outage(&store, Flaw::Down, &dial);
    let mut call = std::pin::pin!(ids.next_id_async());
    let mut polls = 0;
    while call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        polls += 1;
        assert!(polls < 10);
        tokio::time::sleep(WAIT).await;
    }
    assert!(polls > 1);
}
