//! Making IDs. A call goes only as far down this file as it must:
//!
//! 1. [`Engine::next_at_once`]: the current tick is known, and has an ID ready; or one reading of the
//!    wall clock opens the next. This is inlined.
//! 2. [`Engine::next_quickly`]: a run must be refilled, or the tick turns out not to be over.
//! 3. [`Engine::next_by_clocks`]: the tick is full, a clock has jumped, or the lease has run out.
//!
//! Each of the three finds the ticks that the call may use, and passes them to its [`IdSource`].

use std::ops::RangeInclusive;

use super::Engine;
use crate::clock::{Offset, Source};
use crate::error::Error;
use crate::lockfree::sync::cold_path;
use crate::lockfree::{Bounds, Count, IdSource, Known, Refusal};
use crate::time::{LEAST_RESTORE, LONGEST_UNCHECKED_GAP, Micros, Now, Tick};

/// Calls can be quiet only with this tick, so that their code is short.
const QUIET_TICK: u64 = 1_000;
/// A quiet call trusts the wall clock if the last ID is fewer ticks old than this. It then needs no
/// counter: a jump of the clock that hides in so short a time is too small for a restored snapshot.
const LONGEST_QUIET_GAP: u64 = LONGEST_UNCHECKED_GAP.0.unsigned_abs() / QUIET_TICK;
/// Calls are quiet from a tick without an ID on, unless the gap is so long that the next may be too long.
const QUIET_GAPS: RangeInclusive<u64> = 2..=50;
/// One quiet ID in this many sets a deadline again, if it is not the first of its tick. So a burst
/// soon reads the counter, which is the quicker clock once its code is in the cache. That call
/// runs cold code, so it must be rarer than one in a hundred.
const WAKE_EVERY: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Caller {
    New,
    /// It has slept since it found its tick full.
    HasWaited,
}

impl Engine {
    /// All three steps. It does not wait.
    #[inline(always)]
    pub(crate) fn try_next<S: IdSource>(&self, mut source: S) -> Result<S::Ids, Error> {
        self.next_at_once(&mut source).or_else(|known| self.next_after(source, known))
    }

    /// If the call must go on, this says what it has learnt of the time.
    #[inline(always)]
    pub(crate) fn next_at_once<S: IdSource>(&self, source: &mut S) -> Result<S::Ids, Known> {
        let known = self.current_tick.get(&self.hint);
        if let Known::AtLeast(tick) = known
            && let Some(ids) = source.next_at_once(&self.word, tick)
        {
            return Ok(ids);
        }
        cold_path();
        match known {
            Known::Overdue(count) => self
                .by_the_wall_clock(
                    count,
                    #[inline(always)]
                    |tick| source.open_at_once(&self.word, tick),
                )
                .ok_or(known),
            Known::Quiet(epoch) => self.next_while_quiet(source, epoch).ok_or(known),
            _ => Err(known),
        }
    }

    /// Steps 2 and 3. Every refill of a run comes here, so it is not cold.
    #[inline(never)]
    fn next_after<S: IdSource>(&self, mut source: S, known: Known) -> Result<S::Ids, Error> {
        match self.next_quickly(&mut source, known) {
            Some(ids) => Ok(ids),
            None => self.next_by_clocks(&mut source, Caller::New),
        }
    }

    #[inline(always)]
    pub(crate) fn next_quickly<S: IdSource>(&self, source: &mut S, known: Known) -> Option<S::Ids> {
        let mut next = |tick| source.next(&self.word, Bounds::at(tick)).ok();
        match known {
            Known::Overdue(count) => self.by_the_wall_clock(count, next),
            Known::AtLeast(tick) => next(tick),
            Known::Quiet(epoch) => {
                let count = self.current_tick.count()?;
                let (tick, rest) = self.tick_after_a_short_gap(epoch)?;
                let ids = next(tick)?;
                self.current_tick.set_deadline(&self.hint, count, rest);
                Some(ids)
            }
            Known::Nothing => None,
        }
    }

    #[inline(always)]
    fn next_while_quiet<S: IdSource>(&self, source: &mut S, epoch: Micros) -> Option<S::Ids> {
        let (tick, _) = self.tick_after_a_short_gap(epoch)?;
        let (masks, last) = (self.masks(), self.word.last());
        match masks.tick_of(last) < tick {
            true => source.open_at_once(&self.word, tick),
            false if masks.is_multiple(last, WAKE_EVERY) => None,
            false => source.next_at_once(&self.word, tick),
        }
    }

