//! The generator's handle on its lease thread: it starts the thread, asks for its results, and stops the
//! thread.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::calibration;
use super::leased_engine::LeasedEngine;
use super::mailbox::{Mailbox, Results};
use super::protocol::Request;
use super::runner::Runner;
use crate::engine::Engine;
use crate::error::Error;
use crate::generator::{FirstClaim, KeptLease};
use crate::store::{Store, unavailable, without_panic};
use crate::sys::thread::Background;

/// How long `close` waits at most, by default: one call under way, and then the release.
const RELEASE_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(crate) struct LeaseThread {
    mailbox: Arc<Mailbox>,
    /// Only the lease thread owns the store, so that a user's custom store is dropped when the thread ends.
    store_name: String,
    release_limit: Duration,
    thread: Background,
}

impl LeaseThread {
    /// Starts the thread that gives the generator a node.
    pub(super) fn start(
        store: Store,
        request: Request,
        generator: LeasedEngine,
        first_claim: FirstClaim,
    ) -> Result<Self, Error> {
        let engine = generator.engine.clone();
        let (mailbox, store_name) = (Arc::<Mailbox>::default(), store.to_string());
        let (claim_limit, release_limit) = (store.claim_limit(), store.stretched(RELEASE_LIMIT));
        let thread = {
            let (mailbox, engine) = (mailbox.clone(), engine.clone());
            Background::start("nivis-lease", move || {
                let ended = without_panic(|| {
                    Ok(Runner::new(request, generator, &store, mailbox.clone()).run(first_claim))
                });
                // After a panic, calls must not go on trusting the last beat.
                engine.stop_the_pulse();
                mailbox.post_the_end(ended);
            })?
        };
        engine.set_lease_thread(thread.handle());
        let lease_thread = Self { mailbox, store_name, release_limit, thread };
        if first_claim == FirstClaim::InBackground {
            return Ok(lease_thread);
        }
        match lease_thread.wait(claim_limit, "claimed", |results| &results.claimed) {
            Ok(()) => Ok(lease_thread),
            Err(error) => {
                // Why the claim failed matters more than how the thread ended.
                let _ = lease_thread.close(&engine, Duration::ZERO);
                Err(error)
            }
        }
    }

    fn unavailable(&self, message: String) -> Error {
        unavailable(message).about(&self.store_name)
    }

    fn wait(
        &self,
        limit: Duration,
        what: &str,
        result: impl Fn(&Results) -> &Option<Result<(), Error>>,
    ) -> Result<(), Error> {
        let is_open =
            |results: &mut Results| result(results).is_none() && results.too_late.is_none();
        let waited = self.mailbox.changed.wait_timeout_while(self.mailbox.lock(), limit, is_open);
        let (mut results, _) = waited.unwrap_or_else(PoisonError::into_inner);
        result(&results).clone().unwrap_or_else(|| {
            let cause =
                results.last_error.as_ref().map(|error| format!("; the last error was: {error}"));
            let late = self.unavailable(format!(
                "the lease was not {what} within {limit:?}{}",
                cause.unwrap_or_default()
            ));
            Err(results.too_late.get_or_insert(late).clone())
        })
    }
}

impl KeptLease for LeaseThread {
    fn close(&self, engine: &Engine, waited: Duration) -> Result<(), Error> {
        engine.close();
        engine.wake_lease_thread();
        let limit = self.release_limit.saturating_sub(waited);
        let released = self.wait(limit, "released", |results| &results.released);
        if self.mailbox.lock().released.is_some() {
            self.thread.join();
            calibration::finish();
        }
        released
    }

    fn last_error(&self) -> Option<Error> {
        let results = self.mailbox.lock();
        // A disk cannot be given a time limit, so a call to it may never fail.
        let late = results.call.filter(|(began, limit)| began.elapsed() > *limit);
        let late = late.map(|(began, _)| {
            self.unavailable(format!("no answer for {} s", began.elapsed().as_secs()))
        });
        results.last_error.clone().or(late)
    }
}
