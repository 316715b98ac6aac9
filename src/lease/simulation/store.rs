//! The simulated store, in two kinds.

use std::collections::BTreeMap;

use crate::layout::Layout;
use crate::store::record::{self, Change, Contents, Key, Swap};
use crate::time::Micros;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// It knows who is alive, and has no clock.
    Directory,
    /// It shows writes before they are durable, and a failover takes those back.
    Server,
}

pub(super) struct Store {
    pub(super) kind: Kind,
    visible: Contents,
    /// What a failover goes back to.
    pub(super) durable: Contents,
    /// The keys whose latest writes are visible and not durable.
    unsynced: Vec<Key>,
    /// What forgetting goes back to.
    backup: Contents,
    /// The process that has each node's lock.
    locks: BTreeMap<u64, u64>,
    /// How far its clock is ahead of the true time.
    pub(super) clock_error: Micros,
    /// How often its identity has changed.
    pub(super) restarts: u64,
    /// As Redis does.
    pub(super) forgets_easily: bool,
}

impl Store {
    pub(super) fn new(kind: Kind) -> Self {
        let (visible, durable, unsynced, backup, locks) = Default::default();
        let (clock_error, restarts, forgets_easily) = Default::default();
        Self {
            kind,
            visible,
            durable,
            unsynced,
            backup,
            locks,
            clock_error,
            restarts,
            forgets_easily,
        }
    }

    /// Only what was asked for, so that a holder that relies on more goes wrong.
    pub(super) fn read(&self, keys: Option<Vec<Key>>, reader: u64, time: Micros) -> Contents {
        let entry = |key| Some((key, self.visible.texts.get(&key)?.clone()));
        let texts = match keys {
            Some(keys) => keys.into_iter().filter_map(entry).collect(),
            None => self.visible.texts.clone(),
        };
        let mut contents =
            Contents { texts, forgets_easily: self.forgets_easily, ..Contents::default() };
        if self.kind == Kind::Directory {
            let others = self.locks.iter().filter(|&(_, &holder)| holder != reader);
            contents.alive = Some(others.map(|(&node, _)| node).collect());
        } else {
            contents.clock = Some(time + self.clock_error);
            contents.identity = self.restarts.to_string();
        }
        contents
    }

    /// Makes the write visible, unless another was first.
    pub(super) fn write(&mut self, swap: &Swap, writer: u64) -> bool {
        if self.visible.texts.get(&swap.key) != swap.old.as_ref() {
            return false;
        }
        if let (Kind::Directory, Key::Node(node)) = (self.kind, swap.key) {
            if *self.locks.entry(node).or_insert(writer) != writer {
                return false;
            }
            if !swap.holds {
                self.locks.remove(&node);
            }
        }
        self.visible.texts.insert(swap.key, swap.new.clone());
        self.unsynced.push(swap.key);
        true
    }

    /// As in a log, a write is durable only after all earlier ones.
    pub(super) fn make_durable(&mut self) {
        for key in self.unsynced.drain(..) {
            self.durable.texts.extend(self.visible.texts.get(&key).map(|text| (key, text.clone())));
        }
    }

    /// Says whether a write vanished.
    pub(super) fn fail_over(&mut self) -> bool {
        std::mem::replace(&mut self.visible, self.durable.clone()).texts != self.durable.texts
    }

    /// Gives it a past: a change that sends claims to the spare lane until `until`.
    pub(super) fn with_a_change(mut self, layout: &Layout, until: Micros) -> Self {
        let (at, term, identity) = (Micros::ZERO, Micros::secs(300), record::hash(*b"0"));
        let change = Change { at, until: until.up_to_millis(), term, identity };
        let texts = [(Key::Layout, record::layout_text(layout)), (Key::Change, change.to_string())];
        self.visible.texts.extend(texts);
        self.durable = self.visible.clone();
        self
    }

    pub(super) fn back_up(&mut self) {
        self.backup = self.durable.clone();
    }

    /// Goes back to the backup, or to nothing if none was made. Only the first changes its identity.
    pub(super) fn forget(&mut self) {
        (self.visible, self.durable) = (self.backup.clone(), self.backup.clone());
        self.restarts += u64::from(!self.backup.texts.is_empty());
    }

    /// As after `TRUNCATE` or `FLUSHALL`.
    pub(super) fn empty(&mut self) {
        (self.visible, self.durable) = Default::default();
    }

    pub(super) fn unlock_all_but(&mut self, process: u64, kept: &[u64]) {
        self.locks.retain(|node, holder| *holder != process || kept.contains(node));
    }

    /// As when someone deletes a lock file.
    pub(super) fn break_lock(&mut self, node: u64) -> bool {
        self.locks.remove(&node).is_some()
    }
}
