//! How much more is asked of an engine than its nodes hold. The lease thread grows the engine by that.
//!
//! The count is `Relaxed`: a wrong count only makes growth sooner or later.

use super::Engine;
use crate::lockfree::MOST_NODES;
use crate::lockfree::sync::Ordering;
use crate::time::Micros;

/// Full ticks for this long between two reviews are more than a burst, which the lead covers. It is
/// a small part of the default lead, so the rest of the lead covers the claims.
const SUSTAINED: Micros = Micros::millis(32);

/// What has happened since the lease thread's last review.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// Whether the engine has kept filling its ticks.
    pub(crate) is_sustained: bool,
    /// The most blocks of nodes that one tick has used.
    pub(crate) most_blocks: u64,
}

impl Engine {
    /// Counts a tick that is full on every node.
    pub(super) fn count_a_full_tick(&self) {
        if self.full_ticks.fetch_add(1, Ordering::Relaxed) + 1 == self.sustained_ticks() {
            self.wake_lease_thread();
        }
    }

    /// Call this after each change of the added nodes.
    pub(super) fn note_the_growth(&self) {
        let is_fully_grown = self.word.added_nodes().count() >= MOST_NODES / 2;
        self.lead.is_fully_grown.store(is_fully_grown, Ordering::Relaxed);
    }

    pub(crate) fn has_sustained_demand(&self) -> bool {
        self.full_ticks.load(Ordering::Relaxed) >= self.sustained_ticks()
    }

    pub(crate) fn take_demand(&self) -> Demand {
        let is_sustained = self.full_ticks.swap(0, Ordering::Relaxed) >= self.sustained_ticks();
        Demand { is_sustained, most_blocks: self.word.take_most_nodes_used().max(1) }
    }

    fn sustained_ticks(&self) -> u64 {
        SUSTAINED.0.unsigned_abs().div_ceil(self.layout.tick.0.unsigned_abs())
    }
}
