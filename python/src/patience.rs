//! When waiting for an ID is of use.

use std::time::Duration;

use nivis::{Error, ErrorKind, Generator, State};

use crate::errors::Failure;

/// How long a call waits for a lease that has run out, as the crate does.
const LEASE_WAIT: Duration = Duration::from_secs(1);
/// For this long after the start, calls wait for a store that fails with a temporary error. It is
/// well below the 30 seconds after which gunicorn kills a worker.
const START_WAIT: Duration = Duration::from_secs(10);
/// The same for a store that has neither answered nor failed, such as a hung disk.
const SILENT_START_WAIT: Duration = Duration::from_secs(90);
/// A full pool is worth waiting for if a lease ends this soon, as that of a short-lived worker does.
const POOL_WAIT: Duration = Duration::from_secs(5);
/// Other threads may close the generator meanwhile.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

pub enum Verdict {
    RetryAfter(Duration),
    /// This call fails, and the generator goes on.
    Fail(Failure),
    /// The generator cannot get its first node.
    GiveUp(Failure),
    /// It was closed meanwhile.
    Gone,
}

/// What to do about `error`, given the generator's age and how long the call has waited.
pub fn judge(ids: &Generator, error: Error, age: Duration, waited: Duration) -> Verdict {
    let pause = Verdict::RetryAfter(error.retry_after().unwrap_or_default().min(LONGEST_PAUSE));
    match error.kind() {
        ErrorKind::TickFull => pause,
        ErrorKind::LeaseExpired => lack_of_lease(ids, age, waited).unwrap_or(pause),
        ErrorKind::Closed => Verdict::Gone,
        _ => Verdict::Fail(error.into()),
    }
}

/// `None` while waiting is of use.
fn lack_of_lease(ids: &Generator, age: Duration, waited: Duration) -> Option<Verdict> {
    let status = ids.status();
    let ends_soon = |full: &Error| full.retry_after().is_some_and(|time| time <= POOL_WAIT);
    let start_wait = match (status.state(), status.store_error()) {
        (State::Ready, _) => return None,
        (State::Starting, Some(cause)) if cause.kind() != ErrorKind::PoolFull => START_WAIT,
        (State::Starting, Some(full)) if ends_soon(full) && age < START_WAIT => return None,
        (State::Starting | State::Failed, Some(cause)) => {
            return Some(Verdict::GiveUp(cause.clone().into()));
        }
        (State::Starting, None) => SILENT_START_WAIT,
        (State::Stalled | State::Failed, _) => Duration::ZERO,
    };
    (waited >= LEASE_WAIT && age >= start_wait).then(|| {
        let cause = status.store_error().map(Error::to_string);
        let cause = cause.as_deref().unwrap_or("the store has not answered yet");
        let message = format!("this process has no lease, and goes on asking for one: {cause}");
        Verdict::Fail(Failure::unavailable(message, Some(LEASE_WAIT)))
    })
}
