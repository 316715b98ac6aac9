//! What one reading of the clocks says about an engine. Nothing here changes it.

use super::Engine;
use crate::events::Listener;
use crate::lockfree::Bounds;
use crate::time::{Micros, Now, Tick};

impl Engine {
    /// Whether an ID can be made, at once or after waiting for a tick.
    pub(crate) fn can_go_on(&self, now: Now) -> bool {
        let bounds = Bounds { now: self.earliest_tick(self.followed(now)), limit: Tick::MAX };
        self.masks().next_run(self.word.last(), bounds, || self.word.ceiling(), 1).is_ok()
            && !self.waits_after_a_jump(now)
    }

    pub(crate) fn lease_remaining(&self, now: Now) -> Micros {
        let reached = self.followed(now).wall.max(now.reached);
        let ceiling = self.layout.start_of(self.word.ceiling());
        if self.is_closed() || self.waits_after_a_jump(now) {
            Micros::ZERO
        } else {
            ceiling - reached
        }
    }

    fn waits_after_a_jump(&self, now: Now) -> bool {
        now.wall_minus_steady() > self.jump_limit()
    }

    /// How far generator time is ahead of the wall clock; negative if it is not.
    pub(crate) fn clock_offset(&self, now: Now) -> Micros {
        // The wall clock is read again. Otherwise a delay between the readings of the two clocks would look
        // like an offset.
        now.offset_line - self.source.wall()
    }

    /// The time that the next ID would carry, minus the wall clock; zero within the same tick.
    pub(crate) fn timestamp_error(&self, now: Now) -> Micros {
        let next = self.word.tick().max(self.earliest_tick(self.followed(now)));
        let [before, after] = [now.wall, self.source.wall()].map(|wall| self.layout.tick_at(wall));
        // Compare with the nearest tick between the two readings, since time that passes during this
        // function is no error.
        self.layout.start_of(next) - self.layout.start_of(next.max(before).min(after))
    }

    fn earliest_tick(&self, now: Now) -> Tick {
        self.mode.earliest(self.layout.tick_at(now.time()), self.first_tick)
    }

    /// Tells the listener if the wall clock has jumped since the previous call of this function.
    pub(crate) fn report_jump(&self, now: Now, listener: &Listener) {
        self.events.observe_clocks(now.wall_minus_steady(), listener);
    }
}
