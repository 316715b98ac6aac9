//! The states that the word goes on from, when its lease takes it to another node.

use super::{CLOSED, Masks, Refusal};
use crate::time::Tick;

impl Masks {
    /// Returns a state above `last` that is not on the node `left`. If `last` is on another node and has
    /// room, the state just skips one ID. Otherwise the state is on the node `own` in the next tick, and
    /// has no ID left there if the ceiling forbids that tick.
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

    /// Returns `state` if its tick is below the ceiling. Otherwise returns the last ID of that tick, so
    /// that no ID is left.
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
