//! A sharded generator's cache-padded shards, and the run that each thread has cut from its shard.
//!
//! A call gives out the next ID of its thread's run, with no locked instruction. A thread takes from its
//! shard only IDs above the thread's own last ID. A thread that does not know its last ID takes new IDs
//! from the word. So a run can be dropped at any time, and the thread's IDs still increase. A thread holds
//! a run only in a busy tick, so in other ticks a call need not look at the thread's slot.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crossbeam_utils::CachePadded;

use super::local_run::{Extent, LocalRun};
use super::rule::{Bounds, RUN_SHARE, Refusal};
use super::shard::Shard;
use super::sync::thread_local;
use super::word::Word;
use super::{IdSource, OneId};
use crate::time::Tick;

/// A thread has room for runs of this many generators. If a thread uses more generators in turn, their runs
/// push each other out, and a call then costs a CAS on the word.
const SLOTS: usize = 4;
/// A thread's run is at most an eighth of a shard's run, so that the threads of a shard leave few more IDs
/// unused than the shard itself does.
const THREAD_SHARE: u64 = 8 * RUN_SHARE;

#[derive(Clone, Debug)]
pub(crate) struct Shards {
    /// Marks this generator's runs in the threads' slots. No other generator ever gets it.
    key: NonZero<u64>,
    /// The number of shards is a power of two.
    shards: Arc<Box<[CachePadded<Shard>]>>,
}

/// One thread's run of one generator. A slot fills one cache line.
#[repr(align(64))]
struct Slot {
    key: Cell<u64>,
    last: Cell<u64>,
    extent: Cell<Extent>,
}

thread_local! {
    // Neither value has a destructor, so they allocate nothing, and can be used while other thread-local
    // values are destroyed.
    static RUNS: [Slot; SLOTS] = const { [const { Slot::empty() }; SLOTS] };
    /// Threads are numbered in the order of their first call, so that a pool spreads evenly.
    static THREAD_NUMBER: Cell<Option<NonZero<u64>>> = const { Cell::new(None) };
}

static KEYS: AtomicU64 = AtomicU64::new(0);
static THREADS: AtomicU64 = AtomicU64::new(0);

fn next_number(counter: &AtomicU64) -> NonZero<u64> {
    // Relaxed: the number only has to be new.
    NonZero::<u64>::MIN.saturating_add(counter.fetch_add(1, Ordering::Relaxed))
}

impl Slot {
    const fn empty() -> Self {
        Self { key: Cell::new(0), last: Cell::new(0), extent: Cell::new(LocalRun::EMPTY.extent) }
    }

    #[inline(always)]
    fn run_of(&self, shards: &Shards) -> Option<LocalRun> {
        (self.key.get() == shards.key.get())
            .then(|| LocalRun { last: self.last.get(), extent: self.extent.get() })
    }

    fn set(&self, shards: &Shards, run: LocalRun) {
        self.key.set(shards.key.get());
        self.last.set(run.last);
        self.extent.set(run.extent);
    }
}

impl Shards {
    pub(crate) fn new(count: usize) -> Self {
        let shards = (0..count.next_power_of_two()).map(|_| CachePadded::default()).collect();
        Self { key: next_number(&KEYS), shards: Arc::new(shards) }
    }

    /// Call this when the thread has got IDs in another way, as in a batch. The thread's later IDs are then
    /// above those.
    pub(crate) fn drop_own_run(&self) {
        self.with_slot(|slot| slot.set(self, LocalRun::EMPTY));
    }

    /// On the hot path `work` must be tiny. Otherwise std's `with` is not inlined, which makes a
    /// call four times as slow.
    #[inline(always)]
    fn with_slot<T>(&self, work: impl FnOnce(&Slot) -> T) -> T {
        RUNS.with(
            #[inline(always)]
            |slots| work(&slots[self.key.get() as usize % SLOTS]),
        )
    }

    fn own_shard(&self) -> &Shard {
        let number = THREAD_NUMBER.with(|cell| {
            let number = cell.get().unwrap_or_else(|| next_number(&THREADS));
            cell.set(Some(number));
            number.get() as usize
        });
        &self.shards[number & (self.shards.len() - 1)]
    }
}

/// A generator's shards, if it has any. With one source for both cases, a call site has half the code.
impl IdSource for Option<&Shards> {
    type Ids = u64;

    #[inline(always)]
    fn next_without_samples(&mut self, word: &Word, now: Tick) -> Option<u64> {
        match self {
            Some(shards) if word.is_busy() => shards.id_of_the_threads_run(word, now),
            Some(_) => word.next_towards_busy(now),
            None => word.next_at_once(now),
        }
    }

    #[inline(always)]
    fn next_at_once(&mut self, word: &Word, now: Tick) -> Option<u64> {
        match self.filter(|_| word.is_busy()) {
            Some(shards) => shards.id_of_the_threads_run(word, now),
            None => word.next_at_once(now),
        }
    }

    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<u64, Refusal> {
        match self.filter(|_| word.is_busy_in(bounds.now)) {
            Some(shards) => shards.next_of_a_run(word, bounds),
            None => OneId.next(word, bounds),
        }
    }
}

impl Shards {
    #[inline(always)]
    fn id_of_the_threads_run(&self, word: &Word, now: Tick) -> Option<u64> {
        let id = self.with_slot(|slot| slot.run_of(self))?.peek(word, now)?;
        self.with_slot(|slot| slot.last.set(id));
        Some(id)
    }

    fn next_of_a_run(&self, word: &Word, bounds: Bounds) -> Result<u64, Refusal> {
        let fetch = |len, above| self.own_shard().next_run(word, bounds, len, above);
        self.with_slot(|slot| {
            let old = slot.run_of(self).unwrap_or(LocalRun::EMPTY);
            let new = old.advanced(word, bounds.now, THREAD_SHARE, fetch)?;
            // The new run may be of a later tick, and a thread looks at its run only in a busy tick.
            word.mark_busy(new.last);
            slot.set(self, new);
            Ok(new.last)
        })
    }
}
