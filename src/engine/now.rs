//! Reading the clocks, and noticing a clock rollback.

use super::Engine;
use crate::clock::{Offset, Source};
use crate::time::{Now, Tick};

/// The clocks alone, with nothing that the word shows.
#[inline]
pub(super) fn read_clocks(source: &Source, offset: &Offset) -> Now {
    // In the order that `Offset::reach` needs.
    let (wall, steady) = (source.wall(), source.steady());
    let offset_line = offset.at(steady);
    Now { wall, steady, offset_line, reached: offset_line, jump_is_wanted: false }
}

impl Engine {
    /// The generator's place in time. Reading it leaves no trace.
    pub(crate) fn now(&self) -> Now {
        let (now, _) = self.read_and_follow();
        Now { jump_is_wanted: self.is_jump_wanted(now), ..now }
    }

    /// The clocks as they are, and [as IDs follow them](Self::followed).
    #[inline]
    pub(super) fn read_and_follow(&self) -> (Now, Now) {
        // Before the clocks, so that a tick which another thread opens meanwhile is not ahead of them.
        let word_time = self.layout.start_of(self.word.tick());
        let mut seen = read_clocks(&self.source, &self.offset);
        let followed = self.followed(seen);
        // Opening a tick does not lift the offset, to save time. A word that is further than the
        // clock or a lead can have taken it is all that a rollback leaves behind.
        if word_time > followed.time() && word_time > self.lead.line_at(seen.steady) {
            seen.offset_line = word_time;
        }
        seen.reached = seen.offset_line.max(word_time);
        (seen, Now { wall: followed.wall, ..seen })
    }

    /// Records that IDs may carry this time, and returns its tick.
    /// A time that none can carry leaves no trace.
    #[inline]
    pub(super) fn commit(&self, now: Now) -> Tick {
        let tick = self.layout.tick_at(now.time());
        if tick < self.word.ceiling() {
            self.offset.reach(now.time(), now.steady);
        }
        tick
    }
}
