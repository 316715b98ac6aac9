//! Hands what the protocol grants to an engine.

use std::ops::Range;
use std::sync::Arc;

use super::protocol::Lessee;
use crate::engine::Engine;
use crate::error::Error;
use crate::events;
use crate::time::Micros;

/// Does [`Lessee::reserve`].
pub(crate) type Reserve = Box<dyn FnMut(Range<u64>) -> Option<Micros> + Send>;

pub(super) struct LeasedEngine {
    pub(super) engine: Arc<Engine>,
    pub(super) namespace: String,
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

    fn claimed(&mut self, node: u64, floor: Micros, ceiling: Micros) -> Result<(), Error> {
        // An engine that cannot move must stop, or later ceilings would extend its old node.
        self.engine.move_to(node, floor, ceiling).inspect_err(|_| _ = self.engine.close())?;
        events::claimed(&self.namespace, node);
        Ok(())
    }

    fn extended(&mut self, ceiling: Micros, wall_minus_steady: Micros) {
        self.engine.extend(ceiling, wall_minus_steady);
    }

    fn lost(&mut self, node: u64) {
        events::lost(&self.namespace, node);
    }
}
