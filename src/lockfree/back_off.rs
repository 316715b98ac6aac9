//! Whether to pause after a lost race.
//!
//! A pause lets the winner keep the cache line for many IDs, which multiplies throughput. But a pause makes
//! the loser's call slow. So a loser pauses only when demand is higher than threads can serve by passing
//! the cache line back and forth. The atomics are `Relaxed`, since a wrong value only changes a pause.

use super::rule::Masks;
use super::sync::{AtomicU64, Ordering};
use crate::time::Micros;

/// Demand is high from this many IDs a millisecond, which is all that one node of the usual layout holds.
/// Threads that never pause can serve several times as many.
const HIGH_DEMAND_PER_MILLI: u64 = 4096;
/// About two microseconds, which is then the 99th percentile of a call. A longer pause gives no more IDs.
const SPINS: u32 = 80;

#[derive(Debug)]
pub(super) struct BackOff {
    /// The word at the first lost race of a tick.
    first_seen: AtomicU64,
    /// Demand counts as high in the ticks before this one.
    high_until: AtomicU64,
    /// How many IDs in one tick are high demand.
    high: u64,
}

impl BackOff {
    pub(super) fn new(tick: Micros) -> Self {
        let high = HIGH_DEMAND_PER_MILLI.saturating_mul(tick.0.unsigned_abs()) / 1_000;
        Self { first_seen: AtomicU64::new(0), high_until: AtomicU64::new(0), high }
    }

    pub(super) fn after_lost_race(&self, masks: &Masks, word: u64) {
        if self.is_demand_high(masks, word) {
            (0..SPINS).for_each(|_| std::hint::spin_loop());
        }
    }

    fn is_demand_high(&self, masks: &Masks, word: u64) -> bool {
        let (tick, first) = (masks.tick_of(word), self.first_seen.load(Ordering::Relaxed));
        // High demand also counts for the next tick, which would otherwise start slowly each time.
        let (until, through_next) = (self.high_until.load(Ordering::Relaxed), tick.0 + 2);
        if masks.tick_of(first) != tick {
            self.first_seen.store(word, Ordering::Relaxed);
        } else if until < through_next && masks.distance(first, word) > self.high {
            self.high_until.store(through_next, Ordering::Relaxed);
            return true;
        }
        tick.0 < until
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn demand_is_high_from_4096_ids_a_millisecond_until_a_whole_tick_has_had_fewer() {
        let masks = Masks::new(&"time:8,node:4,seq:16".parse().unwrap(), 1);
        let back_off = BackOff::new(Micros::millis(2));
        let words = [0x57_0100, 0x57_2100, 0x57_2101, 0x57_2102, 0x67_3000, 0x67_3001, 0x77_9000];
        let high = words.map(|word| back_off.is_demand_high(&masks, word));
        assert_eq!(high, [false, false, true, true, true, true, false]);
        let high = [0x77_b001, 0x87_0000, 0x87_2001, 0x97_0000];
        assert!(high.into_iter().all(|word| back_off.is_demand_high(&masks, word)));
    }
}
