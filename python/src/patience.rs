//! When waiting for an ID is of use.
//!
//! **Calls wait once for each outage.** If each call waited, the waiting calls would take all of a
//! service's workers. So all calls share one count of the time that they have waited for a lease.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use nivis::{Error, ErrorKind, Event, Generator, State};

use crate::errors::Failure;

/// How long calls wait for a lease that has run out, as the crate does.
const LEASE_WAIT: Duration = Duration::from_secs(1);
/// How long calls wait for the first lease from a store that fails with a temporary error. It is
/// well below the 30 seconds after which gunicorn kills a worker.
pub const START_WAIT: Duration = Duration::from_secs(10);
/// The same for a store that has neither answered nor failed, such as a hung disk.
pub const SILENT_START_WAIT: Duration = Duration::from_secs(90);
/// A full pool is worth waiting for if a lease ends this soon, as that of a short-lived worker does.
const POOL_WAIT: Duration = Duration::from_secs(5);
/// Other threads may close the generator meanwhile.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// If calls look for a lease further apart than this, none was waiting, or the process was frozen.
const LONGEST_GAP: Duration = Duration::from_millis(200);

/// How long calls have waited since the store last gave a lease. It is all `Relaxed`: a stale value
/// only makes a call wait, or fail, a moment longer.
pub struct Outage {
    origin: Instant,
    /// Microseconds from `origin` until a call last found no lease.
    last_look: AtomicU64,
    /// In microseconds.
    waited: AtomicU64,
}

impl Outage {
    pub fn new() -> Self {
        Self { origin: Instant::now(), last_look: AtomicU64::new(0), waited: AtomicU64::new(0) }
    }

    pub fn end(&self) {
        self.waited.store(0, Ordering::Relaxed);
    }

    pub fn observe(&self, event: &Event<'_>) {
        if matches!(event.name(), "claimed" | "renewed") {
            self.end();
        }
    }

    /// Counts the time since the last look, and gives the sum. A freeze counts as one pause, since
    /// the lease's thread was frozen too, and has had no time to renew.
    fn look(&self) -> Duration {
        let now = self.origin.elapsed().as_micros() as u64;
        let before = self.last_look.fetch_max(now, Ordering::Relaxed);
        let gap = Duration::from_micros(now.saturating_sub(before));
        let counted = if gap > LONGEST_GAP { LONGEST_PAUSE } else { gap }.as_micros() as u64;
        Duration::from_micros(self.waited.fetch_add(counted, Ordering::Relaxed) + counted)
    }
}

pub enum Verdict {
    RetryAfter(Duration),
    /// This call fails, and the generator goes on.
    Fail(Failure),
    /// The generator cannot get its first node.
    GiveUp(Failure),
    /// It was closed meanwhile.
    Gone,
}

/// What to do about `error`.
pub fn judge(ids: &Generator, error: Error, outage: &Outage) -> Verdict {
    let pause = Verdict::RetryAfter(error.retry_after().unwrap_or_default().min(LONGEST_PAUSE));
    match error.kind() {
        ErrorKind::TickFull => pause,
        ErrorKind::LeaseExpired => lack_of_lease(ids, &error, outage.look()).unwrap_or(pause),
        ErrorKind::Closed => Verdict::Gone,
        _ => Verdict::Fail(error.into()),
    }
}

/// `None` while waiting is of use.
fn lack_of_lease(ids: &Generator, error: &Error, waited: Duration) -> Option<Verdict> {
    let status = ids.status();
    let ends_soon = |full: &Error| full.retry_after().is_some_and(|time| time <= POOL_WAIT);
    let limit = match (status.state(), status.store_error()) {
        (State::Ready, _) => return None,
        (State::Starting, Some(cause)) if cause.kind() != ErrorKind::PoolFull => START_WAIT,
        (State::Starting, Some(full)) if ends_soon(full) && waited < START_WAIT => return None,
        (State::Starting | State::Failed, Some(cause)) => {
            return Some(Verdict::GiveUp(cause.clone().into()));
        }
        (State::Starting, None) => SILENT_START_WAIT,
        // The store has not failed, so it may only be far away.
        (State::Stalled, None) => START_WAIT,
        (State::Stalled | State::Failed, _) => LEASE_WAIT,
    };
    (waited >= limit).then(|| {
        let cause = status.store_error().map(Error::to_string);
        let cause = cause.as_deref().unwrap_or("the store has not answered yet");
        let message = match status.state() {
            State::Stalled => format!("{error}: {cause}"),
            _ => format!("this process has no lease, and goes on asking for one: {cause}"),
        };
        Verdict::Fail(Failure::unavailable(message, Some(LEASE_WAIT)))
    })
}
