//! How the lease thread reports to its generator.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::sys::clock::Stopwatch;

/// How the first claim and the release ended.
pub(super) type Endings = (Result<(), Error>, Result<(), Error>);

/// Where the thread leaves its results.
#[derive(Debug, Default)]
pub(super) struct Mailbox {
    results: Mutex<Results>,
    pub(super) changed: Condvar,
}

#[derive(Debug, Default)]
pub(super) struct Results {
    pub(super) claimed: Option<Result<(), Error>>,
    /// Set as the thread's last act.
    pub(super) released: Option<Result<(), Error>>,
    pub(super) last_error: Option<Error>,
    /// When the call that is under way began, and after how long it is late.
    pub(super) call: Option<(Stopwatch, Duration)>,
    /// Set once a caller has stopped waiting for the thread, so that the next caller does not wait again.
    pub(super) too_late: Option<Error>,
}

impl Mailbox {
    pub(super) fn lock(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn post(&self, change: impl FnOnce(&mut Results)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    /// Posts how the lease thread has ended. Each contact catches its own panics, but a panic elsewhere, as
    /// in a logger, ends the thread.
    pub(super) fn post_the_end(&self, ended: Result<Endings, Error>) {
        self.post(|results| {
            let (claimed, released) = ended.unwrap_or_else(|panic| {
                let message = format!(
                    "the thread that renews the lease has ended, so build a new generator: {panic}"
                );
                let error = Error::new(ErrorKind::System, message);
                results.last_error = Some(error.clone());
                (Err(error.clone()), Err(error))
            });
            (results.claimed, results.released, results.call) =
                (Some(claimed), Some(released), None);
        });
    }
}
