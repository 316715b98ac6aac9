//! Time as plain values. Nothing here reads a clock.

pub(crate) mod calendar;
#[cfg(feature = "store")]
mod leased;
mod now;
mod units;

pub(crate) use calendar::{END_OF_TIME, Rfc3339};
pub(crate) use now::{LEAST_RESTORE, LONGEST_UNCHECKED_GAP, Now};
pub(crate) use units::{Micros, Tick};
#[cfg(feature = "store")]
pub(crate) use {leased::Grant, leased::Reach, now::LEAST_JUMP};
