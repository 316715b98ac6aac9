//! The rule that says which IDs come next. It knows no atomics, clock or I/O.
//!
//! The rule's *state* is the last ID that was given out. The state is in the layout's own bit order, so a
//! call need not rearrange any bits.

#[cfg(feature = "store")]
mod leased;

use crate::layout::Layout;
use crate::time::Tick;

/// Set in the state of a generator that has stopped. No ID has this bit.
pub(crate) const CLOSED: u64 = 1 << 63;

/// A shard or local handle holds at most a 64th of a tick. One idle holder then leaves under 2% of
/// it unused, and on a wide sequence the word is still written only a few dozen times a tick.
pub(super) const RUN_SHARE: u64 = 64;

/// The masks that the rule needs of a layout whose time field is above its sequence.
#[derive(Clone, Copy, Debug)]
#[repr(C)] // What every call reads comes first, on the word's own cache line.
pub(crate) struct Masks {
    /// The distance between neighbouring IDs: the sequence's lowest bit.
    pub(crate) stride: u64,
    /// The bits that count within a tick: the sequence, and the nodes it carries into.
    within_a_tick: u64,
    /// The bits of the sequence that go on counting in the next tick, so that `id % n` is evenly spread
    /// even if each tick has one ID. The top two bits start again at zero, so every tick has room for at
    /// least three quarters of its IDs.
    carried: u64,
    time: u64,
    time_shift: u8,
    pub(super) last_tick: Tick,
}

/// The ticks that a call may enter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    /// No ID may be in an earlier tick.
    pub(crate) now: Tick,
    /// The latest tick that the clock and the allowed lead permit; at least `now`.
    pub(crate) limit: Tick,
}

impl Bounds {
    /// The clock is in `tick`, and there is no lead. In tick 0 that allows only what is left of
    /// the word's own tick.
    #[inline(always)]
    pub(crate) fn at(tick: Tick) -> Self {
        Self { now: tick, limit: tick }
    }
}

/// Neighbouring IDs of one tick; at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

/// The nodes that the rule can go to, when a generator has several. Each node is given as its bits in an
/// ID.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbours {
    pub(crate) lowest: Option<u64>,
    /// The lowest node that is above the last ID's node.
    pub(crate) above: Option<u64>,
}

/// Why no ID can be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The next ID is in this tick, which is past the limit.
    Until(Tick),
    /// The next ID is at or past the lease's ceiling.
    Ceiling,
    /// The next ID is past the layout's last tick.
    Ended,
    Closed,
}

impl Masks {
    /// `node_count` is a power of two that the layout allows.
    pub(crate) fn new(layout: &Layout, node_count: u64) -> Self {
        let (seq, time) = (layout.seq, layout.time);
        Self {
            stride: 1 << seq.shift,
            within_a_tick: ((node_count << seq.bits) - 1) << seq.shift,
            carried: (seq.max() >> 2) << seq.shift,
            time: time.max() << time.shift,
            time_shift: time.shift,
            last_tick: layout.last_tick(),
        }
    }

    /// The rule: up to `want` IDs after `last`, and at least one.
    ///
    /// `ceiling` and `bounds.limit` are checked on entering a tick. What is left of an entered
    /// tick is always allowed. The ceiling is never past the layout's end.
    #[inline(always)]
    pub(crate) fn next_run(
        &self,
        last: u64,
        bounds: Bounds,
        ceiling: impl FnOnce() -> Tick,
        want: u64,
    ) -> Result<Run, Refusal> {
        if last & CLOSED != 0 {
            return Err(Refusal::Closed);
        }
        let next = last + self.stride;
        let first = if self.tick_of(last) >= bounds.now && next & self.within_a_tick != 0 {
            next
        } else {
            let tick = self.tick_of(last).next().max(bounds.now);
            match tick {
                _ if tick >= ceiling() => {
                    return Err(if tick > self.last_tick {
                        Refusal::Ended
                    } else {
                        Refusal::Ceiling
                    });
                }
                _ if tick > bounds.limit => return Err(Refusal::Until(tick)),
                _ => self.compose(tick, self.node_bits(last), next),
            }
        };
        Ok(self.run_from(first, want, self.end_of_block(first)))
    }