    /// The wall clock's tick and what is left of it, if that is the word's tick or soon after it.
    #[inline(always)]
    fn tick_after_a_short_gap(&self, epoch: Micros) -> Option<(Tick, Micros)> {
        // A time before the epoch, or a tick before the word's, wraps to a long gap.
        let since = self.source.wall_beside_a_counter().0.wrapping_sub(epoch.0).cast_unsigned();
        let (tick, rest) = (since / QUIET_TICK, QUIET_TICK - since % QUIET_TICK);
        let gap = tick.wrapping_sub(self.word.tick().0);
        (gap < LONGEST_QUIET_GAP).then_some((Tick(tick), Micros(rest.cast_signed())))
    }

    /// Gives `next` the wall clock's tick, if the counter agrees, and then sets the deadline or drops it.
    #[inline(always)]
    fn by_the_wall_clock<T>(
        &self,
        count: Count,
        next: impl FnOnce(Tick) -> Option<T>,
    ) -> Option<T> {
        let (tick, rest) = self.layout.tick_and_rest_at(self.source.wall());
        let gap = tick.0.checked_sub(self.word.tick().0)?;
        if !self.current_tick.agrees(&self.hint, count, gap) {
            cold_path();
            return None;
        }
        let ids = next(tick)?;
        match QUIET_GAPS.contains(&gap) && self.layout.tick.0 == QUIET_TICK.cast_signed() {
            true => self.hint.set_quiet(self.layout.start_of(Tick(0))),
            false => self.current_tick.set_deadline(&self.hint, count, rest),
        }
        Some(ids)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn next_by_clocks<S: IdSource>(
        &self,
        source: &mut S,
        caller: Caller,
    ) -> Result<S::Ids, Error> {
        loop {
            let (before, count) = (self.word.last(), self.current_tick.count());
            let jump_limit = self.jump_limit();
            let (seen, now) = self.read_and_follow();
            if now.wall != seen.wall {
                self.ask_for_jump(seen);
            }
            // This may be one of several copies of a snapshot, which only the store can tell.
            if seen.wall_minus_steady() > jump_limit && !self.is_closed() {
                self.wake_lease_thread();
                let jump = seen.wall_minus_steady() - (jump_limit - LEAST_RESTORE);
                return Err(Error::clock_jumped(jump));
            }
            match self.next_at(source, now, count, caller) {
                Ok(ids) => {
                    self.wake_idle_ticker();
                    return Ok(ids);
                }
                // This thread may have been descheduled since its reading, while others went on.
                Err(_) if self.word.last() != before => {}
                Err(refusal) => return Err(self.explain(refusal, now)),
            }
        }
    }

    pub(super) fn next_at<S: IdSource>(
        &self,
        source: &mut S,
        now: Now,
        count: Option<Count>,
        caller: Caller,
    ) -> Result<S::Ids, Refusal> {
        // Before the CAS, so that nobody sees the word ahead of the time that is owed.
        let (tick, rest) = self.commit(now);
        let mut bounds = Bounds { now: self.mode.earliest(tick, self.first_tick), limit: tick };
        if caller == Caller::HasWaited
            && self.word.is_full()
            && self.word.tick().next().next() == bounds.now
        {
            // It woke too late for the tick that it waited for. That one is still true enough.
            bounds.now = Tick(bounds.now.0 - 1);
        }
        let ids = loop {
            let wanted = match source.next(&self.word, bounds) {
                Err(Refusal::Until(wanted)) => wanted,
                result => break result?,
            };
            self.count_full_tick(wanted);
            let start = self.layout.start_of(wanted);
            if start > (now.wall + self.max_lead).max(self.lead.at(now.steady)) {
                return Err(Refusal::Until(wanted));
            }
            // Before the CAS, so that nobody takes the borrowed tick for a rollback.
            self.lead.reach(start, now.steady);
            bounds.limit = wanted;
        };
        if let Some(count) = count {
            self.current_tick.set_deadline(&self.hint, count, rest);
        }
        Ok(ids)
    }

    #[cold]
    pub(super) fn explain(&self, refusal: Refusal, now: Now) -> Error {
        match refusal {
            Refusal::Until(tick) => {
                let start = self.layout.start_of(tick);
                let line = now.offset_line.max(self.lead.at(now.steady));
                let by_wall = start - (now.wall + self.max_lead);
                let wait = by_wall.min(Offset::time_to_climb(start - line)).max(Micros(1));
                match self.source {
                    Source::System { .. } => Error::tick_full(wait),
                    Source::Manual(_) => Error::dial_not_turned(wait),
                }
            }
            Refusal::Ceiling => {
                self.wake_lease_thread();
                Error::LEASE_EXPIRED
            }
            Refusal::Ended => Error::ended(self.layout.end()),
            Refusal::Closed if self.is_forked() => Error::FORKED,
            Refusal::Closed => Error::CLOSED,
        }
    }
}
