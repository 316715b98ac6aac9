//! Hands what the protocol grants to an engine.

use std::ops::Range;
use std::sync::Arc;

use super::protocol::Lessee;
use crate::engine::Engine;
use crate::error::Error;
use crate::events::Holding;
use crate::time::{Grant, Micros};

/// Does [`Lessee::reserve`].
pub(crate) type Reserve = Box<dyn FnMut(Range<u64>) -> Option<Micros> + Send>;

pub(super) struct LeasedEngine {
    pub(super) engine: Arc<Engine>,
    /// The latest lease, as events name it.
    pub(super) holding: Holding,
    pub(super) random: Box<dyn FnMut() -> Result<u64, Error> + Send>,
    pub(super) reserve: Reserve,
}

impl Lessee for LeasedEngine {
    fn random(&mut self) -> Result<u64, Error> {
        (self.random)()
    }

    fn reserve(&mut self, nodes: Range<u64>) -> Option<Micros> {
        (self.reserve)(nodes)
    }

    fn claimed(&mut self, node: u64, floor: Micros, ceiling: Micros) -> Result<Micros, Error> {
        // An engine that cannot move must stop, or later ceilings would extend its old node.
        self.engine.move_to(node, floor, ceiling).inspect_err(|_| _ = self.engine.close())?;
        (self.holding.node, self.holding.window) = (node, floor..ceiling);
        self.engine.events().claimed(&self.holding);
        Ok(self.engine.layout().start_of(self.engine.first_unused_tick()))
    }

    fn extended(&mut self, grant: Grant) {
        self.engine.extend(grant);
        if grant.ceiling > self.holding.window.end {
            self.holding.window.end = grant.ceiling;
            self.engine.events().renewed(&self.holding);
        }
    }

    fn record_lost(&mut self) {
        self.engine.events().record_lost(&self.holding);
    }

    fn lost(&mut self, _node: u64) {
        self.engine.events().lost(&self.holding);
    }
}

impl LeasedEngine {
    /// The engine is closed, and the store has taken its nodes back.
    pub(super) fn released(&mut self) {
        let window = &mut self.holding.window;
        if !window.is_empty() {
            window.end = self.engine.close().clamp(window.start, window.end);
            self.engine.events().released(&self.holding);
        }
    }
}
