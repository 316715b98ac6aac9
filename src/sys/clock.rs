//! The wall clock, steady time, and the cycle counter.

use std::time::Duration;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
use super::javascript as platform;
use crate::error::Error;
use crate::time::Micros;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod platform {
    pub(super) use std::time::Instant;

    use super::{Error, Micros};

    pub(super) fn require_clocks() -> Result<(), Error> {
        Ok(())
    }

    /// The clock behind `SystemTime`, without std's conversions. Those are most of the code that
    /// a call runs when it opens a tick, and at low rates that code is not in the cache.
    #[cfg(all(unix, target_pointer_width = "64"))]
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn wall() -> Micros {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is a valid place to write to. With that and this clock, the call cannot fail.
        unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, &raw mut time) };
        Micros::secs(time.tv_sec) + Micros(time.tv_nsec / 1_000)
    }

    #[cfg(not(all(unix, target_pointer_width = "64")))]
    #[inline(always)]
    pub(super) fn wall() -> Micros {
        std::time::SystemTime::now().into()
    }
}

/// Fails where the clocks cannot be read.
pub(crate) fn require() -> Result<(), Error> {
    platform::require_clocks()
}

#[inline(always)]
pub(crate) fn wall() -> Micros {
    platform::wall()
}

/// Measures steady time from its start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopwatch(platform::Instant);

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self(platform::Instant::now())
    }

    #[inline]
    pub(crate) fn elapsed(self) -> Duration {
        self.0.elapsed()
    }
}

pub(crate) const HAS_A_CYCLE_COUNTER: bool = cfg!(not(target_family = "wasm"));

/// The cycle counter, if one inlined instruction reads it.
#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn counter_instruction() -> Option<u64> {
    // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
    Some(unsafe { std::arch::x86_64::_rdtsc() })
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
#[inline(always)]
pub(crate) fn counter_instruction() -> Option<u64> {
    None
}
