//! Whether a call that has no lease should wait for one.
//!
//! **Calls wait once for each outage.** If each call waited, the waiting calls would take all of a
//! service's threads, and it would stop answering requests that need no ID.
//!
//! It is all `Relaxed`: a stale value only makes a call wait, or fail, a moment longer.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Engine;
use crate::time::Now;

#[derive(Debug, Default)]
pub(super) struct Outage {
    has_given_up: AtomicBool,
}

impl Engine {
    /// A call has waited for a lease in vain.
    pub(crate) fn give_up_waiting(&self) {
        self.outage.has_given_up.store(true, Relaxed);
    }

    /// Whether a call without a lease should fail at once.
    pub(crate) fn has_given_up_waiting(&self) -> bool {
        self.outage.has_given_up.load(Relaxed)
    }

    /// Once there is a lease again, calls wait in the next outage.
    pub(crate) fn notice_the_end_of_an_outage(&self, now: Now) {
        if self.can_go_on(now) {
            self.outage.has_given_up.store(false, Relaxed);
        }
    }
}
