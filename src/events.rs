//! What the `tracing` feature reports. Nothing here is called while making an ID.
#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use std::sync::atomic::{AtomicI64, Ordering};

use crate::error::Error;
use crate::units::Micros;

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

/// Notices steps of the wall clock, by its distance from the steady one.
#[derive(Debug)]
pub(crate) struct StepWatch(AtomicI64);

/// Above what NTP's slewing, or a delay between reading the two clocks, normally amounts to.
const LEAST_STEP: Micros = Micros::millis(100);

impl StepWatch {
    pub(crate) fn new(skew: Micros) -> Self {
        Self(AtomicI64::new(skew.0))
    }

    pub(crate) fn observe(&self, skew: Micros) {
        // Relaxed: the swap alone makes sure that one observer reports each step.
        let step = skew - Micros(self.0.swap(skew.0, Ordering::Relaxed));
        if step.0.saturating_abs() >= LEAST_STEP.0 {
            report!(warn, step_ms = step.as_millis(), "the wall clock was stepped");
        }
    }
}
