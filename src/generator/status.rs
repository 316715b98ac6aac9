//! A generator's health.

use std::time::Duration;

use super::shared::SharedState;
use crate::error::Error;
use crate::lease::LeaseThread;

/// A generator's state at one moment, for a readiness check or metrics.
///
/// ```
/// let status = nivis::Generator::without_store(7)?.status();
/// assert!(status.is_ready());
/// assert_eq!((status.node(), status.lease_remaining()), (7, None));
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Status {
    ready: bool,
    node: u64,
    lease_remaining: Option<Duration>,
    store_error: Option<Error>,
    clock_offset: Duration,
    skew_millis: i64,
    claims: u64,
    lost_leases: u64,
    lost_records: u64,
    failed_renewals: u64,
    clock_steps: u64,
    full_tick_waits: u64,
}

impl Status {
    pub(super) fn of(shared: &SharedState) -> Self {
        let engine = &shared.engine;
        let now = engine.now();
        engine.report_jump(now);
        let events = engine.events();
        Self {
            ready: engine.can_go_on(now),
            node: engine.node(),
            lease_remaining: shared
                .lease_thread
                .is_some()
                .then(|| engine.lease_remaining(now).duration()),
            store_error: shared.lease_thread().and_then(LeaseThread::last_error),
            clock_offset: engine.clock_offset(now).duration(),
            skew_millis: engine.timestamp_error(now).as_millis(),
            claims: events.claims.get(),
            lost_leases: events.lost_leases.get(),
            lost_records: events.lost_records.get(),
            failed_renewals: events.failed_renewals.get(),
            clock_steps: events.clock_steps.get(),
            full_tick_waits: events.full_tick_waits.get(),
        }
    }

    /// Whether IDs can be made: the generator is open, within its lease and within its layout.
    pub fn is_ready(&self) -> bool {
        self.ready
    }

    /// The node id; the first, if there are [several](crate::Builder::node_count). A leased one
    /// changes if the lease is lost, and is 0 before the first claim.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// How long IDs can still be made if the store stays silent. `None` without a store.
    pub fn lease_remaining(&self) -> Option<Duration> {
        self.lease_remaining
    }

    /// Why the latest contact with the store failed. It clears when one succeeds.
    ///
    /// It also reports what needs attention while IDs are still being made: clocks that disagree
    /// or a start over a term ahead ([`ClockAhead`](crate::ErrorKind::ClockAhead)), a second table
    /// of leases, and, for a term, a [lost record](Self::lost_records). So use [`is_ready`](Self::is_ready) for a readiness check.
    pub fn store_error(&self) -> Option<&Error> {
        self.store_error.as_ref()
    }

    /// How much of a clock rollback, or of an earlier run's lead, is still to be repaid.
    pub fn clock_offset(&self) -> Duration {
        self.clock_offset
    }

    /// The next ID's timestamp minus the wall clock, in whole ticks, as milliseconds.
    ///
    /// Positive under a lead or an offset. Negative with a [counting](crate::Clock::counting)
    /// clock, or while a jump forward waits for the store.
    pub fn skew_millis(&self) -> i64 {
        self.skew_millis
    }

    /// How many times a node was claimed: once at the start, and once after each lost lease.
    /// This and the other counts start when the generator is built.
    pub fn claims(&self) -> u64 {
        self.claims
    }

    /// How many times another holder got the node.
    pub fn lost_leases(&self) -> u64 {
        self.lost_leases
    }

    /// How many times the store had lost the record of this generator's lease, or its latest
    /// version. Another process may have been given the node meanwhile.
    pub fn lost_records(&self) -> u64 {
        self.lost_records
    }

    /// How many contacts with the store have failed, the first claim included.
    pub fn failed_renewals(&self) -> u64 {
        self.failed_renewals
    }

    /// How many jumps of the wall clock were seen, of 100 ms or more in either direction. The clock
    /// is looked at whenever the status is read, and once a second if there is a store.
    pub fn clock_steps(&self) -> u64 {
        self.clock_steps
    }

    /// How many times a call slept because its tick was full. A refusal from
    /// [`try_next_id`](crate::Generator::try_next_id) does not count.
    pub fn full_tick_waits(&self) -> u64 {
        self.full_tick_waits
    }
}
