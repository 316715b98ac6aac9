//! The lock-free core. It reads no operating system clock, does no I/O and allocates nothing
//! after it is built. `loom-tests` compiles these same files on loom's atomics.
//!
//! | File | Has |
//! |---|---|
//! | `rule` | The pure function that says which IDs come next. |
//! | `word` | The `AtomicU64` that holds the last ID, and the lease's ceiling. |
//! | `node_set` | The nodes of a generator that has grown. |
//! | `cas` | The one CAS loop. |
//! | `back_off` | Whether to pause after a lost race. |
//! | `local_run`, `shard`, `shards` | Runs of IDs that an owner, a core or a thread holds. |
//! | `busy` | Whether a tick has enough calls for runs. |
//! | `current_tick` | How a call knows the current tick without asking the operating system. |
//! | `counter` | Reading the processor's cycle counter. |
//! | `published` | The pointer to the process-wide generator. |
//! | `sync` | std's primitives, or loom's. |

mod back_off;
mod busy;
mod cas;
mod counter;
mod current_tick;
mod local_run;
mod node_set;
mod published;
mod rule;
mod shard;
mod shards;
pub(crate) mod sync;
mod word;

pub(crate) use counter::Count;
pub(crate) use current_tick::{CurrentTick, Known, TickHint};
pub(crate) use local_run::LocalRun;
pub(crate) use node_set::MOST_NODES;
pub(crate) use published::Published;
pub(crate) use rule::{Bounds, Masks, Refusal, Run};
#[cfg(nivis_loom)]
pub(crate) use shard::Shard;
pub(crate) use shards::Shards;
pub(crate) use word::Word;

use crate::time::Tick;

/// One way to get IDs out of the word: directly, or through a run that is held for the caller.
pub(crate) trait IdSource {
    type Ids;

    /// The part of [`Self::next`] that is worth inlining, when the clock is in the tick `now`.
    #[inline(always)]
    fn next_at_once(&mut self, word: &Word, now: Tick) -> Option<Self::Ids> {
        self.next(word, Bounds::at(now)).ok()
    }

    /// The same when `now` is past the word's tick, which ends every run. At low rates nearly
    /// every call opens a tick, and other code or data would cost it cache misses.
    #[inline(always)]
    fn open_at_once(&mut self, word: &Word, now: Tick) -> Option<Self::Ids> {
        self.next_at_once(word, now)
    }

    /// A refusal changes nothing.
    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<Self::Ids, Refusal>;
}

/// One ID, straight from the word.
pub(crate) struct OneId;

/// Up to this many IDs, straight from the word.
pub(crate) struct Batch(pub(crate) u64);

impl IdSource for OneId {
    type Ids = u64;

    #[inline(always)]
    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<u64, Refusal> {
        word.next_run(bounds, 1).map(|run| run.first)
    }
}

impl IdSource for Batch {
    type Ids = Run;

    #[inline(always)]
    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<Run, Refusal> {
        word.next_run(bounds, self.0)
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod shared_writes;
#[cfg(all(test, not(nivis_loom)))]
mod tests;
