//! A builder's settings, checked and with their defaults.

use std::sync::Arc;

use super::shared::{KeptLease, Running, SharedState, StartTicker};
use super::wait::Patience;
use crate::engine::{Engine, Setup};
use crate::error::Error;
use crate::events::Listener;
use crate::lockfree::Shards;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) setup: Setup,
    pub(super) start_ticker: Option<StartTicker>,
    pub(super) shards: Option<usize>,
    pub(super) patience: Patience,
    pub(crate) listener: Listener,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FirstClaim {
    /// Starting waits for it, and fails with it.
    Awaited,
    /// It is tried until it succeeds.
    InBackground,
}

impl Options {
    /// Starts what the engine's clock needs.
    pub(crate) fn run(&self, engine: Arc<Engine>, is_leased: bool) -> Result<Arc<Running>, Error> {
        let needs_ticker = self.setup.clock.mode.needs_ticker(is_leased);
        Running::start(engine, self.start_ticker.filter(|_| needs_ticker))
    }

    /// A generator's state, as one of the users of `running`.
    pub(crate) fn share(
        &self,
        running: Arc<Running>,
        lease: Option<Box<dyn KeptLease>>,
    ) -> Arc<SharedState> {
        Arc::new(SharedState {
            is_closed: false.into(),
            running,
            shards: self.shards.map(Shards::new),
            patience: self.patience,
            listener: self.listener.clone(),
            lease,
            #[cfg(feature = "tokio")]
            waiting_tasks: Arc::default(),
        })
    }
}
