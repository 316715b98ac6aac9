//! Reading the clocks, and noticing a clock rollback.

use super::Engine;
use crate::clock::{Offset, Source};
use crate::time::Now;

/// The clocks alone, with nothing that the word shows.
pub(super) fn read_clocks(source: &Source, offset: &Offset) -> Now {
    // In the order that `Offset::reach` needs.
    let (wall, steady) = (source.wall(), source.steady());
    let offset_line = offset.at(steady);
    Now { wall, steady, offset_line, reached: offset_line, jump_is_wanted: false }
}

impl Engine {
    /// The generator's place in time. Reading it leaves no trace.
    pub(crate) fn now(&self) -> Now {
        // Before the clocks, so that a tick which another thread opens meanwhile is not ahead of them.
        let word_time = self.layout.start_of(self.word.tick());
        let mut now = read_clocks(&self.source, &self.offset);
        // Opening a tick does not lift the offset, to save time. A word that is further than the
        // clock or a lead can have taken it is all that a rollback leaves behind.
        if word_time > self.followed(now).time().max(self.lead.at(now.steady)) {
            now.offset_line = word_time;
        }
        Now {
            reached: now.offset_line.max(word_time),
            jump_is_wanted: self.is_jump_wanted(now),
            ..now
        }
    }

    /// Records that IDs may carry this time. A time that none can carry leaves no trace.
    pub(super) fn commit(&self, now: Now) {
        let tick = self.layout.tick_at(now.time());
        if tick < self.word.ceiling() && tick <= self.masks().last_tick {
            self.offset.reach(now.time(), now.steady);
        }
    }
}
