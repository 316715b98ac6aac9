//! The record `change`, which notes the latest sign that a server may have lost writes. The first use
//! of a namespace looks the same as a loss of all records, so it counts as a change too.

use crate::store::SERVER_TERM;
use crate::store::record::{self, Change, Contents, Key, LARGEST_DISAGREEMENT, Swap};
use crate::time::{Micros, Now};

/// The time by the store's clock, or by the host's if the store has none.
pub(super) fn store_clock(contents: &Contents, now: Now) -> Micros {
    contents.clock.unwrap_or(now.wall)
}

/// The time by the host's clock or the store's, whichever is behind.
pub(super) fn earlier_clock(contents: &Contents, now: Now) -> Micros {
    store_clock(contents, now).min(now.wall)
}

/// What a holder knows of the store's latest change.
#[derive(Clone, Debug, Default)]
pub(super) struct Changes {
    /// From the latest read that showed no newer change.
    latest: Option<Seen>,
    /// Set if the store has lost a record of this holder with no other sign of a change. The value is the
    /// time of the latest change before that loss.
    has_lost_since: Option<Micros>,
    /// The layout's record was written after the latest read, and the identity may depend on it.
    needs_a_read: bool,
}

#[derive(Clone, Copy, Debug)]
struct Seen {
    at: Micros,
    /// By the store's clock, the change was over at this time. That is `at`, unless `at` came from a clock
    /// that was ahead.
    over_by: Micros,
    /// Whether a lease from before the change may still be in use.
    is_recent: bool,
}

impl Changes {
    /// When the latest change was noticed. No two changes have the same time.
    pub(super) fn latest(&self) -> Option<Micros> {
        self.latest.map(|seen| seen.at)
    }

    /// When the latest change was over, if a lease from before it may still be in use.
    pub(super) fn recent(&self) -> Option<Micros> {
        self.latest.filter(|seen| seen.is_recent).map(|seen| seen.over_by)
    }

    /// The store has lost a record that it had after the change of the time `change`.
    pub(super) fn note_a_loss(&mut self, change: Option<Micros>) {
        self.has_lost_since = change;
    }

    pub(super) fn wait_for_a_read(&mut self) {
        self.needs_a_read = true;
    }

    /// Returns whether another read is needed, and clears that flag.
    pub(super) fn is_waiting_for_a_read(&mut self) -> bool {
        std::mem::take(&mut self.needs_a_read)
    }

    /// Reads the record of changes, or gives the write that the record needs first.
    pub(super) fn update(
        &mut self,
        contents: &Contents,
        now: Now,
        lease_time: Micros,
        term: Micros,
    ) -> Option<Swap> {
        // A forgotten holder most likely has the default term.
        let term = term.max(SERVER_TERM.into()).up_to_millis();
        // A forgotten holder's clock may be ahead of the store's clock, and then so is the end of its
        // lease.
        let end_of = |at: Micros, term: Micros| at + term + LARGEST_DISAGREEMENT;
        let intact_since = contents.intact_since.unwrap_or(Micros::MIN);
        let old = contents.texts.get(&Key::Change).and_then(|text| Change::parse(text));
        // A custom store may report no identity. Its users must not overwrite the identity that other users
        // have recorded.
        let known = old.filter(|_| contents.identity.is_empty()).map(|old| old.identity);
        let identity = known.unwrap_or_else(|| record::hash(contents.identity.bytes()));
        let still_holds = |old: &Change| {
            old.identity == identity
                && intact_since <= old.at
                && self.has_lost_since != Some(old.at)
        };
        let new = match old.filter(still_holds) {
            Some(old) if old.term >= term => {
                let known = self.latest.filter(|seen| seen.at == old.at);
                let over_by = known.map_or(old.at, |seen| seen.over_by);
                self.latest = Some(Seen {
                    at: old.at,
                    over_by: over_by.min(store_clock(contents, now)),
                    is_recent: earlier_clock(contents, now) < old.until,
                });
                self.has_lost_since = None;
                return None;
            }
            Some(old) => Change { term, until: old.until.max(end_of(old.at, term)), ..old },
            None => {
                let mut at = lease_time.max(intact_since).up_to_millis();
                while [old.map(|old| old.at), self.latest()].contains(&Some(at)) {
                    at = at + Micros::millis(1);
                }
                let until = end_of(at, old.map_or(term, |old| old.term.max(term)));
                let until = old.map_or(until, |old| old.until.max(until));
                Change { at, until, term, identity }
            }
        };
        Some(contents.set(Key::Change, new.to_string()))
    }
}
