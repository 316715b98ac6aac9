//! How a call knows the current tick without asking the operating system.
//!
//! Either a thread announces each tick, or there is a deadline on the processor's cycle counter,
//! before which the word's own tick is the current one. The counter never says what time it is, so
//! a bad one can make a timestamp stale, and nothing worse. While calls are so rare that most open a
//! tick, there is no deadline, and they read only the wall clock.
//!
//! The orderings protect this: **who is before the deadline sees the tick that it was set for.**
//! It is set with `Release` after the word has entered the tick, and read with `Acquire`.

use super::counter::{Count, Counter};
use super::sync::{AtomicU64, Ordering, cold_path};
use crate::time::{LEAST_JUMP, LONGEST_UNCHECKED_GAP, Micros, Tick};

/// Marks a hint that is not a tick.
const DEADLINE: u64 = 1 << 63;
/// Both bits mark the hint while calls are rare. No counter gets as far as the lower one in decades;
/// one that starts there never agrees with its deadline, so each call reads the clocks.
const QUIET: u64 = 3 << 62;
/// The counter ignores jumps of the wall clock and suspends, so it is trusted for this long.
const LONGEST_DEADLINE: Micros = Micros::millis(1);

#[inline(always)]
fn as_deadline(count: u64) -> u64 {
    count & !QUIET | DEADLINE
}

/// What a call knows of the time.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Known {
    /// An ID of this tick, or of the word's if that is later, is on time.
    AtLeast(Tick),
    /// The deadline has passed, so the wall clock must be read.
    Overdue(Count),
    /// Calls are rare, so the wall clock must be read, and the counter would not help. Ticks are
    /// milliseconds from this epoch, which thus needs no further cache line.
    Quiet(Micros),
    Nothing,
}

/// An announced tick, or else the deadline: the count at which the word's tick may be over. It is
/// kept on the word's cache line, so that a call with an announced tick touches no other.
#[derive(Debug)]
pub(crate) struct TickHint(AtomicU64);

impl TickHint {
    /// With `None`, each call must read the clocks itself. Only for a clock without a counter.
    pub(crate) fn announce(&self, tick: Option<Tick>) {
        // Relaxed: the tick stands alone, and the word checks it against the ceiling.
        self.0.store(tick.map_or(DEADLINE, |tick| tick.0), Ordering::Relaxed);
    }

    /// Until the next deadline is set.
    pub(crate) fn set_quiet(&self, epoch: Micros) {
        // Relaxed: who sees it knows nothing of the time.
        self.0.store(QUIET | epoch.0.cast_unsigned(), Ordering::Relaxed);
    }
}

/// What turns a hint into knowledge of the time. Nothing writes to it.
#[derive(Debug)]
#[repr(C)] // What a call reads is on one cache line.
pub(crate) struct CurrentTick {
    counts_per_milli: u64,
    counts_per_tick: u64,
    /// By how many counts the wall clock and the counter may differ over a few ticks.
    tolerance: u64,
    counter: Counter,
}

impl CurrentTick {
    /// Nothing is known until a tick is announced.
    pub(crate) fn without_counter() -> Self {
        let [counts_per_milli, counts_per_tick, tolerance] = [0; 3];
        Self { counts_per_milli, counts_per_tick, tolerance, counter: Counter::Unused }
    }

    pub(crate) fn with_counter(counter: quanta::Clock, tick: Micros) -> Self {
        // About a second of counts: enough for nine digits of the rate.
        const SAMPLE: u64 = 1 << 30;
        let counts_per_milli = SAMPLE * 1_000_000 / counter.delta_as_nanos(0, SAMPLE).max(1);
        let counts = |span: Micros| counts_per_milli.saturating_mul(span.0.unsigned_abs()) / 1_000;
        Self {
            counts_per_milli,
            counts_per_tick: counts(tick),
            tolerance: counts(tick + LEAST_JUMP),
            counter: Counter::of(counter),
        }
    }

    /// A deadline that has just passed.
    pub(crate) fn first_hint(&self) -> TickHint {
        TickHint(AtomicU64::new(as_deadline(self.count().map_or(0, |count| count.0))))
    }

    #[inline(always)]
    pub(crate) fn get(&self, hint: &TickHint) -> Known {
        // See the top of the file.
        let hint = hint.0.load(Ordering::Acquire);
        if hint & DEADLINE == 0 {
            return Known::AtLeast(Tick(hint));
        }
        // The jump goes to this side, where it is small beside reading the counter.
        cold_path();
        if hint >= QUIET {
            return Known::Quiet(Micros((hint - QUIET).cast_signed()));
        }
        let Some(count) = self.count() else { return Known::Nothing };
        // One comparison finds both a counter that has passed the deadline and one that has
        // jumped back from it.
        if hint.wrapping_sub(count.0).wrapping_sub(DEADLINE + 1) < self.counts_per_milli {
            Known::AtLeast(Tick(0))
        } else {
            Known::Overdue(count)
        }
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> Option<Count> {
        self.counter.read()
    }

    /// Whether the counter agrees that about `ticks` have passed since the deadline was set. If
    /// not, one of the two clocks has jumped. It never agrees after a gap that could hide the restore
    /// of a snapshot, since the counter may go on across a restore just as the wall clock does.
    #[inline(always)]
    pub(crate) fn agrees(&self, deadline: &TickHint, count: Count, ticks: u64) -> bool {
        // Relaxed: a stale deadline only sends the call the long way.
        let counted = count.0.wrapping_sub(deadline.0.load(Ordering::Relaxed) & !DEADLINE);
        let expected = ticks.checked_mul(self.counts_per_tick);
        counted < self.counts_per_milli * LONGEST_UNCHECKED_GAP.as_millis().unsigned_abs()
            && expected.is_some_and(|expected| expected.abs_diff(counted) <= self.tolerance)
    }

    /// The word is in the current tick, of which `rest` was left when the wall clock was read.
    /// `count` is from before that, so a delay between the two shortens the deadline.
    #[inline(always)]
    pub(crate) fn set_deadline(&self, deadline: &TickHint, count: Count, rest: Micros) {
        let counts = self.counts_per_milli * rest.min(LONGEST_DEADLINE).0.unsigned_abs() / 1_000;
        // See the top of the file.
        deadline.0.store(as_deadline(count.0.wrapping_add(counts)), Ordering::Release);
    }
}
