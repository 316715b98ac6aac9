//! A run of IDs that has one owner, so that giving one out needs no atomic write.

use super::rule::{Bounds, RUN_SHARE, Refusal, Run};
use super::sync::cold_path;
use super::word::Word;
use super::{IdSource, OneId};
use crate::time::Tick;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalRun {
    /// The last ID given out.
    pub(super) last: u64,
    pub(super) extent: Extent,
}

/// What does not change while a run is given out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    /// The last ID of the run.
    end: u64,
    /// These three fields follow from `end` and the masks. They are stored to spare each call the work.
    tick: Tick,
    end_of_tick: u64,
    stride: u64,
    /// How many IDs were asked for.
    len: u64,
}

impl LocalRun {
    pub(crate) const EMPTY: Self = Self {
        last: u64::MAX,
        extent: Extent { end: 0, tick: Tick(0), end_of_tick: 0, stride: 0, len: 0 },
    };

    /// The run's next ID, unless the run is used up, or the clock or the word has left it behind.
    #[inline(always)]
    pub(super) fn peek(&self, word: &Word, now: Tick) -> Option<u64> {
        // Each test has its own `cold_path`, so that each test compiles to a plain jump.
        if !self.is_current(word, now) {
            return None;
        }
        if self.last >= self.extent.end {
            cold_path();
            return None;
        }
        Some(self.last + self.extent.stride)
    }

    #[inline(always)]
    fn take(&mut self, word: &Word, now: Tick) -> Option<u64> {
        self.last = self.peek(word, now)?;
        Some(self.last)
    }

    #[inline(always)]
    fn is_current(&self, word: &Word, now: Tick) -> bool {
        if now > self.extent.tick {
            cold_path();
            return false;
        }
        if !word.is_within(self.extent.end_of_tick) {
            cold_path();
            return false;
        }
        true
    }

    /// Returns this run with its next ID as `last`. If this run has no ID left, it returns a new run with
    /// the first ID of that run as `last`. `fetch` gets the new run. Its arguments are how many IDs to get,
    /// and an ID that IDs from a shard must be above.
    pub(super) fn advanced(
        &self,
        word: &Word,
        now: Tick,
        share: u64,
        fetch: impl FnOnce(u64, u64) -> Result<Run, Refusal>,
    ) -> Result<Self, Refusal> {
        if let Some(last) = self.peek(word, now) {
            return Ok(Self { last, ..*self });
        }
        let (masks, is_current) = (word.masks(), self.is_current(word, now));
        let len = masks.next_run_len(self.extent.len, is_current, share);
        // After a run of an earlier tick, the owner may have had any ID from the word, so no ID of a shard
        // is safe.
        let Run { first, last: end } = fetch(len, if is_current { self.last } else { u64::MAX })?;
        let (tick, end_of_tick) = (masks.tick_of(end), masks.end_of_tick(end));
        Ok(Self {
            last: first,
            extent: Extent { end, tick, end_of_tick, stride: masks.stride, len },
        })
    }
}

impl IdSource for &mut LocalRun {
    type Ids = u64;

    #[inline(always)]
    fn next_at_once(&mut self, word: &Word, now: Tick) -> Option<u64> {
        match self.take(word, now) {
            None if !word.is_busy() => word.next_at_once(now),
            held => held,
        }
    }

    #[inline(always)]
    fn next_without_samples(&mut self, word: &Word, now: Tick) -> Option<u64> {
        match self.take(word, now) {
            None if !word.is_busy() => word.next_towards_busy(now),
            held => held,
        }
    }

    fn next(&mut self, word: &Word, bounds: Bounds) -> Result<u64, Refusal> {
        if self.peek(word, bounds.now).is_none() && !word.is_busy_in(bounds.now) {
            return OneId.next(word, bounds);
        }
        **self = self.advanced(word, bounds.now, RUN_SHARE, |len, _| word.next_run(bounds, len))?;
        Ok(self.last)
    }
}
