//! A database that reserves a node among the holders, makes IDs there, and gives it back.

use super::*;
use crate::lease::protocol::{Reserver, Wish};

pub(super) struct Database {
    name: u64,
    node: u64,
    reserver: Reserver,
    /// Planned from one read, and not made yet.
    writes: Vec<Swap>,
    /// From when its node is safe, while it is using that.
    safe_from: Option<Micros>,
    is_leaving: bool,
}

impl World<'_> {
    fn reserver(&self, wish: Wish, node: u64) -> Reserver {
        Reserver::new(wish, node..=node, self.layout, LONGEST_TERM)
    }

    /// One step: a read, a write, or an ID.
    pub(super) fn run_the_database(&mut self) {
        let mut it = self.database.take().unwrap_or_else(|| {
            let (name, node) = (self.random.u64(..), self.random.u64(0..NODES));
            let reserver = self.reserver(Wish::All("db".into()), node);
            self.oracle.started(name);
            Database { name, node, reserver, writes: vec![], safe_from: None, is_leaving: false }
        });
        if let Some(safe_from) = it.safe_from {
            if safe_from + self.layout.tick <= self.time {
                let time = self.layout.start_of(self.layout.tick_at(self.time));
                self.oracle.used(it.name, it.node, time, Some(&self.store.durable));
                self.count("IDs of a database", true);
            }
            if self.random.u32(0..8) == 0 {
                (it.safe_from, it.is_leaving) = (None, true);
                it.reserver = self.reserver(Wish::GiveBack, it.node);
            }
        } else if let Some(swap) = it.writes.pop() {
            // Sometimes the reply is lost, and the write may then vanish.
            if self.store.write(&swap, it.name) && self.random.u32(0..4) > 0 {
                self.store.make_durable();
                it.reserver.acknowledged(&swap).unwrap();
            }
            self.store.unlock_all_but(it.name, &[]);
        } else {
            let contents = self.store.read(it.reserver.keys(), it.name, self.time);
            match it.reserver.writes(&contents, self.time, self.random.u64(..)) {
                Ok(writes) if !writes.is_empty() => it.writes = writes,
                Ok(_) if !it.is_leaving => {
                    it.safe_from = Some(it.reserver.written[0].1.used_until())
                }
                _ => return,
            }
        }
        self.database = Some(it);
    }
}
