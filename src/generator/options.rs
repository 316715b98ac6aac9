//! A builder's settings, checked and with their defaults.

use std::sync::Arc;
use std::time::Duration;

use super::owner::Owner;
use super::shards::Shards;
use crate::clock::Kind;
use crate::engine::{Engine, Setup, start_ticker};
use crate::error::Error;
use crate::lease::Keeper;

#[derive(Clone, Debug)]
pub(super) struct Options {
    pub(super) setup: Setup,
    pub(super) shards: Option<usize>,
    pub(super) max_wait: Duration,
}

impl Options {
    /// Whether a generator built with `other` could stand in for one built with these.
    pub(super) fn act_like(&self, other: &Self) -> bool {
        let essence = |of: &Self| (of.setup.clock.kind, of.setup.max_lead, of.shards, of.max_wait);
        essence(self) == essence(other)
    }

    pub(super) fn owner(
        &self,
        engine: Arc<Engine>,
        keeper: Option<Keeper>,
    ) -> Result<Arc<Owner>, Error> {
        let (shards, max_wait) = (self.shards.map(Shards::new), self.max_wait);
        let mut owner = Owner { engine, shards, max_wait, keeper, ticker: None };
        if self.setup.clock.kind == Kind::Cached {
            owner.ticker = Some(start_ticker(owner.engine.clone())?);
        }
        Ok(Arc::new(owner))
    }
}
