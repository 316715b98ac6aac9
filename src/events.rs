//! What happens to a generator: counted for `Status`, and reported with the `tracing` feature.
//! No call that gets its ID without waiting comes here.
//!
//! The `event` names and the fields are permanent. The messages may be reworded.
#![cfg_attr(not(feature = "tracing"), allow(unused_variables, dead_code))]

use std::ops::Range;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use crate::error::Error;
use crate::time::Micros;

macro_rules! report {
    ($level:ident, $name:literal, $message:literal, $($fields:tt)*) => {
        #[cfg(feature = "tracing")]
        tracing::$level!(name: $name, target: "nivis", { $($fields)*, event = $name }, $message);
    };
}

/// Above what NTP's slewing, or a delay between reading the two clocks, normally amounts to.
const LEAST_REPORTED_JUMP: Micros = Micros::millis(100);

#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicU64);

// Relaxed: a count guards no other data.
impl Counter {
    pub(crate) fn add_one(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Events {
    pub(crate) claims: Counter,
    pub(crate) lost_leases: Counter,
    pub(crate) lost_records: Counter,
    pub(crate) failed_renewals: Counter,
    pub(crate) clock_steps: Counter,
    pub(crate) full_tick_waits: Counter,
    /// The wall clock minus steady time, when it was last looked at.
    clock_distance: AtomicI64,
}

/// Who holds which node, and for which timestamps.
#[derive(Debug, Default)]
pub(crate) struct LeaseInfo {
    pub(crate) namespace: String,
    pub(crate) holder: String,
    pub(crate) node_count: u64,
    pub(crate) node: u64,
    pub(crate) window: Range<Micros>,
}

macro_rules! report_lease {
    ($level:ident, $name:literal, $message:literal, $lease:ident) => {
        report!(
            $level, $name, $message,
            namespace = $lease.namespace, node = $lease.node, node_count = $lease.node_count,
            holder = $lease.holder, floor = %crate::time::Rfc3339($lease.window.start),
            ceiling = %crate::time::Rfc3339($lease.window.end)
        );
    };
}

impl Events {
    pub(crate) fn new(wall_minus_steady: Micros) -> Self {
        Self { clock_distance: AtomicI64::new(wall_minus_steady.0), ..Self::default() }
    }

    pub(crate) fn claimed(&self, lease: &LeaseInfo) {
        self.claims.add_one();
        report_lease!(info, "claimed", "claimed a node", lease);
    }

    pub(crate) fn renewed(&self, lease: &LeaseInfo) {
        report_lease!(debug, "renewed", "renewed a lease", lease);
    }

    pub(crate) fn lost(&self, lease: &LeaseInfo) {
        self.lost_leases.add_one();
        report_lease!(warn, "lost", "lost a node", lease);
    }

    pub(crate) fn record_lost(&self, lease: &LeaseInfo) {
        self.lost_records.add_one();
        report_lease!(warn, "record_lost", "the store had lost the record of a lease", lease);
    }

    pub(crate) fn released(&self, lease: &LeaseInfo) {
        report_lease!(info, "released", "released a node", lease);
    }

    pub(crate) fn failed(&self, LeaseInfo { namespace, holder, .. }: &LeaseInfo, error: &Error) {
        self.failed_renewals.add_one();
        report!(warn, "renewal_failed", "the lease could not be claimed or renewed", namespace, %error, holder);
    }

    pub(crate) fn warned(&self, LeaseInfo { namespace, holder, .. }: &LeaseInfo, warning: &Error) {
        report!(warn, "warning", "the lease works, but something needs attention", namespace, %warning, holder);
    }

    /// Notices a jump of the wall clock, by its distance from the steady one.
    pub(crate) fn observe_clocks(&self, wall_minus_steady: Micros) {
        // Relaxed: the swap alone makes sure that one observer reports each jump.
        let before = Micros(self.clock_distance.swap(wall_minus_steady.0, Ordering::Relaxed));
        let jump = wall_minus_steady - before;
        if jump.0.saturating_abs() >= LEAST_REPORTED_JUMP.0 {
            self.clock_steps.add_one();
            report!(warn, "clock_step", "the wall clock was stepped", step_ms = jump.as_millis());
        }
    }
}
