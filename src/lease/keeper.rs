//! The generator's end of the thread that keeps its lease: start it, ask it, stop it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::lessee::{LeasedEngine, Reserve};
use super::pool::Pool;
use super::protocol::Request;
use super::renewal::Renewal;
use crate::engine::{Background, Engine};
use crate::error::{Error, ErrorKind};
use crate::events::Holding;
use crate::store::{RETRY_AFTER, Store, stretched};

/// How long `build` waits at most, by default. A claim gives up sooner by itself; this is for a hung disk.
const CLAIM_LIMIT: Duration = Duration::from_secs(30);
/// How long `close` waits at most, by default: one call under way, and then the release.
const RELEASE_LIMIT: Duration = Duration::from_secs(5);

/// What a generator asks of its keeper.
pub(crate) struct Terms {
    pub(crate) store: Store,
    pub(crate) pool: Pool,
    /// The label in records and events, if it is not the default.
    pub(crate) holder: Option<String>,
    pub(crate) first_claim: FirstClaim,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FirstClaim {
    /// Starting waits for it, and fails with it.
    Awaited,
    /// It is tried until it succeeds.
    InBackground,
}

#[derive(Debug)]
pub(crate) struct Keeper {
    mailbox: Arc<Mailbox>,
    store: Store,
    thread: Background,
}

/// Where the thread leaves its results.
#[derive(Debug, Default)]
pub(super) struct Mailbox {
    results: Mutex<Results>,
    changed: Condvar,
}

#[derive(Debug, Default)]
pub(super) struct Results {
    pub(super) claimed: Option<Result<(), Error>>,
    /// Set as the thread's last act.
    pub(super) released: Option<Result<(), Error>>,
    pub(super) last_error: Option<Error>,
    /// Set once a caller has given up on the thread, so that the next does not wait again.
    too_late: Option<Error>,
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn post(&self, change: impl FnOnce(&mut Results)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }
}

impl Keeper {
    /// Starts the thread that gives `engine` a node.
    pub(crate) fn start(
        Terms { store, pool, holder, first_claim }: Terms,
        engine: &Arc<Engine>,
        reserve: Reserve,
    ) -> Result<Self, Error> {
        let (layout, holder) = (engine.layout(), holder.unwrap_or_else(holder_name));
        let request =
            Request { layout, pool, term: store.term_for(&layout)?, holder: holder.clone() };
        let namespace = store.check()?.to_owned();
        let lessee = LeasedEngine {
            engine: engine.clone(),
            holding: Holding { namespace, holder, node_count: pool.width, ..Holding::default() },
            random: Box::new(|| getrandom::u64().map_err(|why| Error::system("random bytes", why))),
            reserve,
        };
        let mailbox = Arc::<Mailbox>::default();
        let thread = {
            let (store, mailbox) = (store.clone(), mailbox.clone());
            Background::start("nivis-lease", move || {
                Renewal::new(request, lessee, store, mailbox).run(first_claim)
            })?
        };
        engine.set_keeper(thread.handle());
        let keeper = Self { mailbox, store, thread };
        if first_claim == FirstClaim::InBackground {
            return Ok(keeper);
        }
        match keeper.wait(CLAIM_LIMIT, "claimed", |results| &results.claimed) {
            Ok(()) => Ok(keeper),
            Err(error) => {
                // Why the claim failed matters more than how the thread ended.
                let _ = keeper.close(engine);
                Err(error)
            }
        }
    }

    /// Closes `engine`, and waits for its lease to be released and the thread to end.
    pub(crate) fn close(&self, engine: &Engine) -> Result<(), Error> {
        engine.close();
        engine.wake_keeper();
        let released = self.wait(RELEASE_LIMIT, "released", |results| &results.released);
        if self.mailbox.lock().released.is_some() {
            self.thread.join();
        }
        released
    }

    /// Why the latest contact with the store failed, or what it found to be wrong.
    pub(crate) fn last_error(&self) -> Option<Error> {
        self.mailbox.lock().last_error.clone()
    }

    fn wait(
        &self,
        limit: Duration,
        what: &str,
        result: impl Fn(&Results) -> &Option<Result<(), Error>>,
    ) -> Result<(), Error> {
        let limit = stretched(limit, self.store.call_timeout());
        let is_open =
            |results: &mut Results| result(results).is_none() && results.too_late.is_none();
        let waited = self.mailbox.changed.wait_timeout_while(self.mailbox.lock(), limit, is_open);
        let (mut results, _) = waited.unwrap_or_else(PoisonError::into_inner);
        result(&results).clone().unwrap_or_else(|| {
            let message = format!("the lease was not {what} within {limit:?}");
            let late = self.store.named_in(&Error::described(
                ErrorKind::StoreUnavailable,
                message,
                Some(RETRY_AFTER),
            ));
            Err(results.too_late.get_or_insert(late).clone())
        })
    }
}

/// `host:pid`, for people who list the nodes. Nothing relies on it.
fn holder_name() -> String {
    let host = hostname::get().unwrap_or_else(|_| "unknown".into());
    let host = host.to_string_lossy();
    let host = host.chars().filter(char::is_ascii_graphic);
    format!("{}:{}", host.take(64).collect::<String>(), std::process::id())
}