    /// The rule for several nodes, which all have this ceiling. A tick opens on the lowest, and goes
    /// on to the next larger one whenever a node is full.
    pub(crate) fn next_run_among(
        &self,
        nodes: Neighbours,
        last: u64,
        bounds: Bounds,
        ceiling: Tick,
        want: u64,
    ) -> Result<Run, Refusal> {
        let tick = self.tick_of(last);
        let is_full = last == self.end_of_block(last) && last & CLOSED == 0;
        let first = match nodes.above {
            Some(node) if is_full && (bounds.now..ceiling).contains(&tick) => {
                self.compose(tick, node, 0)
            }
            _ => match (self.next_run(last, bounds, || ceiling, 1)?.first, nodes.lowest) {
                (first, Some(node)) if self.tick_of(first) > tick => {
                    self.compose(self.tick_of(first), node, first)
                }
                (first, _) => first,
            },
        };
        Ok(self.run_from(first, want, self.end_of_block(first)))
    }

    /// The state before the first lease. Its tick is full, so that every call meets the ceiling.
    pub(crate) fn unleased(&self) -> u64 {
        self.end_of_block(0)
    }

    /// The state of a new generator whose IDs are in `floor` or later. Its sequence starts at
    /// a hash of `now`, so that short-lived processes do not all land in one `id % n`.
    pub(crate) fn fresh(&self, node_bits: u64, floor: Tick, now: Tick) -> Result<u64, Refusal> {
        // The factor is 2^64 divided by the golden ratio, which spreads the product's top bits evenly.
        let hash = now.0.wrapping_mul(0x9E37_79B9_7F4A_7C15).reverse_bits();
        if floor > self.last_tick {
            return Err(Refusal::Ended);
        }
        Ok(self.compose(floor, node_bits, hash.wrapping_mul(self.stride)))
    }

    #[inline(always)]
    fn compose(&self, tick: Tick, node_bits: u64, sequence: u64) -> u64 {
        tick.0 << self.time_shift | node_bits | (sequence & self.carried)
    }

    #[inline]
    pub(crate) fn tick_of(&self, state: u64) -> Tick {
        Tick((state & self.time) >> self.time_shift)
    }

    /// The first of the generator's nodes, at its place in an ID.
    #[inline]
    pub(crate) fn node_bits(&self, state: u64) -> u64 {
        state & !(CLOSED | self.time | self.within_a_tick)
    }

    /// Returns a value that no ID of the tick of `state` is above, on any node that a generator can grow
    /// to.
    #[inline]
    pub(crate) fn end_of_tick(&self, state: u64) -> u64 {
        state | ((1 << self.time_shift) - 1)
    }

    /// The greatest ID with the tick and the block of nodes of `state`.
    #[inline]
    pub(crate) fn end_of_block(&self, state: u64) -> u64 {
        state | self.within_a_tick
    }

    pub(crate) fn len_of(&self, run: Run) -> u64 {
        self.distance(run.first, run.last) + 1
    }

    /// The number of steps from the ID `earlier` up to the ID `later`, within one tick.
    pub(crate) fn distance(&self, earlier: u64, later: u64) -> u64 {
        later.saturating_sub(earlier) >> self.stride.trailing_zeros()
    }

    /// Whether an ID's sequence is a multiple of `of`, which is a power of two.
    #[inline(always)]
    pub(crate) fn is_multiple(&self, id: u64, of: u64) -> bool {
        id & self.within_a_tick & self.stride.wrapping_mul(of - 1) == 0
    }

    /// Up to `want` IDs from `first` on, and at least that one, with none after `end`.
    #[inline(always)]
    pub(crate) fn run_from(&self, first: u64, want: u64, end: u64) -> Run {
        let more = want.saturating_sub(1).saturating_mul(self.stride);
        Run { first, last: first + more.min(end - first) }
    }

    /// How many IDs the holder of a run asks for next, if it may have one `share`-th of a tick.
    ///
    /// Runs double while they are used up within their tick, and start from one in each new
    /// tick, so less is left unused than was used.
    pub(crate) fn next_run_len(&self, len: u64, used_up: bool, share: u64) -> u64 {
        if used_up {
            (len * 2).clamp(1, self.distance(0, self.within_a_tick) / share + 1)
        } else {
            1
        }
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests;
