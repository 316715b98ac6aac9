//! The pulse: under a heavy load, the lease thread changes one atomic each millisecond, so that calls
//! need no clock. A call trusts the word's tick for as long as the pulse shows the same *beat*.
//!
//! **The thread beats only while that saves more processor time than it costs.** Waking a thread costs up to
//! 30 µs in a virtual machine, and a call saves about 4 ns. So the load is *heavy* from 8,192 IDs a millisecond.
//!
//! **A late thread makes at most 64 IDs in a row stale,** since each sample checks the tick by the cycle counter.
//! The thread stops the pulse before it does anything that may take long.
//!
//! The orderings protect this: **a call that sees a beat reads its clocks after that beat.** So a beat is
//! written with `Release`, and step 3 reads it with `Acquire`. The rest is `Relaxed`: a wrong count only
//! starts or stops the pulse a little later.

use super::Engine;
use crate::clock::Reading;
use crate::lockfree::sync::{AtomicI64, AtomicU64, Ordering};
use crate::lockfree::{IdSource, SAMPLE_EVERY};
use crate::time::Micros;
use Ordering::Relaxed;

/// A millisecond with this many samples is a heavy one.
const HEAVY_SAMPLES: u64 = 8192 / SAMPLE_EVERY;
/// The load is heavy from this score on. Each heavy millisecond adds one, up to twice this. Starting and
/// stopping the pulse costs three more wake-ups, which a short burst would not repay.
pub(super) const HEAVY_SCORE: u64 = 16;
/// Any other millisecond takes this much from the score. So the pulse outlasts a short pause of the callers.
const PENALTY: u64 = 4;

/// An odd beat while the thread beats, and an even one while it does not. No beat comes twice.
#[derive(Debug, Default)]
pub(super) struct Pulse(pub(super) AtomicU64);

impl Pulse {
    /// `None` while the thread does not beat.
    pub(super) fn beat(&self) -> Option<Reading> {
        // See the top of the file.
        Some(self.0.load(Ordering::Acquire)).filter(|beat| beat % 2 == 1).map(Reading)
    }
}

/// How many IDs the callers ask for.
#[derive(Debug, Default)]
pub(super) struct Load {
    /// The wall clock's millisecond that is being counted, and its samples so far.
    pub(super) milli: AtomicI64,
    samples: AtomicU64,
    /// For the milliseconds before that one; see [`HEAVY_SCORE`].
    pub(super) score: AtomicU64,
    /// The count of the cycle counter at which the word's tick may be over.
    deadline: AtomicU64,
}

impl Load {
    pub(super) fn deadline(&self) -> Reading {
        Reading(self.deadline.load(Relaxed))
    }

    pub(super) fn set_deadline(&self, deadline: Reading) {
        self.deadline.store(deadline.0, Relaxed);
    }

    /// The count stops once it is enough, so that many cores do not keep writing to it.
    pub(super) fn count_a_sample(&self) {
        let samples = self.samples.load(Relaxed);
        if samples < HEAVY_SAMPLES {
            self.samples.store(samples + 1, Relaxed);
        }
    }

    /// Starts a new count if the millisecond is over, and says whether the load is heavy.
    pub(super) fn is_heavy_at(&self, wall: Micros) -> bool {
        let (milli, counted) = (wall.as_millis(), self.milli.load(Relaxed));
        if milli != counted {
            let heavy = u64::from(self.samples.load(Relaxed) >= HEAVY_SAMPLES);
            let penalty = PENALTY.saturating_mul(milli.abs_diff(counted) - heavy);
            let score = (self.score.load(Relaxed) + heavy).min(2 * HEAVY_SCORE);
            self.score.store(score.saturating_sub(penalty), Relaxed);
            self.samples.store(0, Relaxed);
            self.milli.store(milli, Relaxed);
        }
        self.score.load(Relaxed) >= HEAVY_SCORE
    }
}

impl Engine {
    /// A batch may take a whole tick without meeting a sample, so a batch always checks the tick.
    #[inline(always)]
    pub(super) fn is_in_the_beat<S: IdSource>(&self, beat: Reading) -> bool {
        Reading(self.pulse.0.load(Relaxed)).since(beat) == 0
            && (!S::IS_A_BATCH || self.is_before(self.load.deadline()))
    }
}

#[cfg(all(test, nivis_loom))]
impl Engine {
    /// Loom could not follow the thousands of calls that make a load heavy.
    pub(crate) fn assume_a_heavy_load(&self) {
        self.load.score.store(HEAVY_SCORE, Relaxed);
        self.load.samples.store(HEAVY_SAMPLES, Relaxed);
    }
}
