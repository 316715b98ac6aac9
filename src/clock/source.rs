//! The wall clock, which can jump, and a steady clock, which cannot: the system's, or a test's.

use std::time::{Instant, SystemTime};

use super::{Clock, Dial};
use crate::time::Micros;

#[derive(Debug)]
pub(crate) enum Source {
    System { origin: Instant },
    Manual(Dial),
}

impl Source {
    pub(crate) fn new(clock: &Clock) -> Self {
        clock.dial.clone().map_or_else(|| Self::System { origin: Instant::now() }, Self::Manual)
    }

    #[inline(always)]
    pub(crate) fn wall(&self) -> Micros {
        match self {
            Self::System { .. } => SystemTime::now().into(),
            Self::Manual(dial) => dial.wall(),
        }
    }

    #[inline]
    pub(crate) fn steady(&self) -> Micros {
        match self {
            Self::System { origin } => origin.elapsed().into(),
            Self::Manual(dial) => dial.steady(),
        }
    }
}
