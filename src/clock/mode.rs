//! All that differs between the clock modes.

use crate::lockfree::CurrentTick;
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
    /// How calls learn the current tick, for a generator that is built in tick `first`.
    pub(crate) fn current_tick(self, first: Tick, tick_length: Micros) -> CurrentTick {
        if self == Self::Precise {
            return CurrentTick::with_counter(quanta::Clock::new(), tick_length);
        }
        let current = CurrentTick::without_counter();
        current.announce((self == Self::Counting).then_some(first));
        current
    }

    /// Whether a thread announces each tick.
    pub(crate) fn needs_ticker(self) -> bool {
        self == Self::Cached
    }

    /// `now` as the mode sees it, where `built` is the reading when the generator was built.
    pub(crate) fn view(self, now: Now, built: Now) -> Now {
        match self {
            Self::Counting => Now { wall: built.wall_minus_steady() + now.steady, ..now },
            _ => now,
        }
    }

    /// No new ID may have a timestamp before the tick of this time.
    pub(crate) fn earliest(self, now: Now, built: Now) -> Micros {
        if self == Self::Counting { built.wall } else { now.time() }
    }
}
