//! A shard: a run of the current tick, from which the threads that are assigned to it cut theirs.
//!
//! The orderings protect this: **no ID comes from the gap between two runs.** A refill raises
//! `last` to its run and then `end` with `Release`. A thread that `Acquire`s that `end` runs its
//! CAS after the raise, so it fails if it expects a value of an earlier run.
//!
//! Both only ever rise. Of two racing refills the later run wins and the rest of the earlier
//! one is dropped, so each thread's IDs increase.

use super::cas::advance;
use super::rule::{Bounds, RUN_SHARE, Refusal, Run};
use super::sync::{AtomicU64, Ordering};
use super::word::Word;

#[derive(Debug, Default)]
pub(super) struct Shard {
    /// The last ID given out.
    last: AtomicU64,
    /// The last ID of the run.
    end: AtomicU64,
    /// How long a run was last asked for. Only a hint for the next one.
    len: AtomicU64,
}

impl Shard {
    /// Up to `want` IDs of the shard's run, or of a new one from `word`.
    pub(super) fn next_run(&self, word: &Word, bounds: Bounds, want: u64) -> Result<Run, Refusal> {
        // See the top of the file.
        let (end, masks) = (self.end.load(Ordering::Acquire), word.masks());
        let is_current = bounds.now <= masks.tick_of(end) && word.is_within(masks.end_of_tick(end));
        let cut = |last| {
            let run = (last < end).then(|| masks.run_from(last + masks.stride, want, end));
            run.map(|run| (run.last, run)).ok_or(())
        };
        if is_current && let Ok(run) = advance(&self.last, cut, || ()) {
            return Ok(run);
        }
        // Relaxed, twice: any length is correct.
        let len = masks.next_run_len(self.len.load(Ordering::Relaxed), is_current, RUN_SHARE);
        let fresh = word.next_run(bounds, len.max(want))?;
        self.len.store(len, Ordering::Relaxed);
        let run = masks.run_from(fresh.first, want, fresh.last);
        self.skip_to(run.last);
        // See the top of the file.
        self.end.fetch_max(fresh.last, Ordering::Release);
        Ok(run)
    }

    /// Drops what is left up to `id`, which the calling thread got from the word.
    pub(super) fn skip_to(&self, id: u64) {
        // Relaxed: this thread sees its own write, and a refill publishes it to others.
        self.last.fetch_max(id, Ordering::Relaxed);
    }
}
