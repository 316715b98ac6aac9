//! Reserving nodes for writers that lease none: a database, a back-fill, an older service.
//!
//! As for a lease, **only an acknowledged write counts.** So a reservation that is there already is
//! written again: a record can be visible before it is durable.

use std::ops::RangeInclusive;

use super::candidates::TOP_SHARE;
use super::namespace;
use crate::error::{Error, ErrorKind, quoted};
use crate::layout::Layout;
use crate::store::record::{self, Contents, Key, LARGEST_DISAGREEMENT, Record, Swap};
use crate::time::{Micros, Rfc3339};

#[derive(Clone, Debug)]
pub(crate) enum Wish {
    /// All of the nodes, under this label.
    All(String),
    /// One node that was never used, or the node that already has this label.
    OneUnused(String),
    GiveBack,
    /// Reserves no node, and only gives the namespace its layout.
    Layout,
}

#[derive(Clone, Debug)]
pub(crate) struct Reserver {
    wish: Wish,
    nodes: RangeInclusive<u64>,
    layout: Layout,
    /// The term that generators are taken to have.
    term: Micros,
    /// The records that the store has acknowledged, with their nodes.
    pub(crate) written: Vec<(u64, Record)>,
    /// Whether a node was not reserved before.
    pub(crate) is_new: bool,
    /// Whether holders have been told of the acknowledged records.
    is_announced: bool,
}

impl Reserver {
    pub(crate) fn new(
        wish: Wish,
        nodes: RangeInclusive<u64>,
        layout: Layout,
        term: Micros,
    ) -> Self {
        Self { wish, nodes, layout, term, written: Vec::new(), is_new: false, is_announced: false }
    }

    /// The keys that the next writes depend on; `None` for all.
    pub(crate) fn keys(&self) -> Option<Vec<Key>> {
        let nodes = self.nodes.clone().map(Key::Node);
        let keys = || namespace::KEYS.into_iter().chain(nodes).chain([Key::Reserved]).collect();
        (!matches!(self.wish, Wish::OneUnused(_))).then(keys)
    }

    /// The writes that are still needed. All of them are checked before the first is made. The list is
    /// empty when the work is done.
    pub(crate) fn writes(
        &self,
        contents: &Contents,
        wall: Micros,
        random: u64,
    ) -> Result<Vec<Swap>, Error> {
        let start = contents.alive.as_ref().map(|_| random);
        if matches!(self.wish, Wish::OneUnused(_) | Wish::Layout)
            && let Some(swap) = namespace::prepare(contents, &self.layout, start)?
        {
            return Ok(vec![swap]);
        }
        let nodes = match &self.wish {
            Wish::OneUnused(_) if !self.written.is_empty() => Vec::new(),
            Wish::OneUnused(label) => vec![self.unused_node(label, contents, wall)?],
            _ => self.nodes.clone().collect(),
        };
        let mut swaps = Vec::new();
        for node in nodes.into_iter().filter(|node| self.written.iter().all(|it| it.0 != *node)) {
            let old = contents.record(node)?;
            let new = match &self.wish {
                Wish::All(label) | Wish::OneUnused(label) => {
                    self.refuse_if_taken(node, label, contents, wall)?;
                    old.reserved_for(label, random)
                }
                Wish::GiveBack if old.reservation().is_some() => {
                    let now = wall.max(contents.clock.unwrap_or(Micros::MIN));
                    let ceiling = old.used_until().max(now + LARGEST_DISAGREEMENT);
                    Record { ceiling, token: None, ..old }
                }
                Wish::GiveBack | Wish::Layout => continue,
            };
            swaps.push(contents.replace(node, new).0);
        }
        // A directory does not forget, so its holders need not remember.
        if swaps.is_empty() && !self.written.is_empty() && !self.is_announced && start.is_none() {
            swaps.push(contents.set(Key::Reserved, record::reserved_text(random)));
        }
        Ok(swaps)
    }

    /// The store has made `swap`, and durably.
    pub(crate) fn acknowledged(&mut self, swap: &Swap) -> Result<(), Error> {
        self.is_announced = swap.key == Key::Reserved;
        if let Key::Node(node) = swap.key {
            let old = swap.old.as_ref().map(|old| Record::parse(swap.key, old)).transpose()?;
            self.is_new |= old.is_none_or(|old| old.reservation().is_none());
            self.written.push((node, Record::parse(swap.key, &swap.new)?));
        }
        Ok(())
    }

    /// Generators use the top of a pool last, so that is searched first. The label says where,
    /// so that two jobs rarely meet even in a store that has forgotten the first. Only
    /// the top quarter is ever taken, so that many jobs cannot leave generators without nodes.
    fn unused_node(&self, label: &str, contents: &Contents, wall: Micros) -> Result<u64, Error> {
        let (more, last) = (self.nodes.end() - self.nodes.start(), *self.nodes.end());
        let first = last - more / 4;
        let has_label = |node: &u64| {
            contents.record(*node).is_ok_and(|record| {
                record.reservation() == Some(label) && record.used_until() == Micros::ZERO
            })
        };
        let nodes = contents.texts.keys().filter_map(|key| match key {
            Key::Node(node) if self.nodes.contains(node) => Some(*node),
            _ => None,
        });
        let top = more / TOP_SHARE as u64 + 1;
        let preferred = last - record::hash(label.bytes()) % top;
        let is_unused = |node: &u64| !contents.texts.contains_key(&Key::Node(*node));
        let unused = (preferred..=last).chain((first..preferred).rev()).filter(is_unused);
        if let Some(node) = nodes.filter(has_label).chain(unused).next() {
            return Ok(node);
        }
        let used = if more == 0 {
            self.refuse_if_taken(first, label, contents, wall)?;
            format!("node {first} has been used before")
        } else {
            format!("each of the nodes {first} to {last} has been used or reserved")
        };
        let message = format!("{used}, so IDs of old times could repeat there; give another node");
        Err(Error::new(ErrorKind::NodeInUse, message))
    }

    fn refuse_if_taken(
        &self,
        node: u64,
        label: &str,
        contents: &Contents,
        wall: Micros,
    ) -> Result<(), Error> {
        let record = contents.record(node)?;
        let holder = quoted(&record.holder);
        let taken = match (record.reservation(), contents.held_for(node, &record, wall, self.term))
        {
            (Some(theirs), _) if theirs != label => {
                format!("is reserved as {}; give it back first", quoted(theirs))
            }
            (Some(_), _) | (None, None) => return Ok(()),
            (None, Some(_)) if contents.alive.is_some() => {
                format!("is held by {holder}; stop that process first")
            }
            (None, Some(left)) => format!(
                "is held by {holder}, whose lease ends at {} if it was killed; stop that process \
                 or wait until then",
                Rfc3339(wall + left)
            ),
        };
        Err(Error::new(ErrorKind::NodeInUse, format!("node {node} {taken}, or take another node")))
    }
}
