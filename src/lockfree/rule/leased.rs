//! The states that the word goes on from, when its lease takes it to another node.

use super::{CLOSED, Masks, Refusal};
use crate::time::Tick;

impl Masks {
    /// A state above `last` that is not on the node `left`. It skips one ID if that will do, and else
    /// goes on with `own` in the next tick. It has no ID left there if that tick is not allowed.
    pub(crate) fn away_from(
        &self,
        last: u64,
        [left, own]: [u64; 2],
        ceiling: Tick,
    ) -> Result<u64, Refusal> {
        if last < self.end_of_block(last) && last & CLOSED == 0 && self.node_bits(last) != left {
            return Ok(last + self.stride);
        }
        Ok(self.below(ceiling, self.moved(last, own, Tick(0))?))
    }

    /// The same state; but with no ID left in its tick, if that tick is not below the ceiling.
    pub(crate) fn below(&self, ceiling: Tick, state: u64) -> u64 {
        if self.tick_of(state) < ceiling { state } else { self.end_of_block(state) }
    }

    /// The state that goes on after `last` on another node, from `floor` or a later tick.
    pub(crate) fn moved(&self, last: u64, node_bits: u64, floor: Tick) -> Result<u64, Refusal> {
        let tick = self.tick_of(last).next().max(floor);
        match tick {
            _ if last & CLOSED != 0 => Err(Refusal::Closed),
            _ if tick > self.last_tick => Err(Refusal::Ended),
            _ => Ok(self.compose(tick, node_bits, last)),
        }
    }
}
