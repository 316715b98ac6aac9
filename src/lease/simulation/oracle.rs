//! What must be true of the IDs that the simulated processes make.

use std::collections::HashMap;
use std::ops::Range;

use crate::store::record::Contents;
use crate::time::Micros;

#[derive(Default)]
pub(super) struct Oracle {
    /// Which process used each node at each time.
    users: HashMap<(u64, Micros), u64>,
    /// The latest time that each process has used on each node.
    latest: HashMap<(u64, u64), Micros>,
    /// What ended processes had used on each node, when each process started.
    before_start: HashMap<u64, HashMap<u64, Micros>>,
    ended: HashMap<u64, Micros>,
    /// For each node, the end of the latest window that two copies of one holder shared.
    shared_until: HashMap<u64, Micros>,
    /// Each extra node that was taken from its holder, and the time that its taker used.
    taken_over: Vec<(u64, Micros)>,
}

impl Oracle {
    pub(super) fn started(&mut self, process: u64) {
        self.before_start.insert(process, self.ended.clone());
    }

    pub(super) fn ended(&mut self, process: u64) {
        for (&(_, node), &time) in self.latest.iter().filter(|((user, _), _)| *user == process) {
            raise(&mut self.ended, node, time);
        }
    }

    pub(super) fn shared(&mut self, node: u64, until: Micros) {
        raise(&mut self.shared_until, node, until);
    }

    pub(super) fn taken_over(&mut self, node: u64, time: Micros) {
        self.taken_over.push((node, time));
    }

    /// A process may now use an extra node at these times. Few ticks are full enough to reach that
    /// node, so its IDs alone would seldom show a wrong grant.
    pub(super) fn may_use(&self, node: u64, times: &Range<Micros>) {
        let clashes = |&(taken, time): &(u64, Micros)| taken == node && times.contains(&time);
        assert!(!self.taken_over.iter().any(clashes), "two may use node {node} in one tick");
    }

    /// `process` made IDs on `node` in the tick that starts at `time`. `durable` is the store, unless
    /// that may have forgotten the lease.
    pub(super) fn used(
        &mut self,
        process: u64,
        node: u64,
        time: Micros,
        durable: Option<&Contents>,
    ) {
        self.latest.insert((process, node), time);
        if self.shared_until.get(&node).is_some_and(|&until| time < until) {
            return;
        }
        let user = *self.users.entry((node, time)).or_insert(process);
        assert_eq!(user, process, "two processes used node {node} in one tick");
        let ceiling = durable.map_or(Micros::MAX, |it| it.record(node).unwrap().ceiling);
        assert!(time < ceiling, "an ID of node {node} is past the durable ceiling");
        let before = self.before_start[&process].get(&node);
        assert!(before.is_none_or(|&before| before < time), "IDs fell across a restart");
    }
}

fn raise(times: &mut HashMap<u64, Micros>, node: u64, time: Micros) {
    times.entry(node).and_modify(|old| *old = time.max(*old)).or_insert(time);
}
