//! All that differs between the clock modes.

use crate::time::{Micros, Now, Tick};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Precise,
    Cached,
    Os,
    Counting,
}

impl Mode {
    /// Whether a thread announces each tick. Calls on a counting clock read no clock, so only a
    /// thread can tell them that their lease is over by the wall clock.
    pub(crate) fn needs_ticker(self, leased: bool) -> bool {
        self == Self::Cached || (self == Self::Counting && leased)
    }

    /// `now` as the mode sees it, given the wall clock minus steady time at the build.
    #[inline]
    pub(crate) fn view(self, now: Now, at_build: Micros) -> Now {
        if self == Self::Counting { Now { wall: at_build + now.steady, ..now } } else { now }
    }

    /// The earliest tick that a new ID may have.
    #[inline]
    pub(crate) fn earliest(self, current: Tick, first: Tick) -> Tick {
        if self == Self::Counting { first } else { current }
    }
}
