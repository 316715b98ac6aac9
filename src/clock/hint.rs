//! The hint: one atomic that tells a call the cheapest way to learn the current tick.
//!
//! The orderings protect this: **a call that sees a hint also sees the tick that the hint was set for.**
//! The hint is set with `Release` after the word has entered the tick, and read with `Acquire`.

use crate::lockfree::sync::{AtomicU64, Ordering};
use crate::time::{Micros, Tick};

/// The top three bits of the atomic say which variant it holds, and the rest are the variant's number.
const NUMBER_BITS: u32 = 61;
const ANNOUNCED: u64 = 0;
const NOTHING: u64 = 1 << NUMBER_BITS;
const STEADY: u64 = 2 << NUMBER_BITS;
const HEAVY: u64 = 3 << NUMBER_BITS;
const QUIET: u64 = 4 << NUMBER_BITS;

/// How the next call learns the current tick.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Hint {
    /// Calls are rare, so each call reads the wall clock. Ticks are milliseconds since this epoch. The
    /// epoch is here to spare the call a second cache line.
    Quiet { epoch: Micros },
    /// The word's tick is current until the cycle counter reaches this deadline.
    Steady { deadline: Reading },
    /// The word's tick is current for as long as the lease thread's pulse shows this beat.
    Heavy { beat: Reading },
    /// A thread puts the current tick into an [`Announcement`].
    Announced,
    /// There is no shortcut, so the call must read both clocks.
    Nothing,
}

/// A reading of the cycle counter or of the pulse. Only its low 61 bits count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading(pub(crate) u64);

impl Reading {
    /// How far `self` is after `earlier`. The result is huge if `self` is the earlier of the two.
    #[inline(always)]
    pub(crate) fn since(self, earlier: Self) -> u64 {
        self.0.wrapping_sub(earlier.0) % (1 << NUMBER_BITS)
    }
}

#[derive(Debug)]
pub(crate) struct AtomicHint(AtomicU64);

impl AtomicHint {
    pub(crate) fn new(hint: Hint) -> Self {
        Self(AtomicU64::new(encode(hint)))
    }

    pub(crate) fn set(&self, hint: Hint) {
        // See the top of the file.
        self.0.store(encode(hint), Ordering::Release);
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Hint {
        // See the top of the file.
        let bits = self.0.load(Ordering::Acquire);
        if bits == ANNOUNCED {
            return Hint::Announced;
        }
        match bits {
            QUIET.. => Hint::Quiet { epoch: Micros((bits - QUIET).cast_signed()) },
            HEAVY.. => Hint::Heavy { beat: Reading(bits) },
            STEADY.. => Hint::Steady { deadline: Reading(bits) },
            _ => Hint::Nothing,
        }
    }
}

fn encode(hint: Hint) -> u64 {
    let (variant, number) = match hint {
        Hint::Quiet { epoch } => (QUIET, epoch.0.cast_unsigned()),
        Hint::Steady { deadline } => (STEADY, deadline.0),
        Hint::Heavy { beat } => (HEAVY, beat.0),
        Hint::Announced => (ANNOUNCED, 0),
        Hint::Nothing => (NOTHING, 0),
    };
    variant | (number % (1 << NUMBER_BITS))
}

/// The tick that the clock's thread has announced. The thread writes it each tick, so it is kept off
/// the word's cache line, which a caller would otherwise have to fetch twice: to read, and then to write.
///
/// It is `Relaxed`: the tick stands alone, and the word checks the tick against the ceiling.
#[derive(Debug)]
pub(crate) struct Announcement(AtomicU64);

impl Announcement {
    pub(crate) fn new() -> Self {
        Self(AtomicU64::new(Tick::MAX.0))
    }

    /// With `None`, each call must read the clocks itself.
    pub(crate) fn set(&self, tick: Option<Tick>) {
        self.0.store(tick.unwrap_or(Tick::MAX).0, Ordering::Relaxed);
    }

    /// [`Tick::MAX`] if no tick is announced. The word refuses that tick, so a call needs no test of its own.
    #[inline(always)]
    pub(crate) fn get(&self) -> Tick {
        Tick(self.0.load(Ordering::Relaxed))
    }
}
