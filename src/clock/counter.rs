//! The processor's cycle counter, as a cheap way to know that a tick is not over yet.
//!
//! The counter never says what time it is. So a bad counter can make a timestamp stale, and nothing worse.

use std::sync::OnceLock;

use super::hint::Reading;
use crate::lockfree::sync::cold_path;
use crate::sys::clock::{HAS_A_CYCLE_COUNTER, counter_instruction};
use crate::time::Micros;

/// The counter ignores jumps of the wall clock and suspends, so a deadline is at most this far away.
const LONGEST_DEADLINE: Micros = Micros::millis(1);

#[derive(Debug)]
pub(crate) struct CycleCounter {
    counts_per_milli: u64,
    /// `None` if one inlined instruction gives what quanta gives. quanta's function cannot be inlined,
    /// and the cache misses of calling it are a quarter of a call's time.
    quanta: Option<quanta::Clock>,
}

static OF_THE_PROCESS: OnceLock<CycleCounter> = OnceLock::new();

impl CycleCounter {
    /// The first call in a process spins for about a millisecond, and for 200 ms at most.
    pub(crate) fn calibrate() {
        if HAS_A_CYCLE_COUNTER {
            OF_THE_PROCESS.get_or_init(|| Self::new(quanta::Clock::new()));
        }
    }

    /// `None` until the counter is calibrated.
    #[inline(always)]
    pub(crate) fn of_the_process() -> Option<&'static Self> {
        OF_THE_PROCESS.get()
    }

    pub(crate) fn new(clock: quanta::Clock) -> Self {
        // About a second of counts: enough for nine digits of the rate.
        const SAMPLE: u64 = 1 << 30;
        let counts_per_milli = SAMPLE * 1_000_000 / clock.delta_as_nanos(0, SAMPLE).max(1);
        // quanta does not say what it has chosen to read, so compare.
        let is_the_instruction = match (counter_instruction(), clock.raw(), counter_instruction()) {
            (Some(before), raw, Some(after)) => (before..=after).contains(&raw),
            _ => false,
        };
        Self { counts_per_milli, quanta: (!is_the_instruction).then_some(clock) }
    }

    #[inline(always)]
    pub(crate) fn read(&self) -> Reading {
        let Some(clock) = &self.quanta else { return Reading(counter_instruction().unwrap_or(0)) };
        cold_path();
        Reading(clock.raw())
    }

    /// The deadline for a tick of which `rest` was left when the wall clock was read. `before` is a
    /// reading from before that, so a delay between the two only makes the deadline earlier.
    pub(crate) fn deadline(&self, before: Reading, rest: Micros) -> Reading {
        let counts = self.counts_per_milli * rest.min(LONGEST_DEADLINE).0.unsigned_abs() / 1_000;
        Reading(before.0.wrapping_add(counts).wrapping_sub(1))
    }

    /// False once the counter has passed the deadline, and also if the counter has jumped back.
    #[inline(always)]
    pub(crate) fn is_within(&self, deadline: Reading) -> bool {
        deadline.since(self.read()) < self.counts_per_milli
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn it_reads_what_quanta_reads() {
        let clock = quanta::Clock::new();
        let counter = CycleCounter::new(clock.clone());
        // Readings from two cores need not be in order, so a thread that is moved tries again.
        assert!((0..100).any(|_| {
            let (before, count, after) = (clock.raw(), counter.read(), clock.raw());
            (before..=after).contains(&count.0)
        }));
    }

    #[test]
    fn a_clock_that_reads_something_else_is_asked_each_time() {
        for start in [0, u64::MAX / 2] {
            let (clock, mock) = quanta::Clock::mock();
            mock.increment(start);
            let counter = CycleCounter::new(clock);
            mock.increment(5);
            assert_eq!(counter.read().0, start + 5);
        }
    }
}
