//! The blocks of its pool that a holder may claim, and those that it uses before all others.

use std::ops::{Range, RangeInclusive};

use super::Holder;
use super::lanes::Lane;
use crate::store::record;
use crate::sys::container::Container;

/// Claims lie among this many blocks, so that a huge pool does not fill the store with
/// records, which are never deleted.
pub(super) const MOST_BLOCKS: usize = 1024;
/// One block in this many, at the top of a pool, is used last, so that some nodes are never used
/// and remain for back-fills.
pub(super) const TOP_SHARE: usize = 16;
/// A large pool on a server uses the nodes below this last. Other generators have them by default, and
/// the store may have forgotten their reservation.
const LOW_NODES: u64 = 32;
/// A pool has this many homes. A directory fills one home before it goes on to the next, so two
/// directories under load rarely meet. In the default pool, a home is as much as one generator grows to.
const HOMES: usize = 32;

/// From the first of these ascending blocks to the last.
pub(super) fn span_of(blocks: &[u64]) -> RangeInclusive<u64> {
    blocks.first().copied().unwrap_or(1)..=blocks.last().copied().unwrap_or(0)
}

impl Holder {
    /// Ascending. The nodes that a move starts from are not among them.
    pub(super) fn allowed_blocks(&self) -> impl Iterator<Item = u64> {
        let layout = self.request.layout;
        let least_rank = self.granted.map_or(0, |(node, _)| layout.rank_of(node));
        let own = self.moving.as_ref().map(|moving| moving.from.nodes().start);
        let starts = self.request.pool.starts();
        starts.filter(move |&start| layout.rank_of(start) >= least_rank && Some(start) != own)
    }

    /// The allowed blocks that are used first, ascending.
    pub(super) fn usual_blocks(&self) -> Vec<u64> {
        if let Some(home) = self.home_by_address() {
            let up_to_its_end = self.allowed_blocks().take_while(|&start| start < home.end);
            return up_to_its_end.filter(|start| home.contains(start)).collect();
        }
        let mut blocks: Vec<_> = self.allowed_blocks().take(MOST_BLOCKS).collect();
        blocks.truncate(blocks.len() - blocks.len() / TOP_SHARE);
        if self.is_on_a_server() && self.lanes.is_large() {
            blocks.retain(|&start| start >= LOW_NODES);
        }
        blocks
    }

    /// All allowed blocks. The usual ones come first, from a directory's start on.
    pub(super) fn blocks_in_order(&self) -> impl Iterator<Item = u64> {
        let usual = self.usual_blocks();
        let span = span_of(&usual);
        let others = self.allowed_blocks().filter(move |start| !span.contains(start));
        self.counted_from_the_start(usual).into_iter().chain(others)
    }

    fn counted_from_the_start(&self, mut usual: Vec<u64>) -> Vec<u64> {
        let is_moving_up = self.granted.is_some() && self.request.is_ranked();
        let Some(start) = self.start.filter(|_| !is_moving_up && !usual.is_empty()) else {
            return usual;
        };
        // The directory may be a part of an image, so each container goes on from there by its name.
        let name = self.request.container.as_ref().map_or(0, |it| record::hash(it.name.bytes()));
        let start = (start.wrapping_add(name >> 16) % usual.len() as u64) as usize;
        let size = self.home_size();
        let home = size.min(usual.len() - (start - start % size));
        usual.rotate_left(start - start % size);
        usual[..home].rotate_left(start % size);
        usual
    }

    /// The blocks that extra nodes come from. In a directory, the first are taken first.
    pub(super) fn blocks_for_growth(&self) -> Vec<u64> {
        let mut blocks = self.counted_from_the_start(self.usual_blocks());
        if self.is_on_a_server() {
            blocks.retain(|&start| self.lanes.lane_of(start) == Lane::Short);
        } else if self.home_by_address().is_none() {
            blocks.truncate(blocks.len() / 2);
        }
        blocks
    }

    fn home_size(&self) -> usize {
        (self.request.pool.len().min(MOST_BLOCKS as u64) as usize / HOMES).max(1)
    }

    /// The nodes that a container with an address of its own keeps to. Neighbouring addresses get
    /// neighbouring homes, and each network and machine starts to count at another home.
    pub(super) fn home_by_address(&self) -> Option<Range<u64>> {
        let Container { address, machine, .. } = self.request.container.as_ref()?;
        let address = address.filter(|_| self.request.pool.len() >= HOMES as u64);
        let ([network @ .., host], pool) = (address?.octets(), self.request.pool);
        let first_home = record::hash(machine.bytes().chain(network)) >> 16;
        let home = (first_home + u64::from(host)) % HOMES as u64;
        let span = self.home_size() as u64 * pool.step;
        Some(pool.first + home * span..pool.first + (home + 1) * span)
    }
}
