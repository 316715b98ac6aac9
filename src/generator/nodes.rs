//! From a builder's node options to a pool.

use std::ops::Bound;

use crate::error::Error;
use crate::layout::{Layout, Pool, ends_of};

/// Each leased node is one more record to write at every renewal, so their number is limited.
const MOST_LEASED_NODES: u64 = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Nodes {
    pub(super) node: Option<u64>,
    pub(super) range: Option<(Bound<u64>, Bound<u64>)>,
    pub(super) datacenter: Option<u64>,
    pub(super) worker: Option<u64>,
    pub(crate) count: Option<u64>,
}

impl Nodes {
    /// Without a store, the pool has one block.
    pub(super) fn pool(&self, layout: &Layout, leased: bool) -> Result<Pool, Error> {
        let width = self.width(layout, leased)?;
        let (first, last, step) = self.candidates(layout)?;
        let fixed = self.node.is_some() || (first == last && self.range.is_none());
        if !leased && !fixed {
            return Err(Error::option(
                "without a store, the generator needs a node of its own: give it a node, or a \
                 datacenter and a worker",
            ));
        }
        if fixed || step > 1 {
            if !first.is_multiple_of(width) || (step > 1 && width > step) {
                let message = format!(
                    "node_count({width}) cannot start at node {first}; start at a multiple of {width}"
                );
                return Err(Error::option(message));
            }
            return Ok(Pool { first, last, step: step.max(width), width });
        }
        let start = first.next_multiple_of(width);
        if start + width - 1 > last {
            let message = format!(
                "nodes {first} to {last} do not include {width} nodes in a row that start at a multiple of {width}"
            );
            return Err(Error::option(message));
        }
        Ok(Pool { first: start, last: last + 1 - width, step: width, width })
    }

    fn width(&self, layout: &Layout, leased: bool) -> Result<u64, Error> {
        let (count, room) = (self.count.unwrap_or(1), layout.max_node_count());
        let most = if leased { room.min(MOST_LEASED_NODES) } else { room };
        match count {
            2.. if room == 1 => Err(Error::option(format!(
                "node_count({count}) needs a node field directly above the sequence, which {layout} does not have"
            ))),
            _ if !count.is_power_of_two() || count > most => Err(Error::option(format!(
                "node_count is {count}; give a power of two from 1 to {most}"
            ))),
            _ => Ok(count),
        }
    }

    /// The first and last node that the options allow, and the distance between two.
    fn candidates(&self, layout: &Layout) -> Result<(u64, u64, u64), Error> {
        let datacenter =
            self.datacenter.map(|value| layout.checked_datacenter(value)).transpose()?;
        let worker = self.worker.map(|value| layout.checked_worker(value)).transpose()?;
        let (max, workers) = (layout.max_node(), layout.worker.max() + 1);
        match (self.node, self.range, datacenter, worker) {
            (None, None, None, None) => Ok((0, max, 1)),
            (Some(node), None, None, None) => layout.checked_node(node).map(|node| (node, node, 1)),
            (None, Some(range), None, None) => {
                ends_of(&range, layout).map(|(first, last)| (first, last, 1))
            }
            (None, None, Some(base), None) => Ok((base, base + workers - 1, 1)),
            (None, None, None, Some(worker)) => Ok((worker, max + 1 - workers + worker, workers)),
            (None, None, Some(base), Some(worker)) => Ok((base + worker, base + worker, workers)),
            _ => Err(Error::option(
                "give only one of: a node, a pool of nodes, or a datacenter and worker",
            )),
        }
    }
}
