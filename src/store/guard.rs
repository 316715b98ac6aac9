//! Calls into code that may panic, or never return.

use std::sync::Arc;
use std::time::Duration;

use super::backend::error_of;
use super::{Backend, Store};
use crate::error::Error;
use crate::sys::helper_threads::Answer;
use crate::sys::thread::Background;

/// A call that is lost for good must not stop later ones, and a store that loses every call must
/// not use up the process's threads.
const MOST_UNFINISHED_CALLS: usize = 4;

/// Turns a panic into an error with its text. What `work` leaves half done counts as a call with
/// an unknown result, which the lease protocol allows for.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    nivis_stores::without_panic(work).map_err(error_of)?
}

/// The store has failed, but may work again by itself.
pub(crate) fn unavailable(message: String) -> Error {
    error_of(nivis_stores::Error::passing(message))
}

/// Makes each call on a thread of its own, and leaves that behind if it takes too long.
#[derive(Default)]
pub(super) struct LimitedCalls {
    /// Each unfinished call has a clone.
    unfinished: Arc<()>,
    /// Whether the latest call got no answer.
    pub(super) timed_out: bool,
}

impl LimitedCalls {
    /// Fails if `work` panics or takes too long.
    pub(super) fn run<T: Send + 'static>(
        &mut self,
        limit: Duration,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, nivis_stores::Error> {
        use nivis_stores::{Error, ErrorKind};
        self.timed_out = true;
        if Arc::strong_count(&self.unfinished) > MOST_UNFINISHED_CALLS {
            return Err(Error::passing(format!(
                "no answer to the last {MOST_UNFINISHED_CALLS} calls; the next is made when one of them returns"
            )));
        }
        let answer = Arc::new(Answer::new());
        let (sender, unfinished) = (answer.clone(), self.unfinished.clone());
        let thread = Background::start("nivis-store", move || {
            // Nobody listens if it is too late.
            sender.give(nivis_stores::without_panic(work));
            drop(unfinished);
        });
        let thread = thread.map_err(|error| Error {
            cause: error.shared_source(),
            ..Error::new(ErrorKind::System, error.to_string())
        })?;
        let result = answer.wait(limit).ok_or_else(|| {
            Error::passing(format!(
                "no answer within {limit:?}; if the store needs longer, raise its timeout"
            ))
        })?;
        self.timed_out = false;
        thread.join();
        result
    }
}

impl Store {
    /// Does a job other than a generator's, within a time limit. It runs on a thread of its own,
    /// also since a client's runtime cannot run inside the caller's.
    pub(crate) fn with_backend<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Backend) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.check()?;
        let store = self.clone();
        let done =
            LimitedCalls::default().run(self.claim_limit(), move || work(&mut store.backend()));
        done.map_err(error_of).flatten().map_err(|error| error.about(self))
    }
}
