//! A builder's settings, checked and with their defaults.

use std::sync::Arc;
use std::time::Duration;

use super::shared::SharedState;
use crate::engine::{Engine, Setup, start_ticker};
use crate::error::Error;
use crate::lease::LeaseThread;
use crate::lockfree::Shards;

#[derive(Clone, Debug)]
pub(super) struct Options {
    pub(super) setup: Setup,
    pub(super) shards: Option<usize>,
    pub(super) max_wait: Duration,
}

impl Options {
    /// Whether a generator built with `other` could stand in for one built with these.
    pub(super) fn behave_like(&self, other: &Self) -> bool {
        let essence = |of: &Self| (of.setup.clock.mode, of.setup.max_lead, of.shards, of.max_wait);
        essence(self) == essence(other)
    }

    pub(super) fn share(
        &self,
        engine: Arc<Engine>,
        lease_thread: Option<LeaseThread>,
    ) -> Result<Arc<SharedState>, Error> {
        let (shards, max_wait) = (self.shards.map(Shards::new), self.max_wait);
        let mut shared = SharedState {
            engine,
            shards,
            max_wait,
            lease_thread,
            ticker: None,
            #[cfg(feature = "tokio")]
            waiting_tasks: Arc::default(),
        };
        if self.setup.clock.mode.needs_ticker(shared.lease_thread.is_some()) {
            shared.ticker = Some(start_ticker(shared.engine.clone())?);
        }
        Ok(Arc::new(shared))
    }
}
