//! The wall clock, which can jump, and a steady clock, which cannot: the system's, or a test's.

use super::{Clock, Dial};
use crate::sys::clock::{self, Stopwatch};
use crate::time::Micros;

#[derive(Debug)]
pub(crate) enum Source {
    System { origin: Stopwatch },
    Manual(Dial),
}

impl Source {
    pub(crate) fn new(clock: &Clock) -> Self {
        clock.dial.clone().map_or_else(|| Self::System { origin: Stopwatch::start() }, Self::Manual)
    }

    #[inline(always)]
    pub(crate) fn wall(&self) -> Micros {
        match self {
            Self::System { .. } => clock::wall(),
            Self::Manual(dial) => dial.wall(),
        }
    }

    /// The wall clock, for the default clock mode. Only our tests combine that mode with a dial, so this
    /// need not read `self`, which would cost a rare call a cache miss.
    #[inline(always)]
    pub(crate) fn default_wall(&self) -> Micros {
        if cfg!(test) { self.wall() } else { clock::wall() }
    }

    #[inline]
    pub(crate) fn steady(&self) -> Micros {
        match self {
            Self::System { origin } => origin.elapsed().into(),
            Self::Manual(dial) => dial.steady(),
        }
    }
}
