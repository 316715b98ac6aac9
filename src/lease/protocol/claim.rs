//! One claim on a block of nodes, and what it has written.
//!
//! **One holder, one identity.** Each write has a new random token, and a holder accepts only
//! records that it wrote itself. Two copies of one holder share the past but not their next
//! tokens, so the one that renews second finds a stranger's record.

use std::ops::Range;

use super::lanes::Limit;
use crate::error::Error;
use crate::store::record::{Contents, Key, Record, Swap, Token};
use crate::time::Micros;

/// A claim remembers this many writes with an unknown result. If an older write still lands, its record
/// looks like that of another holder. The claim then gives the node up, which is safe.
const MOST_UNSURE_WRITES: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Claim {
    /// A random number, which is the upper half of each token of this claim.
    pub(super) id: u64,
    /// No earlier ID of these nodes reached this time.
    pub(super) floor: Micros,
    pub(super) phase: Phase,
    pub(super) limit: Limit,
    /// The store's latest change, as it was known when the nodes were chosen or last granted.
    pub(super) last_change: Option<Micros>,
    /// Set if the claim is a placeholder, as `overload.rs` explains: the size of the crowd at the
    /// latest count.
    pub(super) placeholder_crowd: Option<usize>,
    /// The nodes of the claim in ascending order. There is at least one.
    nodes: Vec<Node>,
    /// Whether the latest read lacked an acknowledged write.
    forgotten: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    Claiming,
    /// Another claimant took one of the nodes, so the others go back unused.
    GivingBack,
    Holding,
}

#[derive(Clone, Debug)]
struct Node {
    number: u64,
    /// The record that showed the node to be free.
    before: Record,
    acknowledged: Option<Record>,
    /// The records that were written after the acknowledged one, with an unknown result.
    unsure: Vec<Record>,
}

impl Node {
    fn wrote(&self, record: &Record) -> bool {
        self.acknowledged.as_ref() == Some(record) || self.unsure.contains(record)
    }

    fn ceiling(&self) -> Micros {
        self.acknowledged.as_ref().map_or(Micros::MIN, |record| record.ceiling)
    }

    fn version(&self) -> u64 {
        self.acknowledged.as_ref().map_or(0, |record| record.version)
    }
}

impl Claim {
    /// A claim on the nodes from `first` on, whose records were `before`.
    pub(super) fn new(
        id: u64,
        first: u64,
        before: Vec<Record>,
        floor: Micros,
        limit: Limit,
        last_change: Option<Micros>,
    ) -> Self {
        let node = |(number, before)| Node { number, before, acknowledged: None, unsure: vec![] };
        let nodes = (first..).zip(before).map(node).collect();
        let (phase, placeholder_crowd) = (Phase::Claiming, None);
        Self { id, floor, phase, limit, last_change, placeholder_crowd, nodes, forgotten: false }
    }

    pub(super) fn nodes(&self) -> Range<u64> {
        self.nodes[0].number..self.nodes[0].number + self.nodes.len() as u64
    }

    /// What the store has acknowledged for every node.
    pub(super) fn ceiling(&self) -> Micros {
        self.nodes.iter().map(Node::ceiling).fold(Micros::MAX, Ord::min)
    }

    /// Whether the store may hold a record of this claim.
    pub(super) fn has_written(&self) -> bool {
        self.nodes.iter().any(|node| node.acknowledged.is_some() || !node.unsure.is_empty())
    }

    /// Whether another claimant has got to one of the nodes first.
    pub(super) fn is_overtaken(&self, contents: &Contents) -> Result<bool, Error> {
        self.has_stranger(contents, |node, record| *record == node.before)
    }

    /// Whether another holder has one of the nodes, or has had it since.
    pub(super) fn is_lost(&self, contents: &Contents, granted: Micros) -> Result<bool, Error> {
        // An older record shows only if the store has forgotten our write. If that record is our own, or a
        // release below our ceiling, the holder just writes its record again.
        self.has_stranger(contents, |node, record| {
            let is_harmless = match record.token {
                None => record.ceiling < granted,
                Some(token) => token.claim() == self.id,
            };
            is_harmless && record.version < node.version()
        })
    }

    /// Whether the store lacks an acknowledged write that the store still had at the previous call of this
    /// function.
    pub(super) fn is_newly_forgotten(&mut self, contents: &Contents) -> Result<bool, Error> {
        let is_older =
            |node: &Node, record: &Record| record.version <= node.version() && !node.wrote(record);
        let forgotten = self.find(contents, is_older)?.is_some();
        Ok(!std::mem::replace(&mut self.forgotten, forgotten) && forgotten)
    }

