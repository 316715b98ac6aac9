//! How much more is asked of an engine than its nodes hold. The lease thread grows the engine by that.
//!
//! The count is `Relaxed`: a wrong count only makes growth sooner or later.

use super::Engine;
use crate::lockfree::sync::Ordering;
use crate::time::Micros;

/// Full ticks for this long between two reviews are more than a burst, which the lead covers. It is
/// a small part of the default lead, so the rest of the lead covers the claims.
const SUSTAINED: Micros = Micros::millis(32);

impl Engine {
    /// Counts a tick that is full on every node.
    pub(super) fn count_a_full_tick(&self) {
        if self.full_ticks.fetch_add(1, Ordering::Relaxed) + 1 == self.sustained_ticks() {
            self.wake_lease_thread();
        }
    }

    pub(super) fn sustained_ticks(&self) -> u64 {
        SUSTAINED.0.unsigned_abs().div_ceil(self.layout.tick.0.unsigned_abs())
    }
}
