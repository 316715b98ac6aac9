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
    /// The lease of each extra node, as events name it.
    pub(super) extras: Vec<LeaseInfo>,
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

    fn grew(&mut self, node: u64, window: Range<Micros>) -> bool {
        let floor = self.exclude_storeless(node..node + 1).map(|used| window.start.max(used));
        let is_used = floor.is_some_and(|floor| self.engine.add_node(node, floor..window.end));
        if is_used {
            let extra = LeaseInfo { node, window, ..self.lease.clone() };
            self.engine.events().claimed(&extra);
            self.extras.push(extra);
        }
        is_used
    }

    fn extended_extras(&mut self, ceiling: Micros) {
        self.engine.extend_added_nodes(ceiling);
    }

    fn shrank(&mut self, node: u64, is_lost: bool) -> Micros {
        // The node must count as in use until the engine has really left it.
        self.exclude_storeless(node..node + 1);
        let used_until = self.engine.remove_node(node);
        for mut extra in self.extras.extract_if(.., |extra| extra.node == node) {
            extra.window.end = used_until;
            match is_lost {
                true => self.engine.events().lost(&extra),
                false => self.engine.events().released(&extra),
            }
        }
        used_until
    }

    fn record_lost(&mut self) {
        self.engine.events().record_lost(&self.lease);
    }

    fn revoked(&mut self) {
        self.engine.end_the_lease();
    }

    fn lost(&mut self, _node: u64, _is_taken: bool) {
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
        for mut extra in self.extras.drain(..) {
            extra.window.end = self.lease.window.end;
            self.engine.events().released(&extra);
        }
    }
}
