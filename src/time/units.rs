//! The two units of time, as types that cannot be mixed.

use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A value of a layout's time field: whole ticks since its epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(pub(crate) u64);

impl Tick {
    pub(crate) const MAX: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

/// Microseconds: a span, or an instant counted from the Unix epoch.
///
/// Arithmetic saturates, so no clock reading or option can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Micros(pub(crate) i64);

impl Micros {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MIN: Self = Self(i64::MIN);
    pub(crate) const MAX: Self = Self(i64::MAX);

    pub(crate) const fn millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000))
    }

    pub(crate) const fn secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000))
    }

    /// `self * numerator / denominator`, rounded towards zero.
    pub(crate) const fn scaled(self, numerator: i64, denominator: i64) -> Self {
        Self(self.0.saturating_mul(numerator) / denominator)
    }

    /// Whole milliseconds, rounded down.
    pub(crate) const fn as_millis(self) -> i64 {
        self.0.div_euclid(1_000)
    }

    /// The span as a `Duration`; zero if it is negative.
    pub(crate) fn duration(self) -> Duration {
        Duration::from_micros(self.0.max(0).unsigned_abs())
    }

    /// The instant as a `SystemTime`. Callers pass instants from 1970 to 9999,
    /// which every platform can hold.
    pub(crate) fn system_time(self) -> SystemTime {
        UNIX_EPOCH + self.duration()
    }
}

impl From<Duration> for Micros {
    #[inline]
    fn from(span: Duration) -> Self {
        const MOST_SECS: u64 = i64::MAX as u64 / 1_000_000;
        match span.as_secs() {
            secs @ ..MOST_SECS => {
                Self(secs.cast_signed() * 1_000_000 + i64::from(span.subsec_micros()))
            }
            _ => Self::MAX,
        }
    }
}

impl From<SystemTime> for Micros {
    #[inline]
    fn from(time: SystemTime) -> Self {
        match time.duration_since(UNIX_EPOCH) {
            Ok(since) => since.into(),
            Err(before) => before_1970(before.duration()),
        }
    }
}

#[cold]
fn before_1970(by: Duration) -> Micros {
    Micros::ZERO - Micros::from(by).max(Micros(1))
}

impl Add for Micros {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Micros {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}
