//! Making IDs. A call goes only as far down this file as it must:
//!
//! 1. [`Engine::next_at_once`]: the hint gives the current tick, and an ID is ready. This is inlined.
//! 2. [`Engine::next_after_a_refill`]: the tick is known, but the caller's run is used up.
//! 3. [`Engine::next_by_clocks`]: the hint has run out, the tick is full, a clock has jumped, or the
//!    lease is over. This step reads both clocks, and sets a new hint, as `shortcuts.rs` explains.

use super::Engine;
use crate::clock::{Hint, Offset, Source};
use crate::error::Error;
use crate::lockfree::{Bounds, IdSource, LastId, Refusal};
use crate::time::{LEAST_RESTORE, Micros, Now, Tick};

/// As a lower bound, this tick lets a call go on in whichever tick the word is in.
const THE_WORDS_TICK: Tick = Tick(0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Caller {
    New,
    /// The caller has slept since it found its tick full.
    HasWaited,
}

impl Engine {
    /// All three steps. It does not wait.
    #[inline(always)]
    pub(crate) fn try_next<S: IdSource>(&self, mut source: S) -> Result<S::Ids, Error> {
        self.next_at_once(&mut source).or_else(|tick| self.try_steps_2_and_3(source, tick))
    }

    #[inline(never)]
    fn try_steps_2_and_3<S: IdSource>(
        &self,
        mut source: S,
        tick: Option<Tick>,
    ) -> Result<S::Ids, Error> {
        let ids = self.next_after_a_refill(&mut source, tick);
        ids.map_or_else(|| self.next_by_clocks(&mut source, Caller::New), Ok)
    }

    /// Step 1. If no ID is ready, the error is the current tick, if the hint gave it.
    #[inline(always)]
    pub(crate) fn next_at_once<S: IdSource>(&self, source: &mut S) -> Result<S::Ids, Option<Tick>> {
        let tick = match self.hint.get() {
            Hint::Quiet { epoch } => {
                let tick = self.tick_by_the_wall_clock(epoch).ok_or(None)?;
                if tick > self.word.tick() {
                    return source.open_at_once(&self.word, tick).ok_or(Some(tick));
                }
                tick
            }
            Hint::Steady { deadline } if self.is_before(deadline) => THE_WORDS_TICK,
            Hint::Heavy { beat } if self.is_in_the_beat::<S>(beat) => THE_WORDS_TICK,
            Hint::Announced => {
                let tick = self.announcement.get();
                return source.next_without_samples(&self.word, tick).ok_or(Some(tick));
            }
            _ => return Err(None),
        };
        let ids = source.next_at_once(&self.word, tick).ok_or(Some(tick))?;
        self.sample(ids.last_id());
        Ok(ids)
    }

    /// Step 2, with what step 1 has learnt of the tick.
    #[inline(always)]
    pub(crate) fn next_after_a_refill<S: IdSource>(
        &self,
        source: &mut S,
        tick: Option<Tick>,
    ) -> Option<S::Ids> {
        let ids = source.next(&self.word, Bounds::at(tick?)).ok()?;
        self.sample(ids.last_id());
        Some(ids)
    }

    /// Step 3.
    #[cold]
    #[inline(never)]
    pub(crate) fn next_by_clocks<S: IdSource>(
        &self,
        source: &mut S,
        caller: Caller,
    ) -> Result<S::Ids, Error> {
        loop {
            let (last, readings) = (self.word.last(), self.read_for_a_hint());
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
            match self.next_at(source, now, caller) {
                Ok(ids) => {
                    match readings {
                        Some(readings) => self.set_a_hint(readings, seen, now),
                        None => self.wake_idle_ticker(),
                    }
                    self.sample(ids.last_id());
                    return Ok(ids);
                }
                // This thread may have been descheduled since its reading, while others went on.
                Err(_) if self.word.last() != last => {}
                Err(refusal) => return Err(self.explain(refusal, now)),
            }
        }
    }

    /// IDs of the tick that `now` is in; or of a later tick, if that one is full and the lead allows it.
    pub(super) fn next_at<S: IdSource>(
        &self,
        source: &mut S,
        now: Now,
        caller: Caller,
    ) -> Result<S::Ids, Refusal> {
        // Before the CAS, so that no other thread sees the word ahead of the offset.
        let tick = self.commit(now);
        let mut bounds = Bounds { now: self.mode.earliest(tick, self.first_tick), limit: tick };
        let has_missed_a_tick =
            || self.word.is_full() && self.word.tick().next().next() == bounds.now;
        if caller == Caller::HasWaited && has_missed_a_tick() {
            // The caller woke too late for the tick that it waited for. That tick is still true enough.
            bounds.now = Tick(bounds.now.0 - 1);
        }
        loop {
            match source.next(&self.word, bounds) {
                Err(Refusal::Until(wanted)) if self.borrow(wanted, now) => bounds.limit = wanted,
                result => return result,
            }
        }
    }

    #[cold]
    pub(super) fn explain(&self, refusal: Refusal, now: Now) -> Error {
        match refusal {
            Refusal::Until(tick) => {
                let start = self.layout.start_of(tick);
                let line = now.offset_line.max(self.lead.line_at(now.steady));
                let wait = (start - now.wall).min(Offset::time_to_climb(start - line));
                match self.source {
                    Source::System { .. } => Error::tick_full(wait.max(Micros(1))),
                    Source::Manual(_) => Error::dial_not_turned(wait.max(Micros(1))),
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
