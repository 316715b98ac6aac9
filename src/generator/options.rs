//! A builder's settings, checked and with their defaults.

use std::sync::Arc;

use super::leasing::KeptLease;
use super::shared::{Running, SharedState};
use super::wait::Patience;
use crate::engine::{Engine, Setup};
use crate::error::Error;
use crate::events::Listener;
use crate::lockfree::Shards;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) setup: Setup,
    pub(super) shards: Option<usize>,
    pub(super) patience: Patience,
    pub(crate) listener: Listener,
}

impl Options {
    /// Starts what the engine's clock needs.
    pub(crate) fn run(&self, engine: Arc<Engine>, is_leased: bool) -> Result<Arc<Running>, Error> {
        Running::start(engine, self.setup.clock.mode.needs_ticker(is_leased))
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
