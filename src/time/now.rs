//! One reading of the clocks, which the engine, its status and the lease protocol all use.

use super::Micros;

/// A smaller change in the wall clock's distance from steady time is drift, and no jump. NTP
/// corrects a clock by 500 ppm at most, so drift needs 20 s to get this far.
pub(crate) const LEAST_JUMP: Micros = Micros::millis(10);

/// A jump forward of more than this may be the restore of a snapshot. Drift stays below it during
/// the longest outage that a default lease rides out.
pub(crate) const LEAST_RESTORE: Micros = Micros::millis(250);

/// A call that comes this long after the previous call reads both clocks, and so notices a restore.
pub(crate) const LONGEST_UNCHECKED_GAP: Micros = Micros::millis(200);
const _: () = assert!(LONGEST_UNCHECKED_GAP.0 < LEAST_RESTORE.0);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    /// The clock that can jump, in either direction.
    pub(crate) wall: Micros,
    /// The clock that cannot.
    pub(crate) steady: Micros,
    /// Generator time is at least this. It is above the wall clock while a rollback is repaid.
    pub(crate) offset_line: Micros,
    /// The latest time that the generator has reached, by the offset or by a lead.
    pub(crate) reached: Micros,
    /// Whether a call has asked for an ID since the wall clock last jumped forward.
    #[cfg(feature = "store")]
    pub(crate) jump_is_wanted: bool,
}

impl Now {
    /// The clocks of a generator that has reached no later time than `offset_line`.
    #[inline]
    pub(crate) fn new(wall: Micros, steady: Micros, offset_line: Micros) -> Self {
        Self {
            wall,
            steady,
            offset_line,
            reached: offset_line,
            #[cfg(feature = "store")]
            jump_is_wanted: false,
        }
    }

    /// Generator time: what a new ID's timestamp should be.
    #[inline]
    pub(crate) fn time(self) -> Micros {
        self.wall.max(self.offset_line)
    }

    /// This changes only when the wall clock jumps or drifts.
    #[inline]
    pub(crate) fn wall_minus_steady(self) -> Micros {
        self.wall - self.steady
    }

    /// Whether the wall clock has jumped forward since it was `accepted` ahead of steady time.
    #[inline]
    pub(crate) fn has_jumped(self, accepted: Micros) -> bool {
        self.wall_minus_steady() > accepted + LEAST_JUMP
    }

    /// The reading as it would be without such a jump.
    #[inline]
    pub(crate) fn without_jump(self, accepted: Micros) -> Self {
        if self.has_jumped(accepted) { Self { wall: accepted + self.steady, ..self } } else { self }
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_jump_is_more_than_10_ms_and_can_be_left_out() {
        let (steady, offset_line) = (Micros::secs(3), Micros::secs(1));
        let at = |wall| Now::new(wall, steady, offset_line);
        let (accepted, on_time) = (Micros::secs(100), Micros::secs(103));
        let (small, large) = (at(on_time + LEAST_JUMP), at(on_time + LEAST_JUMP + Micros(1)));
        assert_eq!(at(on_time).wall_minus_steady(), accepted);
        assert_eq!([small, large].map(|now| now.has_jumped(accepted)), [false, true]);
        assert_eq!(
            [small, large].map(|now| now.without_jump(accepted).wall),
            [small.wall, on_time]
        );
        assert_eq!([small, at(Micros::ZERO)].map(Now::time), [small.wall, offset_line]);
    }
}
