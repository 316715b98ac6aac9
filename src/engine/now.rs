//! Reading the clocks, and noticing a clock rollback.

use super::Engine;
use crate::clock::{Offset, Source};
use crate::time::{Now, Tick};

/// Reads the wall clock, steady time and the offset, without looking at the word.
#[inline]
pub(super) fn read_clocks(source: &Source, offset: &Offset) -> Now {
    // The wall clock is read first, as `Offset::reach` requires.
    let (wall, steady) = (source.wall(), source.steady());
    Now::new(wall, steady, offset.at(steady))
}

impl Engine {
    /// Reads the clocks and the word. It changes nothing.
    pub(crate) fn now(&self) -> Now {
        let (now, _) = self.read_and_follow();
        Now {
            #[cfg(feature = "store")]
            jump_is_wanted: self.is_jump_wanted(now),
            ..now
        }
    }

    /// Returns two readings: the clocks as they are, and the time [that new IDs follow](Self::followed).
    #[inline]
    pub(super) fn read_and_follow(&self) -> (Now, Now) {
        // The word is read before the clocks. Otherwise a tick that another thread opens in between would
        // look like a rollback.
        let word_time = self.layout.start_of(self.word.tick());
        let mut seen = read_clocks(&self.source, &self.offset);
        let followed = self.followed(seen);
        // To save time, a call that opens a tick does not lift the offset. So the only sign of a rollback
        // is a word that is further ahead than the clock and the lead can explain.
        if word_time > followed.time() && word_time > self.lead.line_at(seen.steady) {
            seen.offset_line = word_time;
        }
        seen.reached = seen.offset_line.max(word_time);
        (seen, Now { wall: followed.wall, ..seen })
    }

    /// Lifts the offset to this time, so that a later rollback goes on from here, and returns the time's
    /// tick. A time past the ceiling is not recorded, since no ID can carry it.
    #[inline]
    pub(super) fn commit(&self, now: Now) -> Tick {
        let tick = self.layout.tick_at(now.time());
        if tick < self.word.ceiling() {
            self.offset.reach(now.time(), now.steady);
        }
        tick
    }
}
