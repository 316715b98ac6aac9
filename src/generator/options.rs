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
    /// The build waits for the first claim, and fails if the claim fails.
    Awaited,
    /// The build returns at once, and the lease thread tries until a claim succeeds.
    InBackground,
}

impl Options {
    /// Starts the ticker, if the engine's clock needs one.
    pub(crate) fn run(&self, engine: Arc<Engine>, is_leased: bool) -> Result<Arc<Running>, Error> {
        let needs_ticker = self.setup.clock.mode.needs_ticker(is_leased);
        Running::start(engine, self.start_ticker.filter(|_| needs_ticker))
    }

    /// Makes the state of a generator that uses `running`.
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
