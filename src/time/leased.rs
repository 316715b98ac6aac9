//! The times that pass between a lease and its engine.

use super::Micros;

/// How far a lease reaches, by both clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grant {
    /// No ID may carry this time, or a later one.
    pub(crate) ceiling: Micros,
    /// IDs may follow a wall clock that is this far ahead of steady time.
    pub(crate) wall_minus_steady: Micros,
    /// IDs stop if the wall clock is further ahead of steady time than this, which the store has
    /// not heard of.
    pub(crate) jump_limit: Micros,
}

/// How far a generator's IDs can have got. Until its next grant, that rises no faster than steady time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub(crate) time: Micros,
    /// What rounding to ticks can add to this time, or to a floor.
    pub(crate) margin: Micros,
}

impl Micros {
    /// The next whole millisecond, or `self` if it is one.
    pub(crate) fn up_to_millis(self) -> Self {
        Self::millis((self + Self(999)).as_millis())
    }
}
