//! What happens to a generator: counted for `Status`, and told to the user.
//! No call that gets its ID without waiting comes here.

mod event;

use std::ops::Range;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use event::Kind;
pub(crate) use event::Listener;
pub use event::{Event, EventLevel};

use crate::error::Error;
use crate::time::Micros;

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
#[derive(Clone, Debug, Default)]
pub(crate) struct LeaseInfo {
    pub(crate) namespace: String,
    pub(crate) holder: String,
    pub(crate) node_count: u64,
    pub(crate) node: u64,
    pub(crate) window: Range<Micros>,
    pub(crate) listener: Listener,
}

impl Events {
    pub(crate) fn new(wall_minus_steady: Micros) -> Self {
        Self { clock_distance: AtomicI64::new(wall_minus_steady.0), ..Self::default() }
    }

    pub(crate) fn claimed(&self, lease: &LeaseInfo) {
        self.claims.add_one();
        lease.listener.tell(Kind::Claimed(lease));
    }

    pub(crate) fn renewed(&self, lease: &LeaseInfo) {
        lease.listener.tell(Kind::Renewed(lease));
    }

    pub(crate) fn lost(&self, lease: &LeaseInfo) {
        self.lost_leases.add_one();
        lease.listener.tell(Kind::Lost(lease));
    }

    pub(crate) fn record_lost(&self, lease: &LeaseInfo) {
        self.lost_records.add_one();
        lease.listener.tell(Kind::RecordLost(lease));
    }

    pub(crate) fn released(&self, lease: &LeaseInfo) {
        lease.listener.tell(Kind::Released(lease));
    }

    pub(crate) fn failed(&self, lease: &LeaseInfo, error: &Error) {
        self.failed_renewals.add_one();
        lease.listener.tell(Kind::RenewalFailed(lease, error));
    }

    pub(crate) fn warned(&self, lease: &LeaseInfo, warning: &Error) {
        lease.listener.tell(Kind::Warning(lease, warning));
    }

    /// Notices a jump of the wall clock, by its distance from the steady one.
    pub(crate) fn observe_clocks(&self, wall_minus_steady: Micros, listener: &Listener) {
        // Relaxed: the swap alone makes sure that one observer reports each jump.
        let before = Micros(self.clock_distance.swap(wall_minus_steady.0, Ordering::Relaxed));
        let jump = wall_minus_steady - before;
        if jump.0.saturating_abs() >= LEAST_REPORTED_JUMP.0 {
            self.clock_steps.add_one();
            listener.tell(Kind::ClockStep(jump));
        }
    }
}
