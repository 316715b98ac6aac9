//! What the `tracing` feature reports. Nothing here is called while making an ID.
#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use std::sync::atomic::{AtomicI64, Ordering};

use crate::error::Error;
use crate::time::Micros;

macro_rules! report {
    ($level:ident, $($fields:tt)*) => {
        #[cfg(feature = "tracing")]
        tracing::$level!(target: "nivis", $($fields)*);
    };
}

pub(crate) fn claimed(namespace: &str, node: u64) {
    report!(info, namespace, node, "claimed a node");
}

pub(crate) fn lost(namespace: &str, node: u64) {
    report!(warn, namespace, node, "lost a node");
}

pub(crate) fn released(namespace: &str, node: u64) {
    report!(info, namespace, node, "released a node");
}

pub(crate) fn failed(namespace: &str, error: &Error) {
    report!(warn, namespace, %error, "the lease could not be claimed or renewed");
}

pub(crate) fn warned(namespace: &str, warning: &Error) {
    report!(warn, namespace, %warning, "the lease works, but something needs attention");
}

/// Notices jumps of the wall clock, by its distance from the steady one.
#[derive(Debug)]
pub(crate) struct JumpWatch(AtomicI64);

/// Above what NTP's slewing, or a delay between reading the two clocks, normally amounts to.
const LEAST_REPORTED_JUMP: Micros = Micros::millis(100);

impl JumpWatch {
    pub(crate) fn new(wall_minus_steady: Micros) -> Self {
        Self(AtomicI64::new(wall_minus_steady.0))
    }

    pub(crate) fn observe(&self, wall_minus_steady: Micros) {
        // Relaxed: the swap alone makes sure that one observer reports each jump.
        let jump = wall_minus_steady - Micros(self.0.swap(wall_minus_steady.0, Ordering::Relaxed));
        if jump.0.saturating_abs() >= LEAST_REPORTED_JUMP.0 {
            report!(warn, step_ms = jump.as_millis(), "the wall clock was stepped");
        }
    }
}
