//! The nodes that a generator may claim.

use std::fmt;
use std::ops::{Bound, RangeBounds};

use super::Layout;
use crate::error::Error;

/// Blocks of `width` consecutive nodes, which start at `first`, `first + step`, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pool {
    pub(crate) first: u64,
    /// No block starts after this.
    pub(crate) last: u64,
    pub(crate) step: u64,
    pub(crate) width: u64,
}

impl Pool {
    pub(crate) fn block(self, start: u64) -> std::ops::Range<u64> {
        start..start + self.width
    }
}

/// The first and last node of a user's range.
pub(crate) fn ends_of(range: &impl RangeBounds<u64>, layout: &Layout) -> Result<(u64, u64), Error> {
    let first = match range.start_bound() {
        Bound::Included(&first) => Some(first),
        Bound::Excluded(before) => before.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let last = match range.end_bound() {
        Bound::Included(&last) => Some(last),
        Bound::Excluded(after) => after.checked_sub(1),
        Bound::Unbounded => first.max(Some(layout.max_node())),
    };
    let (first, last) = first
        .zip(last)
        .filter(|(first, last)| first <= last)
        .ok_or_else(|| Error::option("the pool of nodes is empty; give its lowest node first"))?;
    Ok((layout.checked_node(first)?, layout.checked_node(last)?))
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last = self.last - (self.last - self.first) % self.step + self.width - 1;
        match self.first {
            first if first == last => write!(f, "node {first}"),
            first if self.step == self.width => write!(f, "nodes {first} to {last}"),
            first => write!(f, "nodes {first} to {last} in steps of {}", self.step),
        }
    }
}
