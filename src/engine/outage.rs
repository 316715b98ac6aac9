//! Whether a call that has no lease should wait for one.
//!
//! **Calls wait once for each outage.** If each call waited, the waiting calls would take all of a
//! service's threads, and it would stop answering requests that need no ID.
//!
//! The state is in atomics, since a call may be in a signal handler. They are all `Relaxed`: a stale value
//! only makes a call wait, or fail, a moment longer.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use super::Engine;
use crate::time::Micros;

/// If the lease's thread sleeps this much longer than it meant to, the process was frozen.
const LEAST_OVERSLEEP: Micros = Micros::secs(1);

#[derive(Debug)]
pub(super) struct Outage {
    has_given_up: AtomicBool,
    /// The wall clock's time by which the lease's thread should be awake again.
    pub(super) nap_ends: AtomicI64,
    /// From this steady time on, the store counts as failing. After a failed contact it is `Micros::MIN`.
    pub(super) answer_due: AtomicI64,
}

impl Default for Outage {
    fn default() -> Self {
        let [nap_ends, answer_due] = [Micros::MAX.0; 2].map(AtomicI64::new);
        Self { has_given_up: AtomicBool::new(false), nap_ends, answer_due }
    }
}

impl Engine {
    /// A call has waited for a lease in vain.
    pub(crate) fn give_up_waiting(&self) {
        self.outage.has_given_up.store(true, Relaxed);
    }

    /// Whether a call without a lease should fail at once.
    pub(crate) fn has_given_up_waiting(&self) -> bool {
        self.forget_what_came_before_a_freeze();
        self.outage.has_given_up.load(Relaxed)
    }

    /// Whether the store answered the latest contact, and is not late with the present one.
    pub(crate) fn is_store_answering(&self) -> bool {
        self.source.steady().0 < self.outage.answer_due.load(Relaxed)
    }

    /// Ends the outage if the process was frozen, since the store may have come back meanwhile. A
    /// serverless instance runs only during its requests. If each request failed at once, the instance
    /// would never run for long enough to reach the store.
    pub(super) fn forget_what_came_before_a_freeze(&self) {
        let now = self.source.wall();
        let overslept = |ends| (now > Micros(ends) + LEAST_OVERSLEEP).then_some(Micros::MAX.0);
        if self.outage.nap_ends.fetch_update(Relaxed, Relaxed, overslept).is_ok() {
            self.end_the_outage();
        }
    }

    /// A grant calls this before the new lease is visible. A call that finds the new lease over then waits
    /// again.
    pub(super) fn end_the_outage(&self) {
        self.outage.has_given_up.store(false, Relaxed);
    }
}
