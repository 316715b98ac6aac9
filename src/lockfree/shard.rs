//! A shard: a run of the current tick. Each thread that is assigned to the shard cuts a shorter run from
//! it.
//!
//! The orderings protect this: **no ID comes from the gap between two runs.** A refill raises
//! `last` to its run and then `end` with `Release`. A thread that `Acquire`s that `end` runs its
//! CAS after the raise, so it fails if it expects a value of an earlier run.
//!
//! `last` and `end` only rise. If two threads refill at once, the thread that raises `last` fills the
//! shard, and the other thread keeps all of its new IDs for itself. So no ID is dropped.

use super::cas::{advance, attempt};
use super::rule::{Bounds, RUN_SHARE, Refusal, Run};
use super::sync::{AtomicU64, Ordering};
use super::word::Word;

#[derive(Debug, Default)]
pub(crate) struct Shard {
    /// The last ID given out. It is above `end` in the middle of a refill.
    last: AtomicU64,
    /// The last ID of the run.
    end: AtomicU64,
    /// The length that the latest refill asked for. The next refill asks for twice as many IDs.
    len: AtomicU64,
}

impl Shard {
    /// Returns up to `want` IDs of the shard's run that are above `above`. If the shard has none, the IDs
    /// come from `word`. A call that loses a race to refill gets more than `want`.
    pub(crate) fn next_run(
        &self,
        word: &Word,
        bounds: Bounds,
        want: u64,
        above: u64,
    ) -> Result<Run, Refusal> {
        // See the top of the file.
        let (end, masks) = (self.end.load(Ordering::Acquire), word.masks());
        let is_current = bounds.now <= masks.tick_of(end) && word.is_within(masks.end_of_tick(end));
        let cut = |last| match is_current && above <= last && last < end {
            true => Ok(masks.run_from(last + masks.stride, want, end)).map(|run| (run.last, run)),
            false => Err(last),
        };
        let seen = match advance(&self.last, cut, || ()) {
            Ok(run) => return Ok(run),
            Err(seen) => seen,
        };
        if seen > end || (is_current && seen < end) {
            // Another thread is refilling the shard, or another thread can use what is left in the shard.
            return word.next_run(bounds, want);
        }
        // Relaxed, twice: any length is correct.
        let len =
            masks.next_run_len(self.len.load(Ordering::Relaxed), is_current, RUN_SHARE).max(want);
        let fresh = word.next_run(bounds, len)?;
        self.len.store(len, Ordering::Relaxed);
        let run = masks.run_from(fresh.first, want, fresh.last);
        let raise =
            |last| if last == seen && last < run.last { Ok((run.last, ())) } else { Err(()) };
        if attempt(&self.last, raise) != Ok(Some(())) {
            return Ok(fresh);
        }
        // See the top of the file.
        self.end.fetch_max(fresh.last, Ordering::Release);
        Ok(run)
    }
}
