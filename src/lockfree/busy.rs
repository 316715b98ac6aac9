//! Whether the word's tick is *busy:* whether the tick has so many IDs that runs are worth their upkeep. In
//! other ticks, shards and local handles take each ID straight from the word, and so cost what the default
//! mode costs.
//!
//! A busy tick stays busy. So a thread that has marked a tick as busy will always look at its own run
//! before it takes an ID from the word again. A thread sees its own writes, so `Relaxed` is enough.

use super::rule::Masks;
use super::sync::{AtomicU64, Ordering};

/// One ID in this many is a *sample,* and the second sample of a tick makes the tick busy. That happens
/// from about 100,000 calls a second. So many calls keep the code of a refill in the cache.
pub(crate) const SAMPLE_EVERY: u64 = 64;

/// If the latest sampled tick is busy, this is one more than the greatest ID of that tick. Otherwise this
/// is the latest sample. In both cases, the word is below this value only in a busy tick.
#[derive(Debug, Default)]
pub(super) struct Busy(AtomicU64);

impl Busy {
    #[inline(always)]
    pub(super) fn covers(&self, word: u64) -> bool {
        word < self.0.load(Ordering::Relaxed)
    }

    pub(super) fn sample(&self, masks: &Masks, id: u64) {
        if self.covers(id) {
            return;
        }
        // The mark of a busy tick is also the lowest ID of the next tick, so subtract one.
        let before = self.0.fetch_max(id, Ordering::Relaxed).saturating_sub(1);
        if masks.tick_of(before) == masks.tick_of(id) {
            self.mark(masks, id);
        }
    }

    /// Makes the tick of `id` busy.
    pub(super) fn mark(&self, masks: &Masks, id: u64) {
        let end = masks.end_of_tick(id);
        if !self.covers(end) {
            self.0.fetch_max(end + 1, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
impl Busy {
    pub(super) fn value(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
