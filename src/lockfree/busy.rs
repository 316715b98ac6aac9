//! Whether the word's tick has so many IDs that runs are worth their upkeep. Until then, shards and
//! handles take each ID straight from the word, so they cost what the default does.
//!
//! A tick that is busy stays so. A thread that has marked it therefore knows that it will look at
//! its own run before it goes to the word again. That needs only `Relaxed`.

use super::rule::Masks;
use super::sync::{AtomicU64, Ordering};

/// One ID in this many is a sample, and the second sample of a tick makes it busy. That is from
/// about 100,000 calls a second, which keep the code of a refill in the cache.
pub(crate) const SAMPLE_EVERY: u64 = 64;

/// The latest sample, which the word is not below; or a value just above all of a busy tick.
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
        // Less one, since the value above a busy tick is the lowest of the next.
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
