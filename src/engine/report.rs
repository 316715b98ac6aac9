//! Looking at an engine without changing it.

use std::sync::atomic::Ordering;

use super::Engine;
use crate::step::Bounds;
use crate::units::{Micros, Tick, without_jump};

/// The generator's place in time, for those who make no ID and so must leave no trace.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub(crate) wall: Micros,
    pub(crate) steady: Micros,
    /// How far generator time is ahead of the wall clock.
    pub(crate) offset: Micros,
    /// The latest time reached, by the offset or by a lead; it may be in the past.
    pub(crate) reached: Micros,
    /// Whether a call has asked for an ID since the wall clock last jumped forward.
    pub(crate) jump_is_wanted: bool,
}

impl Engine {
    /// Whether an ID can be made now, or after waiting for a tick.
    pub(crate) fn can_go_on(&self) -> bool {
        let bounds = Bounds { now: self.first_allowed(self.read()), limit: Tick::MAX };
        self.word.shape.step(self.word.state(), bounds, || self.word.ceiling(), 1).is_ok()
    }

    pub(crate) fn lease_remaining(&self) -> Micros {
        let reached = self.read().now.max(self.layout.start_of(self.word_tick()));
        if self.word.is_shut() { Micros::ZERO } else { self.ceiling() - reached }
    }

    /// The time that the next ID would carry, less the wall clock; zero within the same tick.
    pub(crate) fn skew(&self) -> Micros {
        let before = self.layout.tick_at(self.source.wall());
        let next = self.word_tick().max(self.first_allowed(self.read()));
        let after = self.layout.tick_at(self.source.wall());
        // The nearest tick that the wall clock was in meanwhile: passing time is no skew.
        self.layout.start_of(next) - self.layout.start_of(next.max(before).min(after))
    }

    pub(crate) fn position(&self) -> Position {
        // The line before the wall clock: a delay between them must not look like an offset.
        let steady = self.source.steady();
        let line = self.lines.time.at(steady);
        let wall = self.source.wall();
        let reached = line.max(self.layout.start_of(self.word_tick()));
        let wanted = Micros(self.wanted_skew.load(Ordering::Relaxed));
        let jump_is_wanted = without_jump(wall, steady, wanted) == wall;
        Position { wall, steady, offset: (line - wall).max(Micros::ZERO), reached, jump_is_wanted }
    }
}
