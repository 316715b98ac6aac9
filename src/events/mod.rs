//! What happens to a generator: counted for `Status`, and told to the user.
//! No call that gets its ID without waiting comes here.

mod event;
#[cfg(feature = "store")]
mod leased;

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

pub(crate) use event::Listener;
use event::tell;
pub use event::{Event, EventLevel};
#[cfg(feature = "store")]
pub(crate) use leased::LeaseInfo;

use crate::time::Micros;

/// Above what NTP's slewing, or a delay between reading the two clocks, normally amounts to.
const LEAST_REPORTED_JUMP: Micros = Micros::millis(100);

#[derive(Debug, Default)]
pub(crate) struct EventCount(AtomicU64);

// Relaxed: a count guards no other data.
impl EventCount {
    pub(crate) fn add_one(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Events {
    pub(crate) claims: EventCount,
    pub(crate) lost_leases: EventCount,
    pub(crate) lost_records: EventCount,
    pub(crate) failed_renewals: EventCount,
    pub(crate) clock_steps: EventCount,
    pub(crate) full_tick_waits: EventCount,
    /// The wall clock minus steady time, when it was last looked at.
    clock_distance: AtomicI64,
}

impl Events {
    pub(crate) fn new(wall_minus_steady: Micros) -> Self {
        Self { clock_distance: AtomicI64::new(wall_minus_steady.0), ..Self::default() }
    }

    /// Notices a jump of the wall clock, by its distance from the steady one.
    pub(crate) fn observe_clocks(&self, wall_minus_steady: Micros, listener: &Listener) {
        // Relaxed: the swap alone makes sure that one observer reports each jump.
        let before = Micros(self.clock_distance.swap(wall_minus_steady.0, Ordering::Relaxed));
        let jump = wall_minus_steady - before;
        if jump.0.saturating_abs() >= LEAST_REPORTED_JUMP.0 {
            self.clock_steps.add_one();
            tell!(listener, Warn warn "clock_step" "the wall clock was stepped" [step_ms = jump.as_millis()] []);
        }
    }
}
