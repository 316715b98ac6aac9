//! How much more is asked of an engine than its nodes hold. The lease thread grows it by that.
//!
//! It is all `Relaxed`: a wrong count only makes growth sooner or later.

use super::Engine;
use crate::lockfree::sync::{AtomicU64, Ordering};
use crate::time::{Micros, Tick};

/// Full ticks for this long between two looks are more than a burst, which the lead covers. It is
/// a small part of the default lead, so the rest covers the claims.
const LASTING: Micros = Micros::millis(32);

/// What has happened since the last look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// Whether it has kept filling its ticks.
    pub(crate) is_lasting: bool,
    /// The most blocks of nodes that one tick has used.
    pub(crate) most_blocks: u64,
}

#[derive(Debug, Default)]
pub(super) struct FullTicks {
    /// The tick after the latest one that was counted.
    wanted: AtomicU64,
    count: AtomicU64,
}

impl Engine {
    /// A call needs the tick `wanted`, since the one before it is full on every node.
    pub(super) fn count_full_tick(&self, wanted: Tick) {
        let FullTicks { wanted: latest, count } = &self.full_ticks;
        if latest.fetch_max(wanted.0, Ordering::Relaxed) < wanted.0
            && count.fetch_add(1, Ordering::Relaxed) + 1 == self.lasting_ticks()
        {
            self.wake_lease_thread();
        }
    }

    pub(crate) fn has_lasting_demand(&self) -> bool {
        self.full_ticks.count.load(Ordering::Relaxed) >= self.lasting_ticks()
    }

    pub(crate) fn take_demand(&self) -> Demand {
        let is_lasting = self.full_ticks.count.swap(0, Ordering::Relaxed) >= self.lasting_ticks();
        Demand { is_lasting, most_blocks: self.word.take_most_nodes_used().max(1) }
    }

    fn lasting_ticks(&self) -> u64 {
        LASTING.0.unsigned_abs().div_ceil(self.layout.tick.0.unsigned_abs())
    }
}
