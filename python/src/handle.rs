//! One generator, and when waiting for it is of use.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nivis::{Error, ErrorKind, Generator, Id, State};
use pyo3::prelude::*;

use crate::errors::{UnavailableError, exception};

/// How long a call waits for a lease that has run out, as the crate does.
const LEASE_WAIT: Duration = Duration::from_secs(1);
/// For this long after the start, calls wait for a store that fails in a way that may pass. It is
/// well below the 30 seconds after which gunicorn kills a worker.
const START_WAIT: Duration = Duration::from_secs(10);
/// The same for a store that has neither answered nor failed, such as a hung disk.
const SILENT_START_WAIT: Duration = Duration::from_secs(90);
/// Other threads may close the generator meanwhile.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

pub struct Handle {
    pub ids: Generator,
    /// The slot that it was built for.
    pub owner: u64,
    built: Instant,
    retired: AtomicBool,
}

pub enum Refusal {
    RetryAfter(Duration),
    /// This call fails, and the generator goes on.
    Fail(PyErr),
    /// The generator cannot get its first node.
    GiveUp(PyErr),
    /// It was closed meanwhile.
    Gone,
}

impl Handle {
    pub fn new(ids: Generator, owner: u64) -> Self {
        Self { ids, owner, built: Instant::now(), retired: AtomicBool::new(false) }
    }

    /// Marks it as closed or about to be, so that the next call builds another.
    pub fn retire(&self) {
        // Relaxed, here and below: the flag guards no data.
        self.retired.store(true, Ordering::Relaxed);
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Relaxed)
    }

    /// Up to `count` IDs, without waiting. It fails only if there is none.
    pub fn take(&self, count: usize) -> Result<Vec<Id>, Error> {
        let mut ids = vec![Id::MIN; count];
        let filled = self.ids.try_fill(&mut ids)?;
        ids.truncate(filled);
        Ok(ids)
    }

    /// What to do about `error`, in a call that has waited so long already.
    pub fn judge(&self, error: Error, waited: Duration) -> Refusal {
        let pause = Refusal::RetryAfter(error.retry_after().unwrap_or_default().min(LONGEST_PAUSE));
        match error.kind() {
            ErrorKind::TickFull => pause,
            ErrorKind::LeaseExpired => self.lack_of_lease(waited).unwrap_or(pause),
            ErrorKind::Closed if self.is_retired() => Refusal::Gone,
            _ => Refusal::Fail(exception(error)),
        }
    }

    /// `None` while waiting is of use.
    fn lack_of_lease(&self, waited: Duration) -> Option<Refusal> {
        let status = self.ids.status();
        let start_wait = match (status.state(), status.store_error()) {
            (State::Ready, _) => return None,
            (State::Starting, Some(cause)) if cause.kind() != ErrorKind::PoolFull => START_WAIT,
            (State::Starting | State::Failed, Some(cause)) => {
                return Some(Refusal::GiveUp(exception(cause.clone())));
            }
            (State::Starting, None) => SILENT_START_WAIT,
            (State::Stalled | State::Failed, _) => Duration::ZERO,
        };
        (waited >= LEASE_WAIT && self.built.elapsed() >= start_wait).then(|| {
            let cause = status.store_error().map(Error::to_string);
            let cause = cause.as_deref().unwrap_or("the store has not answered yet");
            let message = format!("this process has no lease, and goes on asking for one: {cause}");
            Refusal::Fail(UnavailableError::new_err((message, LEASE_WAIT.as_secs_f64())))
        })
    }
}
