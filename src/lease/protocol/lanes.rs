//! Keeping away from holders that the store has forgotten. **One loss of records costs no ID.**
//!
//! A pool has two lanes, and holders are in the main one. A record notes each sign that the store
//! may have lost writes; a namespace's first use looks the same. Until every lease from before
//! that change is over, claims take the spare lane, where no forgotten holder is. Then they take
//! the main lane again, and holders in the spare lane move over.
//!
//! Where lanes cannot help, a claim waits for holders to write their records again, if they do
//! that within seconds.

use super::Request;
use crate::layout::Pool;
use crate::store::SERVER_TERM;
use crate::store::record::{self, Change, Contents, Key, LARGEST_DISAGREEMENT, Swap};
use crate::time::{Micros, Now};

/// The lanes take turns in runs of this many nodes, so that pools which overlap agree on them, and
/// so do holders of one node and of up to this many.
const LONGEST_RUN: u64 = 32;

/// Which nodes a claim prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Main,
    Spare,
    /// After two changes close together, forgotten holders may be anywhere.
    Both,
}

impl Lane {
    /// A test of whether the block that starts at a node is in this lane.
    ///
    /// Where the node is the top field, a holder can only move up. The lanes then take turns node
    /// by node, so that each has one of the other lane close above it.
    pub(super) fn test(self, request: &Request) -> impl Fn(u64) -> bool + use<> {
        let pool = request.pool;
        let run = if request.is_ranked() { 1 } else { run_of(pool) };
        move |start| match self {
            _ if pool.len() == 1 => true,
            Self::Both => true,
            lane => (start / pool.step / run % 2 == 1) == (lane == Self::Main),
        }
    }
}

/// The longest run, in blocks, that gives each lane half of the pool.
fn run_of(pool: Pool) -> u64 {
    let (first, len) = (pool.first / pool.step, pool.len());
    let is_fair = |&run: &u64| {
        let main_below = |end: u64| end / (2 * run) * run + (end % (2 * run)).saturating_sub(run);
        (2 * (main_below(first + len) - main_below(first))).abs_diff(len) <= 1
    };
    let mut runs = (0..=LONGEST_RUN.ilog2()).rev().map(|power| (1 << power) / pool.step);
    runs.find(|run| *run > 0 && is_fair(run)).unwrap_or(1)
}

/// The time by the host's clock or the store's, whichever is behind.
pub(super) fn earlier_clock(contents: &Contents, now: Now) -> Micros {
    contents.clock.unwrap_or(now.wall).min(now.wall)
}

/// What a holder knows of the store's latest change.
#[derive(Clone, Debug, Default)]
pub(super) struct Lanes {
    /// From the latest read that showed no newer change.
    latest: Option<(Change, Lane)>,
    /// The store has lost a record of ours, and may show no other sign of that.
    has_seen_a_loss: bool,
    /// The layout's record was written after the latest read, and the identity may depend on it.
    needs_a_read: bool,
    /// The change that a claim has waited for, and the steady time at which that wait ends.
    wait: Option<(Micros, Micros)>,
}

impl Lanes {
    pub(super) fn lane(&self) -> Lane {
        self.latest.map_or(Lane::Both, |(_, lane)| lane)
    }

    /// Differs after each change of the store, and of the lane.
    pub(super) fn state(&self) -> Option<(Micros, Lane)> {
        self.latest.map(|(change, lane)| (change.at, lane))
    }

    /// When the latest change was noticed, if leases from before it may still be in use.
    pub(super) fn recent_change(&self) -> Option<Micros> {
        self.latest.filter(|(_, lane)| *lane != Lane::Main).map(|(change, _)| change.at)
    }

    /// How long forgotten holders may still need to write their records again. A wrong clock
    /// cannot make the wait longer.
    pub(super) fn time_for_holders(&mut self, contents: &Contents, now: Now) -> Option<Micros> {
        let (change, longest) = (self.recent_change()?, contents.rewritten_within?);
        let left = (change + longest - earlier_clock(contents, now)).min(longest);
        let known = self.wait.filter(|(at, _)| *at == change);
        let (_, end) = *self.wait.insert(known.unwrap_or((change, now.steady + left)));
        Some(end - now.steady).filter(|&wait| wait > Micros::ZERO)
    }

    pub(super) fn note_a_loss(&mut self) {
        self.has_seen_a_loss = true;
    }

    pub(super) fn wait_for_a_read(&mut self) {
        self.needs_a_read = true;
    }

    /// Says so once.
    pub(super) fn is_waiting_for_a_read(&mut self) -> bool {
        std::mem::take(&mut self.needs_a_read)
    }

    /// Reads the record of changes, or gives the write that it needs first. `earlier` and `later`
    /// are the present time by the two clocks.
    pub(super) fn update(
        &mut self,
        contents: &Contents,
        [earlier, later]: [Micros; 2],
        term: Micros,
    ) -> Option<Swap> {
        // A holder that the store knows nothing of most likely has the default term.
        let term = term.max(SERVER_TERM.into()).up_to_millis();
        // Its clock may be ahead of the store's, and its lease with it.
        let end_of = |at: Micros, term: Micros| at + term + LARGEST_DISAGREEMENT;
        let intact_since = contents.intact_since.unwrap_or(Micros::MIN);
        let old = contents.texts.get(&Key::Change).and_then(|text| Change::parse(text));
        // Some users of a store may not ask for its identity. They must not undo the others' record.
        let known = old.filter(|_| contents.identity.is_empty()).map(|old| old.identity);
        let identity = known.unwrap_or_else(|| record::hash(contents.identity.bytes()));
        let is_recent = old.is_some_and(|old| later < old.until);
        let still_holds = |old: &Change| {
            old.identity == identity
                && intact_since <= old.at
                && (is_recent || !self.has_seen_a_loss)
        };
        let new = match old.filter(still_holds) {
            Some(old) if old.term >= term => {
                let after_it = if old.is_second { Lane::Both } else { Lane::Spare };
                let lane = if earlier < old.until { after_it } else { Lane::Main };
                (self.latest, self.has_seen_a_loss) = (Some((old, lane)), false);
                return None;
            }
            Some(old) => Change { term, until: old.until.max(end_of(old.at, term)), ..old },
            None => {
                let at = later.max(intact_since).up_to_millis();
                let until = end_of(at, old.map_or(term, |old| old.term.max(term)));
                let until = old.map_or(until, |old| old.until.max(until));
                Change { at, until, term, is_second: is_recent, identity }
            }
        };
        Some(contents.set(Key::Change, new.to_string()))
    }
}