    fn has_stranger(
        &self,
        contents: &Contents,
        is_from_the_past: impl Fn(&Node, &Record) -> bool,
    ) -> Result<bool, Error> {
        let is_strangers = |node: &Node, record: &Record| {
            contents.is_locked(node.number)
                || !(node.wrote(record) || is_from_the_past(node, record))
        };
        Ok(self.find(contents, is_strangers)?.is_some())
    }

    /// The first node whose record is not an acknowledged one with a ceiling of at least `due`.
    pub(super) fn first_unconfirmed(
        &self,
        contents: &Contents,
        due: Micros,
    ) -> Result<Option<u64>, Error> {
        let found = self.find(contents, |node, record| {
            node.acknowledged.as_ref() != Some(record) || record.ceiling < due
        })?;
        Ok(found.map(|(number, _)| number))
    }

    /// The write that makes a node ours up to `ceiling`. It never lowers the ceiling of the record.
    pub(super) fn write(
        &mut self,
        number: u64,
        contents: &Contents,
        ceiling: Micros,
        nonce: u64,
        holder: &str,
    ) -> Result<Swap, Error> {
        let (old, index) = (contents.record(number)?, number - self.nodes().start);
        let node = &mut self.nodes[index as usize];
        let new = Record {
            ceiling: ceiling.max(old.ceiling).max(node.ceiling()),
            token: Some(Token::new(self.id, nonce)),
            version: old.version.max(node.version()),
            holder: holder.to_owned(),
        };
        let (swap, new) = contents.replace(number, new);
        if node.unsure.len() == MOST_UNSURE_WRITES {
            node.unsure.remove(0);
        }
        node.unsure.push(new);
        Ok(swap)
    }

    /// Takes note of an acknowledged write. Returns false if the write is not of this claim.
    pub(super) fn acknowledged(&mut self, swap: &Swap) -> bool {
        let Some(node) = self.awaiting(swap) else { return false };
        // The earlier writes expect a text that the record will never have again, so they cannot land.
        node.acknowledged = node.unsure.drain(..).next_back();
        true
    }

    pub(super) fn refused(&mut self, swap: &Swap) {
        if let Some(node) = self.awaiting(swap) {
            node.unsure.pop();
        }
    }

    /// The node whose latest write is `swap`.
    fn awaiting(&mut self, swap: &Swap) -> Option<&mut Node> {
        let node = self.nodes.iter_mut().find(|node| Key::Node(node.number) == swap.key)?;
        (node.unsure.last()?.to_string() == swap.new).then_some(node)
    }

    /// The next write that frees a node of ours from `ceiling` on.
    pub(super) fn release(
        &self,
        contents: &Contents,
        ceiling: Micros,
    ) -> Result<Option<Swap>, Error> {
        self.rewrite(contents, Node::wrote, |record| Record { ceiling, token: None, ..record })
    }

    /// The next write that raises the ceiling in another holder's record to `ceiling`, if the store has
    /// forgotten our lease.
    pub(super) fn restore_ceiling(
        &self,
        contents: &Contents,
        ceiling: Micros,
    ) -> Result<Option<Swap>, Error> {
        let is_too_low = |_: &Node, record: &Record| record.ceiling < ceiling;
        self.rewrite(contents, is_too_low, |record| Record { ceiling, ..record })
    }

    /// A write that grants nothing, for the first node that `needs_it` and that we may write to.
    fn rewrite(
        &self,
        contents: &Contents,
        needs_it: impl Fn(&Node, &Record) -> bool,
        change: impl FnOnce(Record) -> Record,
    ) -> Result<Option<Swap>, Error> {
        let found = self.find(contents, |node, record| {
            !contents.is_locked(node.number) && needs_it(node, record)
        })?;
        Ok(found.map(|(number, record)| contents.replace(number, change(record)).0))
    }

    fn find(
        &self,
        contents: &Contents,
        matches: impl Fn(&Node, &Record) -> bool,
    ) -> Result<Option<(u64, Record)>, Error> {
        for node in &self.nodes {
            let record = contents.record(node.number)?;
            if matches(node, &record) {
                return Ok(Some((node.number, record)));
            }
        }
        Ok(None)
    }
}
