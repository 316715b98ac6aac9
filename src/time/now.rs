//! One reading of the clocks, which the engine, its status and the lease protocol all use.

use super::Micros;

/// A smaller change in the wall clock's distance from steady time is drift, and no jump. NTP
/// corrects a clock by 500 ppm at most, so drift needs 20 s to get this far.
pub(crate) const LEAST_JUMP: Micros = Micros::millis(10);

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
    pub(crate) jump_is_wanted: bool,
}

impl Now {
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
