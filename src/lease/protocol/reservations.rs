//! Holders remember a server's reservations, and write back those that the server has lost.
//!
//! The record `reserved` changes with each reservation, so a holder reads all records only after that
//! record has changed, or the store has.

use std::collections::BTreeMap;

use crate::store::record::{Contents, Key, Record, Swap};
use crate::time::Micros;

#[derive(Clone, Debug, Default)]
pub(super) struct Reservations {
    nodes: BTreeMap<u64, Record>,
    /// The text of the record `reserved`, and the store's latest change, when `nodes` was read.
    read_at: Option<(String, Option<Micros>)>,
    /// Whether the next read must have all records.
    pub(super) is_out_of_date: bool,
}

impl Reservations {
    /// Looks whether what is remembered may differ from what the store has.
    pub(super) fn compare(&mut self, contents: &Contents, change: Option<Micros>) {
        let present = contents.texts.get(&Key::Reserved).map(|text| (text.clone(), change));
        self.is_out_of_date = present != self.read_at;
    }

    /// The next write that puts a lost reservation back. If no write is needed, the holder learns the
    /// store's reservations. `contents` must have all records.
    pub(super) fn restore(&mut self, contents: &Contents, change: Option<Micros>) -> Option<Swap> {
        let revision = contents.texts.get(&Key::Reserved);
        for (&node, ours) in &self.nodes {
            let Ok(found) = contents.record(node) else { continue };
            // Giving a node back raises its version, but versions start again after a loss of everything.
            let is_given_back =
                found.was_reserved() || (found.version > ours.version && revision.is_some());
            if found.reservation().is_none() && !is_given_back {
                let past =
                    Record { ceiling: found.ceiling.max(ours.used_until()), ..found.clone() };
                let (label, nonce) = (ours.reservation()?, ours.token?.claim());
                return Some(contents.replace(node, past.reserved_for(label, nonce)).0);
            }
        }
        if let (None, Some((text, _))) = (revision, &self.read_at) {
            return Some(contents.set(Key::Reserved, text.clone()));
        }
        let reserved = |key: &Key| match *key {
            Key::Node(node) => Some((node, contents.record(node).ok()?)),
            _ => None,
        };
        let records = contents.texts.keys().filter_map(reserved);
        self.nodes = records.filter(|(_, record)| record.reservation().is_some()).collect();
        (self.read_at, self.is_out_of_date) = (revision.map(|text| (text.clone(), change)), false);
        None
    }
}
