//! The nodes of a generator that has grown. Only the lease thread changes them.
//!
//! The orderings protect this: **a caller that sees a change here runs its CAS after all that came
//! before the change.** A node is added only once the word has reached the node's floor, and the ceiling
//! rises only once the word has left each node that was taken away. Every change is written with
//! `Release` and read with `Acquire`, so a CAS that expects an older word fails.

use super::sync::{AtomicU64, Ordering};
use crate::time::Tick;

/// In the usual layout that is 131 million IDs a second, which is more than calls to one word can
/// take. It leaves the default pool room for several such generators. Loom would try a thread
/// switch at each empty slot, so its models have only as many as they use.
pub(crate) const MOST_NODES: usize = if cfg!(nivis_loom) { 4 } else { 32 };

const EMPTY: u64 = u64::MAX;

#[derive(Debug)]
pub(super) struct NodeSet {
    /// Each node is at its place in an ID. They are in no order, except that the generator's own is first.
    slots: [Slot; MOST_NODES],
    /// The first tick in which only the generator's own node may be used. It only rises.
    ceiling: Slot,
    /// The most nodes that one tick has used since it was last asked. It is only a hint, so `Relaxed`.
    most_used: AtomicU64,
}

#[derive(Debug)]
struct Slot(AtomicU64);

impl Slot {
    fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    fn get(&self) -> u64 {
        // See the top of the file.
        self.0.load(Ordering::Acquire)
    }

    fn set(&self, value: u64) {
        // See the top of the file.
        self.0.store(value, Ordering::Release);
    }
}

impl NodeSet {
    pub(super) fn new() -> Self {
        let slots = [EMPTY; MOST_NODES].map(Slot::new);
        Self { slots, ceiling: Slot::new(0), most_used: AtomicU64::new(0) }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u64> {
        self.slots.iter().map(Slot::get).filter(|&node| node != EMPTY)
    }

    /// Says whether there was room.
    pub(super) fn insert(&self, node: u64) -> bool {
        self.slot_of(EMPTY).map(|slot| slot.set(node)).is_some()
    }

    pub(super) fn remove(&self, node: u64) {
        if let Some(slot) = self.slot_of(node) {
            slot.set(EMPTY);
        }
    }

    fn slot_of(&self, node: u64) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.get() == node)
    }

    pub(super) fn ceiling(&self) -> Tick {
        Tick(self.ceiling.get())
    }

    pub(super) fn raise(&self, ceiling: Tick) {
        self.ceiling.set(ceiling.max(self.ceiling()).0);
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
