//! Making IDs on several nodes, once a generator has grown.

use super::Word;
use crate::lockfree::rule::{Bounds, Neighbours, Refusal, Run};

impl Word {
    #[cold]
    #[inline(never)]
    pub(super) fn rule_for_any_nodes(
        &self,
        last: u64,
        bounds: Bounds,
        want: u64,
    ) -> Result<Run, Refusal> {
        let (ceiling, added_until) = (self.ceiling(), self.nodes.ceiling());
        let (mut nodes, mut passed) = (Neighbours { lowest: None, above: None }, 0);
        let (mut own, present) = (None, self.masks.node_bits(last));
        for node in self.nodes.iter() {
            own = own.or(Some(node));
            let least = |so_far: Option<u64>| Some(so_far.map_or(node, |it| it.min(node)));
            nodes.lowest = least(nodes.lowest);
            match node > present {
                true => nodes.above = least(nodes.above),
                false => passed += 1,
            }
        }
        let run = self.masks.next_run_among(nodes, last, bounds, ceiling, want)?;
        if self.masks.tick_of(run.first) >= added_until {
            let only_own = Neighbours { lowest: own, above: None };
            return self.masks.next_run_among(only_own, last, bounds, ceiling, want);
        }
        if self.masks.tick_of(run.first) == self.masks.tick_of(last) {
            self.nodes.note_used(passed + 1);
        }
        Ok(run)
    }

    /// The generator's own node, which it has whether or not it has grown.
    pub(crate) fn node_bits(&self) -> u64 {
        self.nodes.iter().next().unwrap_or_else(|| self.masks.node_bits(self.last()))
    }

    /// The nodes that were added.
    pub(crate) fn added_nodes(&self) -> impl Iterator<Item = u64> {
        self.nodes.iter().skip(1)
    }
}
