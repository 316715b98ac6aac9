//! The nodes of a generator that has grown. Only the lease thread changes them.
//!
//! The orderings protect this: **no ID of a node is below its floor.** A node is put here with
//! `Release` once the word has reached that floor. A caller that `Acquire`s it therefore runs its CAS
//! later, and the CAS fails if it expects an earlier tick.

use super::sync::{AtomicU64, Ordering};

/// In the usual layout that is 131 million IDs a second, which is more than calls to one word can
/// take. It leaves the default pool room for many such generators.
pub(crate) const MOST_NODES: usize = 32;

const EMPTY: u64 = u64::MAX;

/// Each node is at its place in an ID. They are in no order, except that the generator's own is first.
#[derive(Debug)]
pub(super) struct NodeSet {
    slots: [AtomicU64; MOST_NODES],
    /// The most nodes that one tick has used since it was last asked. It is only a hint, so `Relaxed`.
    most_used: AtomicU64,
}

impl NodeSet {
    pub(super) fn new() -> Self {
        Self { slots: [EMPTY; MOST_NODES].map(AtomicU64::new), most_used: AtomicU64::new(0) }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u64> {
        // See the top of the file.
        self.slots.iter().map(|slot| slot.load(Ordering::Acquire)).filter(|&node| node != EMPTY)
    }

    /// Says whether there was room.
    pub(super) fn insert(&self, node: u64) -> bool {
        // See the top of the file.
        self.slot_of(EMPTY).map(|slot| slot.store(node, Ordering::Release)).is_some()
    }

    pub(super) fn remove(&self, node: u64) {
        // Relaxed: the word publishes this.
        self.slot_of(node).into_iter().for_each(|slot| slot.store(EMPTY, Ordering::Relaxed));
    }

    fn slot_of(&self, node: u64) -> Option<&AtomicU64> {
        // Relaxed: the one writer reads its own writes.
        self.slots.iter().find(|slot| slot.load(Ordering::Relaxed) == node)
    }

    pub(super) fn note_used(&self, nodes: u64) {
        if nodes > self.most_used.load(Ordering::Relaxed) {
            self.most_used.store(nodes, Ordering::Relaxed);
        }
    }

    pub(super) fn take_most_used(&self) -> u64 {
        self.most_used.swap(0, Ordering::Relaxed)
    }
}
