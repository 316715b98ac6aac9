//! Taking IDs: within the tick while the gate is open, and otherwise by the clocks.

use std::sync::atomic::Ordering;

use super::Engine;
use crate::clock::{Offset, Ticket};
use crate::error::Error;
use crate::step::{Bounds, Refusal, Run};
use crate::units::{LEAST_JUMP, Micros, Tick, without_jump};

/// One reading of the clocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    ticket: Ticket,
    steady: Micros,
    /// The wall clock, less a forward step that the store has not granted yet.
    wall: Micros,
    /// After such a step, the real wall clock less steady time.
    jump: Option<Micros>,
    /// Generator time, and its tick.
    pub(super) now: Micros,
    tick: Tick,
}

impl Engine {
    /// Takes up to `want` IDs if that needs no look at the operating system's clocks.
    #[inline(always)]
    pub(crate) fn take_quickly(&self, want: u64) -> Option<Run> {
        if self.gate.is_open() { self.word.take_in_tick(want) } else { None }
    }

    /// Takes up to `want` IDs, without waiting.
    #[inline]
    pub(crate) fn take(&self, want: u64) -> Result<Run, Error> {
        self.take_quickly(want).map_or_else(|| self.take_by_clock(want), Ok)
    }

    #[inline(never)]
    pub(crate) fn take_by_clock(&self, want: u64) -> Result<Run, Error> {
        loop {
            let before = self.word.state();
            let reading = self.read();
            match self.take_at(reading, want) {
                Ok(run) => return Ok(run),
                // This thread may have been descheduled since its reading, while others went on.
                Err(_) if self.word.state() != before => {}
                Err(refusal) => return Err(self.explain(refusal, reading)),
            }
        }
    }

    /// Whether the clock is still in the word's tick, or behind it.
    pub(crate) fn is_on_time(&self) -> bool {
        self.gate.is_open() || {
            let reading = self.read();
            let on_time = self.word_tick() >= self.first_allowed(reading);
            if on_time {
                self.commit(reading);
                self.open_gate(reading);
            }
            on_time
        }
    }

    pub(super) fn read(&self) -> Reading {
        let ticket = self.gate.ticket();
        // Acquire, before the ceiling is read: a granted step comes with the ceiling that covers it.
        let granted_skew = Micros(self.granted_skew.load(Ordering::Acquire));
        let (wall, steady) = self.source.read();
        let seen = self.counting.map_or(wall, |(_, skew)| skew + steady);
        let wall = without_jump(seen, steady, granted_skew);
        let jump = (wall != seen).then(|| seen - steady);
        let now = wall.max(self.lines.time.at(steady));
        Reading { ticket, steady, wall, jump, now, tick: self.layout.tick_at(now) }
    }

    pub(super) fn take_at(&self, reading: Reading, want: u64) -> Result<Run, Refusal> {
        // Before the CAS, so that nobody sees the word ahead of the time that is owed.
        self.commit(reading);
        let lead = (reading.wall + self.max_lead).max(self.lines.lead.at(reading.steady));
        let limit = if lead > reading.now { self.layout.tick_at(lead) } else { reading.tick };
        let run = self.word.take(Bounds { now: self.first_allowed(reading), limit }, want)?;
        let tick = self.word.shape.tick_of(run.first);
        // Beyond the limit, the tick was entered by another thread with a later reading.
        if reading.tick < tick && tick <= limit {
            self.lines.lead.reach(self.layout.start_of(tick), reading.steady);
        }
        self.open_gate(reading);
        Ok(run)
    }

    pub(super) fn first_allowed(&self, reading: Reading) -> Tick {
        self.counting.map_or(reading.tick, |(first, _)| first)
    }

    /// Records that IDs may carry the reading's time. A time that none can carry leaves no trace.
    fn commit(&self, reading: Reading) {
        // Relaxed: the keeper only needs to see it soon.
        if let Some(jump) = reading.jump
            && jump > Micros(self.wanted_skew.load(Ordering::Relaxed)) + LEAST_JUMP
        {
            self.wanted_skew.store(jump.0, Ordering::Relaxed);
            self.wake_keeper();
        }
        if reading.tick < self.word.ceiling() && reading.tick <= self.word.shape.last_tick {
            self.lines.time.reach(reading.wall, reading.steady);
        }
    }

    fn open_gate(&self, reading: Reading) {
        self.gate.open(reading.ticket, self.layout.start_of(reading.tick.next()) - reading.now);
    }

    #[cold]
    pub(super) fn explain(&self, refusal: Refusal, reading: Reading) -> Error {
        match refusal {
            Refusal::Until(tick) => {
                let (start, steady) = (self.layout.start_of(tick), reading.steady);
                let line = self.lines.time.at(steady).max(self.lines.lead.at(steady));
                let by_wall = start - (reading.wall + self.max_lead);
                Error::tick_full(by_wall.min(Offset::time_to_climb(start - line)).max(Micros(1)))
            }
            Refusal::Ceiling => {
                self.wake_keeper();
                Error::LEASE_EXPIRED
            }
            Refusal::Ended => Error::ended(self.layout.end()),
            Refusal::Shut if self.is_forked() => Error::FORKED,
            Refusal::Shut => Error::CLOSED,
        }
    }
}
