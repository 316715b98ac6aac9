//! The nodes of a generator that has grown. Only the lease thread changes them.
//!
//! The orderings protect this: **a caller that sees a change here runs its CAS after all that came
//! before the change.** A node is added only once the word has reached the node's floor, and the ceiling
//! rises only once the word has left each node that was taken away. Every change is written with
//! `Release` and read with `Acquire`, so a CAS that expects an older word fails.

use crate::lockfree::sync::{AtomicU64, Ordering};
use crate::time::Tick;

/// The most nodes that a generator grows to. In the usual layout they hold 131 million IDs a second, and
/// the default pool has room for several such generators. Loom would try a thread switch at each empty
/// slot, so under loom there are only as many slots as the models use.
pub(crate) const MOST_NODES: usize = if cfg!(nivis_loom) { 4 } else { 32 };

pub(super) const EMPTY: u64 = u64::MAX;

#[derive(Debug)]
pub(super) struct NodeSet {
    /// Each node as its bits in an ID. The generator's own node is first, and the others are in no order.
    pub(super) slots: [Slot; MOST_NODES],
    /// The first tick in which only the generator's own node may be used. It only rises.
    pub(super) ceiling: Slot,
    /// The most nodes that one tick has used since the lease thread last asked. It only guides growth, so
    /// it is `Relaxed`.
    pub(super) most_used: AtomicU64,
}

#[derive(Debug)]
pub(super) struct Slot(pub(super) AtomicU64);

impl Slot {
    fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    pub(super) fn get(&self) -> u64 {
        // See the top of the file.
        self.0.load(Ordering::Acquire)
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

    pub(super) fn ceiling(&self) -> Tick {
        Tick(self.ceiling.get())
    }

    pub(super) fn note_used(&self, nodes: u64) {
        if nodes > self.most_used.load(Ordering::Relaxed) {
            self.most_used.store(nodes, Ordering::Relaxed);
        }
    }
}
