//! Making IDs. A call goes only as far down this file as it must:
//!
//! 1. [`Engine::next_quickly`]: the current tick is known, so it reads no system clock.
//! 2. [`Engine::open_tick`]: the tick is over, and one reading of the wall clock gives the next.
//! 3. [`Engine::next_by_clocks`]: the tick is full, a clock has jumped, or the lease has run out.
//!
//! Each of the three finds the ticks that the call may use, and passes them to its [`IdSource`].

use super::Engine;
use crate::clock::Offset;
use crate::error::Error;
use crate::lockfree::{Bounds, Count, IdSource, Known, Refusal};
use crate::time::{Micros, Now, Tick};

impl Engine {
    /// It does not wait.
    #[inline(always)]
    pub(crate) fn try_next<S: IdSource>(&self, source: S) -> Result<S::Ids, Error> {
        self.next_quickly(source).or_else(|mut source| self.next_by_clocks(&mut source))
    }

    /// Gives `source` back if the call must go on to [`Self::next_by_clocks`].
    #[inline(always)]
    pub(crate) fn next_quickly<S: IdSource>(&self, mut source: S) -> Result<S::Ids, S> {
        match self.current_tick.get() {
            Known::AtLeast(tick) => source.next(&self.word, Bounds::at(tick)).map_err(|_| source),
            Known::Overdue(count) => self.open_tick(source, count),
            Known::Nothing => Err(source),
        }
    }

    /// At a thousand IDs a second or fewer this is nearly every call, so it is not cold.
    #[inline(never)]
    fn open_tick<S: IdSource>(&self, mut source: S, count: Count) -> Result<S::Ids, S> {
        let (tick, rest) = self.layout.tick_and_rest_at(self.source.wall());
        let ticks_passed = tick.0.checked_sub(self.word.tick().0);
        if ticks_passed.is_some_and(|ticks| self.current_tick.agrees(count, ticks))
            && let Ok(ids) = source.next(&self.word, Bounds::at(tick))
        {
            self.current_tick.set_deadline(count, rest);
            return Ok(ids);
        }
        Err(source)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn next_by_clocks<S: IdSource>(&self, source: &mut S) -> Result<S::Ids, Error> {
        loop {
            let (before, count) = (self.word.last(), self.current_tick.count());
            let seen = self.now();
            let now = self.followed(seen);
            self.ask_for_jump(seen);
            match self.next_at(source, now, count) {
                Ok(ids) => return Ok(ids),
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
    ) -> Result<S::Ids, Refusal> {
        // Before the CAS, so that nobody sees the word ahead of the time that is owed.
        self.commit(now);
        let (tick, rest) = self.layout.tick_and_rest_at(now.time());
        let mut bounds = Bounds { now: self.earliest_tick(now), limit: tick };
        let ids = loop {
            let wanted = match source.next(&self.word, bounds) {
                Err(Refusal::Until(wanted)) => wanted,
                result => break result?,
            };
            let start = self.layout.start_of(wanted);
            if start > (now.wall + self.max_lead).max(self.lead.at(now.steady)) {
                return Err(Refusal::Until(wanted));
            }
            // Before the CAS, so that nobody takes the borrowed tick for a rollback.
            self.lead.reach(start, now.steady);
            bounds.limit = wanted;
        };
        if let Some(count) = count {
            self.current_tick.set_deadline(count, rest);
        }
        Ok(ids)
    }

    pub(super) fn earliest_tick(&self, now: Now) -> Tick {
        self.layout.tick_at(self.mode.earliest(now, self.built))
    }

    #[cold]
    pub(super) fn explain(&self, refusal: Refusal, now: Now) -> Error {
        match refusal {
            Refusal::Until(tick) => {
                let start = self.layout.start_of(tick);
                let line = now.offset_line.max(self.lead.at(now.steady));
                let by_wall = start - (now.wall + self.max_lead);
                Error::tick_full(by_wall.min(Offset::time_to_climb(start - line)).max(Micros(1)))
            }
            Refusal::Ceiling => {
                self.wake_keeper();
                Error::LEASE_EXPIRED
            }
            Refusal::Ended => Error::ended(self.layout.end()),
            Refusal::Closed if self.is_forked() => Error::FORKED,
            Refusal::Closed => Error::CLOSED,
        }
    }
}
