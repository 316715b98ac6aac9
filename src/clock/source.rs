//! The wall clock, which can jump, and a steady clock, which cannot: the system's, or a test's.

use std::time::Instant;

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
            Self::System { .. } => system_wall(),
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

/// The clock behind `SystemTime`, without std's conversions. Those are most of the code that a
/// call runs when it opens a tick, and at low rates that code is not in the cache.
#[cfg(all(unix, target_pointer_width = "64"))]
#[inline(always)]
#[allow(unsafe_code)]
fn system_wall() -> Micros {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place to write to. With that and this clock, the call cannot fail.
    unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, &raw mut time) };
    Micros::secs(time.tv_sec) + Micros(time.tv_nsec / 1_000)
}

#[cfg(not(all(unix, target_pointer_width = "64")))]
#[inline(always)]
fn system_wall() -> Micros {
    std::time::SystemTime::now().into()
}
