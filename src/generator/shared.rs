//! What a generator's clones own together. Background threads hold only the engine, so this state is
//! dropped with the last clone.
//!
//! The atomics are `Relaxed`: the flag and the count guard no data, and the word orders the IDs.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::wait::Patience;
use crate::engine::Engine;
use crate::error::Error;
use crate::events::Listener;
use crate::lockfree::Shards;
use crate::lockfree::sync::cold_path;
use crate::sys::thread::Background;

/// Whatever keeps a generator's lease.
pub(crate) trait KeptLease: Debug + Send + Sync + RefUnwindSafe {
    /// Closes `engine`, and waits for its lease to be released. `waited` is how much of the time
    /// limit is used up.
    fn close(&self, engine: &Engine, waited: Duration) -> Result<(), Error>;

    /// Why the latest contact with the store failed, or what that contact found to be wrong.
    fn last_error(&self) -> Option<Error>;
}

/// Starts a ticker. It is a function pointer, so that a program which chooses no clock contains no code for
/// threads.
pub(super) type StartTicker = fn(Arc<Engine>) -> Result<Background, Error>;

/// An engine with its ticker. Generators without a store share one `Running` if they have the same node.
#[derive(Debug)]
pub(crate) struct Running {
    pub(crate) engine: Arc<Engine>,
    ticker: Option<Background>,
    /// How many open generators use the engine. A count of 0 never rises again.
    users: AtomicUsize,
}

impl Running {
    /// The result has one user.
    pub(super) fn start(
        engine: Arc<Engine>,
        ticker: Option<StartTicker>,
    ) -> Result<Arc<Self>, Error> {
        let ticker = ticker.map(|start| start(engine.clone())).transpose()?;
        Ok(Arc::new(Self { engine, ticker, users: AtomicUsize::new(1) }))
    }

    /// Adds a user, unless the last one has left.
    pub(super) fn join(self: Arc<Self>) -> Option<Arc<Self>> {
        let one_more = |users| (users > 0).then_some(users + 1);
        self.users.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).ok().map(|_| self)
    }

    pub(super) fn has_users(&self) -> bool {
        self.users.load(Ordering::Relaxed) > 0
    }

    fn stop(&self) {
        self.engine.close();
        self.ticker.iter().for_each(Background::join);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

#[derive(Debug)]
pub(crate) struct SharedState {
    pub(super) is_closed: AtomicBool,
    pub(crate) running: Arc<Running>,
    pub(super) shards: Option<Shards>,
    pub(super) patience: Patience,
    pub(super) listener: Listener,
    pub(super) lease: Option<Box<dyn KeptLease>>,
    #[cfg(feature = "tokio")]
    pub(super) waiting_tasks: Arc<super::waiting_tasks::WaitingTasks>,
}

impl SharedState {
    /// The lease, unless its thread was left behind in the parent process.
    pub(super) fn kept_lease(&self) -> Option<&dyn KeptLease> {
        self.lease.as_deref().filter(|_| !self.running.engine.is_forked())
    }

    /// Fails if this generator is closed. The engine cannot tell, since other generators may still use the
    /// engine.
    #[inline(always)]
    pub(super) fn check_open(&self) -> Result<(), Error> {
        if self.is_closed.load(Ordering::Relaxed) {
            cold_path();
            return Err(Error::CLOSED);
        }
        Ok(())
    }

    pub(super) fn is_closed(&self) -> bool {
        self.check_open().is_err() || self.running.engine.is_closed()
    }

    /// Closes this generator. `waited` is how much of the time limit for the release is used up already.
    pub(crate) fn close_after(&self, waited: Duration) -> Result<(), Error> {
        if !self.is_closed.swap(true, Ordering::Relaxed) {
            self.running.users.fetch_sub(1, Ordering::Relaxed);
        }
        if !self.running.has_users() {
            self.running.stop();
        }
        self.kept_lease().map_or(Ok(()), |lease| lease.close(&self.running.engine, waited))
    }
}

impl Drop for SharedState {
    fn drop(&mut self) {
        // A lease that could not be released runs out by itself. A user who wants the error calls `close`.
        let _ = self.close_after(Duration::ZERO);
    }
}
