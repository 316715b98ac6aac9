//! The lock-free core. It reads no operating system clock, does no I/O and allocates nothing
//! after it is built. `loom-tests` compiles these same files on loom's atomics.
//!
//! | File | Has |
//! |---|---|
//! | `rule` | The pure function that says which IDs come next. |
//! | `word` | The `AtomicU64` that holds the last ID, and the lease's ceiling. Growth is in files beside it. |
//! | `cas` | The one CAS loop. |
//! | `back_off` | Whether to pause after a lost race. |
//! | `local_run`, `shard`, `shards` | Runs of IDs that an owner, a core or a thread holds. |
//! | `busy` | Whether a tick has enough calls for runs. |
//! | `latest` | The pointer to a process's generator. |
//! | `sync` | std's primitives, or loom's. |

mod back_off;
mod busy;
mod cas;
mod latest;
mod local_run;
mod rule;
mod shard;
mod shards;
pub(crate) mod sync;
mod word;

pub(crate) use busy::SAMPLE_EVERY;
pub(crate) use latest::Latest;
pub(crate) use local_run::LocalRun;
pub(crate) use rule::{Bounds, Masks, Refusal, Run};
#[cfg(nivis_loom)]
pub(crate) use shard::Shard;
pub(crate) use shards::Shards;
#[cfg(feature = "store")]
pub(crate) use word::MOST_NODES;
pub(crate) use word::Word;

use crate::time::Tick;

/// One way to get IDs out of the word: directly, or through a run that is held for the caller.
pub(crate) trait IdSource {
    type Ids: LastId;

    const IS_A_BATCH: bool = false;

    /// The part of [`Self::next`] that is worth inlining, when the clock is in the tick `now`.
    fn next_at_once(&mut self, word: &Word, now: Tick) -> Option<Self::Ids>;

    /// As `next_at_once`, for a clock that takes no samples. A source with runs then takes its own samples,
    /// to find out whether the tick is busy.
    #[inline(always)]
    fn next_without_samples(&mut self, word: &Word, now: Tick) -> Option<Self::Ids> {
        self.next_at_once(word, now)
    }

    /// IDs of a tick that `bounds` allows. After a refusal, the word and the source are unchanged.
    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<Self::Ids, Refusal>;

    /// As `next_at_once`, when `now` is past the word's tick. A new tick ends every run, so a source with
    /// runs need not look at its run. At low rates, that look would cost cache misses.
    #[inline(always)]
    fn open_at_once(&mut self, word: &Word, now: Tick) -> Option<Self::Ids> {
        word.open(now).map(Self::Ids::only)
    }
}

/// One ID, or a run of IDs.
pub(crate) trait LastId {
    fn only(id: u64) -> Self;

    fn last_id(&self) -> u64;
}

impl LastId for u64 {
    #[inline(always)]
    fn only(id: u64) -> Self {
        id
    }

    #[inline(always)]
    fn last_id(&self) -> u64 {
        *self
    }
}

impl LastId for Run {
    fn only(id: u64) -> Self {
        Self { first: id, last: id }
    }

    fn last_id(&self) -> u64 {
        self.last
    }
}

/// One ID, straight from the word.
pub(crate) struct OneId;

impl IdSource for OneId {
    type Ids = u64;

    #[inline(always)]
    fn next_at_once(&mut self, word: &Word, now: Tick) -> Option<u64> {
        word.next_at_once(now)
    }

    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<u64, Refusal> {
        word.next_run(bounds, 1).map(|run| run.first)
    }
}

/// Up to this many IDs, straight from the word.
pub(crate) struct Batch(pub(crate) u64);

impl IdSource for Batch {
    type Ids = Run;

    const IS_A_BATCH: bool = true;

    fn next_at_once(&mut self, word: &Word, now: Tick) -> Option<Run> {
        self.next(word, Bounds::at(now)).ok()
    }

    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<Run, Refusal> {
        word.next_run(bounds, self.0)
    }

    fn open_at_once(&mut self, word: &Word, now: Tick) -> Option<Run> {
        self.next_at_once(word, now)
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod shared_writes;
#[cfg(all(test, not(nivis_loom)))]
mod tests;
