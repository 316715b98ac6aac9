//! What the lease thread does to the word: it moves the word to another node, and adds and removes nodes.
//!
//! The orderings protect this: **no ID pairs the old node with the new
//! node's ceiling.** A move changes the word and then raises the ceiling with `Release`. A
//! caller that `Acquire`s that ceiling therefore runs its CAS after the move, and the CAS
//! fails if it expects the old node. If the new ceiling is the lower one, it is published first.
//!
//! And this: **no ID is on a node that has been taken away.** The node leaves the set, then the word
//! is written with `Release`, and then it changes. A caller that still expects the old word fails
//! its CAS, and one that `Acquire`s the new word no longer finds the node. In the same way, a caller
//! that finds the word on an added node also finds the mark [`GROWN`], and so heeds that node's ceiling.

use std::ops::Range;

use super::node_set::{EMPTY, NodeSet, Slot};
use super::{GROWN, Word};
use crate::lockfree::cas::advance;
use crate::lockfree::rule::Refusal;
use crate::lockfree::sync::Ordering;
use crate::time::Tick;

impl Word {
    /// Adds a node whose lease covers `window`. Returns false, and adds nothing, if the word's tick is
    /// still before the window, or if the other added nodes may be used after the window. The layout's node
    /// field must lie between the time and the sequence.
    pub(crate) fn add_node(&self, node_bits: u64, window: Range<Tick>) -> bool {
        if self.tick() < window.start || window.end < self.nodes.ceiling() {
            return false;
        }
        if self.nodes.iter().next().is_none() {
            self.nodes.insert(self.masks.node_bits(self.last()));
            self.set_ceiling(self.marked_ceiling() | GROWN);
            self.publish();
        }
        self.nodes.insert(node_bits)
    }

    /// Publishes a ceiling that the store has recorded for each added node.
    pub(crate) fn raise_added(&self, ceiling: Tick) {
        self.nodes.raise(ceiling);
    }

    /// Stops using an added node, and returns a tick that none of its IDs has reached.
    pub(crate) fn remove_node(&self, node_bits: u64) -> Tick {
        let own = self.node_bits();
        self.nodes.remove(node_bits);
        self.publish();
        let rule = |last| {
            self.masks.away_from(last, [node_bits, own], self.ceiling()).map(|state| (state, last))
        };
        // A word that is closed, or in the layout's last tick, opens no more ticks.
        let last = advance(&self.last, rule, || ()).unwrap_or_else(|_| self.close());
        if self.added_nodes().next().is_none() {
            self.nodes.remove(own);
            self.set_ceiling(self.ceiling().0);
        }
        self.masks.tick_of(last).next()
    }

    /// Shows what this thread has written so far to each caller that reads the word from now on.
    fn publish(&self) {
        // See the top of the file.
        self.last.fetch_or(0, Ordering::Release);
    }

    /// Returns the most nodes that one tick has used, and starts that count again. It is 0 if each tick
    /// used only one node.
    pub(crate) fn take_most_nodes_used(&self) -> u64 {
        self.nodes.take_most_used()
    }

    /// Goes on with another node, whose lease covers `floor..ceiling`, and says from which tick.
    /// No added node may be left.
    ///
    /// The first lease takes its sequence from `built`, the tick in which the generator was built.
    pub(crate) fn move_to(
        &self,
        node_bits: u64,
        floor: Tick,
        ceiling: Tick,
        built: Tick,
    ) -> Result<Tick, Refusal> {
        let fresh = self.masks.fresh(0, Tick(0), built)?;
        if ceiling < self.ceiling() {
            self.set_ceiling(ceiling.0);
            self.publish();
        }
        let rule = |last| {
            let from = if last == self.masks.unleased() { fresh } else { last };
            let moved = self.masks.below(ceiling, self.masks.moved(from, node_bits, floor)?);
            Ok((moved, moved))
        };
        let moved = advance(&self.last, rule, || ())?;
        self.raise(ceiling);
        Ok(self.masks.tick_of(moved))
    }
}

impl NodeSet {
    /// Says whether there was room.
    pub(super) fn insert(&self, node: u64) -> bool {
        self.slot_of(EMPTY).map(|slot| slot.set(node)).is_some()
    }

    fn remove(&self, node: u64) {
        if let Some(slot) = self.slot_of(node) {
            slot.set(EMPTY);
        }
    }

    fn slot_of(&self, node: u64) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.get() == node)
    }

    fn raise(&self, ceiling: Tick) {
        self.ceiling.set(ceiling.max(self.ceiling()).0);
    }

    fn take_most_used(&self) -> u64 {
        self.most_used.swap(0, Ordering::Relaxed)
    }
}

impl Slot {
    fn set(&self, value: u64) {
        // See the top of `node_set.rs`.
        self.0.store(value, Ordering::Release);
    }
}
