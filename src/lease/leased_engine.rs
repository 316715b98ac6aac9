//! Hands what the protocol grants to an engine.

use std::ops::Range;
use std::sync::Arc;

use super::protocol::GeneratorSide;
use crate::engine::Engine;
use crate::error::Error;
use crate::events::LeaseInfo;
use crate::time::{Grant, Micros};

/// Does [`GeneratorSide::exclude_storeless`].
pub(crate) type ExcludeStoreless = Box<dyn FnMut(Range<u64>) -> Option<Micros> + Send>;

pub(super) struct LeasedEngine {
    pub(super) engine: Arc<Engine>,
    /// The latest lease, as events name it.
    pub(super) lease: LeaseInfo,
    pub(super) random: Box<dyn FnMut() -> Result<u64, Error> + Send>,
    pub(super) exclude_storeless: ExcludeStoreless,
}

impl GeneratorSide for LeasedEngine {
    fn random(&mut self) -> Result<u64, Error> {
        (self.random)()
    }

    fn exclude_storeless(&mut self, nodes: Range<u64>) -> Option<Micros> {
        (self.exclude_storeless)(nodes)
    }

    fn claimed(&mut self, node: u64, floor: Micros, ceiling: Micros) -> Result<Micros, Error> {
        // An engine that cannot move must stop, or later ceilings would extend its old node.
        self.engine.move_to(node, floor, ceiling).inspect_err(|_| _ = self.engine.close())?;
        (self.lease.node, self.lease.window) = (node, floor..ceiling);
        self.engine.events().claimed(&self.lease);
        Ok(self.engine.layout().start_of(self.engine.first_unused_tick()))
    }

    fn extended(&mut self, grant: Grant) {
        self.engine.extend(grant);
        if grant.ceiling > self.lease.window.end {
            self.lease.window.end = grant.ceiling;
            self.engine.events().renewed(&self.lease);
        }
    }

    fn record_lost(&mut self) {
        self.engine.events().record_lost(&self.lease);
    }

    fn lost(&mut self, _node: u64) {
        self.engine.events().lost(&self.lease);
    }
}

impl LeasedEngine {
    /// The engine is closed, and the store has taken its nodes back.
    pub(super) fn released(&mut self) {
        let window = &mut self.lease.window;
        if !window.is_empty() {
            window.end = self.engine.close().clamp(window.start, window.end);
            self.engine.events().released(&self.lease);
        }
    }
}
