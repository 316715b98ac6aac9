//! A start on an overloaded server, soon after a change, when no spare node has its turn.
//!
//! Such a server cannot renew hundreds of short leases. A crowd that is too large for the safe nodes
//! must take other nodes anyway, but the short leases would use up the server before the crowd found
//! that out. So a claimant first writes a *placeholder*: a claim on a spare node, which needs no
//! renewals, and which the generator does not use yet. The placeholders show how large the crowd is.
//!
//! **A placeholder is used only if the crowd is larger than the promise covers.** In a smaller crowd,
//! the claimant gives the placeholder back and takes a safe node.

use super::changes::store_clock;
use super::claim::Phase;
use super::lanes::Lane;
use super::{Action, Holder};
use crate::error::Error;
use crate::store::record::Contents;
use crate::time::{Micros, Now};

/// The most processes for which the default pool has safe nodes. Another pool has a fifth of its nodes.
const LARGEST_SAFE_CROWD: usize = 200;
/// How often a claimant counts the crowd. Each count reads all records on a new connection.
const COUNT_EVERY: Micros = Micros::secs(20);
/// If the crowd has gained fewer processes than this between two counts, it is complete. The turns of
/// spare nodes alone let in 14 processes in that time.
const LEAST_GROWTH: usize = 20;

impl Holder {
    /// The store has been so slow that it may be overloaded.
    pub(crate) fn note_an_overloaded_store(&mut self) {
        self.has_met_an_overloaded_store = true;
    }

    pub(super) fn has_a_placeholder(&self) -> bool {
        let claim = self.claim.as_ref().filter(|claim| claim.phase == Phase::Claiming);
        claim.is_some_and(|claim| claim.placeholder_crowd.is_some())
    }

    /// What to do with a placeholder that the store has confirmed. `None` if the generator may use the
    /// claim, or if the claim is no placeholder.
    pub(super) fn count_the_crowd(
        &mut self,
        contents: &Contents,
        now: Now,
    ) -> Result<Option<Action>, Error> {
        if !self.has_a_placeholder() {
            return Ok(None);
        }
        let crowd = self.crowd(contents, now);
        let Some(claim) = &mut self.claim else { return Ok(None) };
        if crowd > LARGEST_SAFE_CROWD.min(self.request.pool.len() as usize / 5) {
            return Ok(None);
        }
        if crowd >= claim.placeholder_crowd.replace(crowd).unwrap_or(0) + LEAST_GROWTH {
            return Ok(Some(Action::Wait(COUNT_EVERY)));
        }
        self.has_met_an_overloaded_store = false;
        claim.phase = Phase::GivingBack;
        let id = claim.id;
        self.start_a_search(id, contents, now);
        self.give_back(contents).map(Some)
    }

    /// How many processes have a lease or a placeholder outside the main lane.
    fn crowd(&self, contents: &Contents, now: Now) -> usize {
        let is_a_process = |&start: &u64| {
            contents.record(start).is_ok_and(|record| {
                self.lanes.lane_of(start) != Lane::Main
                    && record.reservation().is_none()
                    && record.token.is_some_and(|token| !token.is_extra())
                    && record.ceiling > store_clock(contents, now)
            })
        };
        self.usual_blocks().into_iter().filter(is_a_process).count()
    }
}
