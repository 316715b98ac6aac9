//! A generator's health.

use std::time::Duration;

use super::shared::SharedState;
use crate::error::{Error, ErrorKind};

/// Whether a generator makes IDs; see [`Status`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// It waits for its first node.
    Starting,
    /// It makes IDs.
    Ready,
    /// It has had a node, and goes on by itself when the store answers.
    Stalled,
    /// Waiting will not help: it is closed, its layout has ended, or the store has refused its first
    /// claim for a reason that a person must mend, such as a wrong password.
    Failed,
}

/// A generator's state at one moment, for a readiness check or metrics.
///
/// ```
/// let status = nivis::Generator::without_store(7)?.status();
/// assert!(status.is_ready() && status.state() == nivis::State::Ready);
/// assert_eq!((status.node(), status.lease_remaining()), (7, None));
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Status {
    state: State,
    node: u64,
    node_count: u64,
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
        let engine = &shared.running.engine;
        let now = engine.now();
        engine.report_jump(now, &shared.listener);
        // In this order, so that a claim which succeeds meanwhile does not look like a stall.
        let (events, store_error) =
            (engine.events(), shared.kept_lease().and_then(|it| it.last_error()));
        let claims = events.claims.get();
        let is_permanent = |error: &Error| match error.kind() {
            ErrorKind::System => true,
            _ => claims == 0 && error.retry_after().is_none(),
        };
        let state = match &store_error {
            _ if shared.is_closed() || now.time() >= engine.layout().end() => State::Failed,
            _ if engine.can_go_on(now) => State::Ready,
            Some(error) if is_permanent(error) => State::Failed,
            _ if shared.lease.is_none() => State::Failed,
            _ if claims == 0 => State::Starting,
            _ => State::Stalled,
        };
        Self {
            state,
            node: engine.node(),
            node_count: engine.node_count(),
            lease_remaining: shared.lease.is_some().then(|| engine.lease_remaining(now).duration()),
            store_error,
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
        self.state == State::Ready
    }

    /// If it is not ready, whether waiting can help.
    pub fn state(&self) -> State {
        self.state
    }

    /// The node id; the first, if there are [several](crate::Builder::node_count). A leased one
    /// can change, and is 0 before the first claim. Nodes that it takes under load are not shown here.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// How many nodes it has. A leased generator takes more while it keeps filling its ticks.
    pub fn node_count(&self) -> u64 {
        self.node_count
    }

    /// How long IDs can still be made if the store stays silent. `None` without a store.
    pub fn lease_remaining(&self) -> Option<Duration> {
        self.lease_remaining
    }

    /// Why the latest contact with the store failed. It clears when one succeeds.
    ///
    /// It also reports what needs attention while IDs are still being made: clocks that disagree
    /// or a start over a term ahead ([`ErrorKind::ClockAhead`]); and, as an [`ErrorKind::Warning`], a risky
    /// setting of the server or a [lost record](Self::lost_records). So use [`is_ready`](Self::is_ready) for a readiness check.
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

    /// How many times a node was claimed: once at the start, and once for each move to another.
    /// This and the other counts start when the generator is built.
    pub fn claims(&self) -> u64 {
        self.claims
    }

    /// How many times another holder got the node.
    pub fn lost_leases(&self) -> u64 {
        self.lost_leases
    }

    /// How many times the store had lost the record of this generator's lease, or its latest
    /// version.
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
