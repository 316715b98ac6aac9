//! Time as plain values. Nothing here reads a clock.

pub(crate) mod calendar;
mod now;
mod units;

pub(crate) use calendar::{END_OF_TIME, Rfc3339};
pub(crate) use now::{Grant, LEAST_JUMP, LEAST_RESTORE, LONGEST_UNCHECKED_GAP, Now, Reach};
pub(crate) use units::{Micros, Tick};
