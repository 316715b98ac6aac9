//! Which records a claimant reads. **A claim costs about the same in a crowd as alone.**
//!
//! In a directory, a claimant first reads the nodes from the directory's start on, then a few nodes at
//! random, and all records only if none of those nodes is free. A claimant that has lost a race skips the
//! first step. On a server, every claimant skips the first step, and also reads the spare nodes whose turn
//! it is.

use super::Holder;
use super::lanes::Lane;
use crate::store::record;
use crate::time::Micros;

/// The first step reads this many nodes. That is more than most machines need, so a machine uses the same
/// nodes again after a restart.
const FIRST_NODES: u64 = 32;
/// If a lane is three quarters full, a sample of this many nodes has a free node 99 times in 100.
const SAMPLED_NODES: u64 = 16;
/// A read also covers the turns that begin this much later, since it takes time.
const LOOK_AHEAD: Micros = Micros::secs(2);

#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    pub(super) stage: Stage,
    random: u64,
    /// Whether any free node is as good as the first.
    pub(super) at_random: bool,
    pub(super) lost_races: u32,
    pub(super) aim: Aim,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    First,
    Sample,
    Everything,
}

/// Where a claim looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Aim {
    pub(super) lanes: SampledLanes,
    /// The spare nodes whose turn it is at this time are read too.
    pub(super) turns_at: Option<Micros>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SampledLanes {
    /// A directory has no lanes.
    All,
    Main,
    /// After a change.
    NotMain,
}

impl Search {
    /// Without a random number, it takes nodes in order.
    pub(super) fn new(random: Option<u64>, aim: Aim) -> Self {
        let stage = if random.is_some() { Stage::Sample } else { Stage::First };
        Self { stage, random: random.unwrap_or(0), at_random: random.is_some(), lost_races: 0, aim }
    }

    pub(super) fn after_lost_race(self, random: u64) -> Self {
        Self { lost_races: self.lost_races.saturating_add(1), ..Self::new(Some(random), self.aim) }
    }

    /// Where a block comes in this search's random order.
    pub(super) fn place_of(&self, start: u64) -> u64 {
        let hash = record::hash(start.to_le_bytes().into_iter().chain(self.random.to_le_bytes()));
        // The hash's high bits are the better mixed, and one more round spreads them.
        (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    /// The next, wider search, after this search has found no free node.
    pub(super) fn widened(self, random: u64, has_met_a_reservation: bool) -> Self {
        // Reserved nodes are no sign of a crowd. So after reserved nodes, the claim still wants the first
        // free node.
        let is_a_crowd = self.stage == Stage::First && !has_met_a_reservation;
        Self { stage: if is_a_crowd { Stage::Sample } else { Stage::Everything }, random, ..self }
    }
}

impl Holder {
    /// The first node of each block to look at, in the order of preference; `None` for all.
    pub(super) fn blocks_to_read(&self) -> Option<Vec<u64>> {
        let Search { stage, aim, .. } = self.search;
        let count = |nodes: u64| (nodes / self.request.pool.width).max(4) as usize;
        let is_in_lane = |start: &u64| match aim.lanes {
            SampledLanes::All => true,
            lanes => (self.lanes.lane_of(*start) == Lane::Main) == (lanes == SampledLanes::Main),
        };
        let lanes = if aim.lanes == SampledLanes::NotMain { 2 } else { 1 };
        let mut blocks: Vec<_> = match stage {
            Stage::First => {
                self.blocks_in_order().filter(is_in_lane).take(count(FIRST_NODES)).collect()
            }
            Stage::Sample => {
                let mut blocks = self.usual_blocks();
                blocks.retain(is_in_lane);
                blocks.sort_by_cached_key(|&start| self.search.place_of(start));
                blocks.truncate(count(lanes * SAMPLED_NODES));
                blocks
            }
            Stage::Everything => return None,
        };
        let times = aim.turns_at.into_iter().flat_map(|time| [time, time + LOOK_AHEAD]);
        for start in times.flat_map(|time| self.open_blocks(time)) {
            if !blocks.contains(&start) {
                blocks.push(start);
            }
        }
        Some(blocks)
    }

    /// The usual blocks whose turn it is at this time.
    pub(super) fn open_blocks(&self, time: Micros) -> Vec<u64> {
        let mut blocks = self.usual_blocks();
        blocks.retain(|&start| self.lanes.is_open(start, time));
        blocks
    }
}
