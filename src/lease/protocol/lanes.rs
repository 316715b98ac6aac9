//! The three lanes of a pool. **A lane's rule bounds the leases on its nodes,** so a newcomer knows
//! without any record when a lease that the store has forgotten must be over.
//!
//! | Lane | A lease there ends | So after a change of the store, a node is safe |
//! |---|---|---|
//! | Main | within a term | after the longest term |
//! | Short | within [`SHORT_TERM`] | after [`SHORT_TERM`] |
//! | Spare | before the node's next turn | during its turn, except for claims of that same turn |
//!
//! A small pool has too few nodes for turns. Its spare nodes are safe after one change only.

use super::Request;
use crate::layout::Pool;
use crate::time::Micros;

/// The longest lease in the short lane, by the store's clock.
pub(super) const SHORT_TERM: Micros = Micros::secs(10);
/// How long each spare node is open to claims, once in each [`ROUND`].
pub(super) const TURN: Micros = Micros::secs(30);
/// A turn, the six minutes until the main lane opens, four fifths of the default term, and some slack.
/// So a holder with the default term gets to the main lane before its lease is shorter than usual.
pub(super) const ROUND: Micros = Micros::secs(640);

/// The lanes alternate in runs of this many nodes, so that pools which overlap agree on them, and
/// so do holders of one node and of up to this many.
const LONGEST_RUN: u64 = 32;
/// From this many blocks on, a pool nearly always has a spare node whose turn it is.
const LARGE_POOL: u64 = 128;
/// A pool of fewer blocks has no short lane, and so no growth on a server.
const LEAST_POOL_WITH_A_SHORT_LANE: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Main,
    Spare,
    Short,
}

/// How far a lease may reach, apart from its term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Limit {
    None,
    /// The start of the node's next turn.
    NextTurn(Micros),
    /// [`SHORT_TERM`] ahead of the store's clock.
    ShortTerm,
}

/// How one pool is divided.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes {
    pool: Pool,
    /// In blocks.
    run: u64,
    /// Whether a generator with this layout and pool could have extra nodes.
    is_fit_to_grow: bool,
}

impl Lanes {
    /// Where the node is the top field, a holder can only move up. The lanes then alternate node
    /// by node, so that each node has one of every other lane close above it.
    pub(super) fn of(request: &Request) -> Self {
        let run = if request.is_ranked() { 1 } else { run_of(request.pool) };
        let is_fit_to_grow =
            request.layout.has_node_between_time_and_sequence() && request.pool.width == 1;
        Self { pool: request.pool, run, is_fit_to_grow }
    }

    pub(super) fn is_large(self) -> bool {
        self.pool.len() >= LARGE_POOL
    }

    /// The lane of the block that starts at this node. A large pool's spare lane needs half of the
    /// pool for its turns, and a small pool's main lane needs half for its holders.
    pub(super) fn lane_of(self, start: u64) -> Lane {
        let has_a_short_lane =
            self.is_fit_to_grow && self.pool.len() >= LEAST_POOL_WITH_A_SHORT_LANE;
        match start / self.pool.step / self.run % 4 {
            _ if self.pool.len() == 1 => Lane::Main,
            3 if self.is_large() => Lane::Short,
            1 | 3 => Lane::Main,
            _ if self.is_large() || !has_a_short_lane => Lane::Spare,
            _ if self.place_in_even_runs(start) % 2 == 1 => Lane::Short,
            _ => Lane::Spare,
        }
    }

    /// The start of a spare node's latest turn that is not after `time`. Steps of the golden ratio
    /// spread the turns of any part of a pool evenly over the round.
    pub(super) fn latest_turn(self, start: u64, time: Micros) -> Micros {
        let fraction = self.place_in_even_runs(start).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let first = Micros::millis((fraction.cast_signed() * ROUND.as_millis()) >> 32);
        time - Micros((time - first).0.rem_euclid(ROUND.0))
    }

    /// Whether it is this block's turn.
    pub(super) fn is_open(self, start: u64, time: Micros) -> bool {
        self.has_turns(start) && time - self.latest_turn(start, time) < TURN
    }

    pub(super) fn has_turns(self, start: u64) -> bool {
        self.is_large() && self.lane_of(start) == Lane::Spare
    }

    fn place_in_even_runs(self, start: u64) -> u64 {
        let block = start / self.pool.step;
        block / (2 * self.run) * self.run + block % self.run
    }
}

/// The longest run, in blocks, for which the odd runs are half of the pool.
fn run_of(pool: Pool) -> u64 {
    let (first, len) = (pool.first / pool.step, pool.len());
    let is_fair = |&run: &u64| {
        let odd_below = |end: u64| end / (2 * run) * run + (end % (2 * run)).saturating_sub(run);
        (2 * (odd_below(first + len) - odd_below(first))).abs_diff(len) <= 1
    };
    let mut runs = (0..=LONGEST_RUN.ilog2()).rev().map(|power| (1 << power) / pool.step);
    runs.find(|run| *run > 0 && is_fair(run)).unwrap_or(1)
}
