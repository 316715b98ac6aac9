//! What the choice of a node needs to know of a layout and a pool.

use super::{Layout, Pool};

impl Layout {
    /// The bits of a node that outrank time. A generator's IDs only increase if these never fall.
    pub(crate) fn rank_of(&self, node: u64) -> u64 {
        self.place_node(node) >> self.time.top()
    }

    /// Whether a larger node gives larger IDs within a tick, and not beyond it.
    pub(crate) fn has_node_between_time_and_sequence(&self) -> bool {
        let bits = self.place_node(self.max_node());
        bits >> self.time.shift == 0 && bits.trailing_zeros() >= self.seq.top().into()
    }
}

impl Pool {
    /// The first node of each block, ascending.
    pub(crate) fn starts(self) -> impl Iterator<Item = u64> {
        let next =
            move |start: &u64| start.checked_add(self.step).filter(|&next| next <= self.last);
        std::iter::successors(Some(self.first), next)
    }

    /// How many blocks it has.
    pub(crate) fn len(self) -> u64 {
        (self.last - self.first) / self.step + 1
    }
}
