//! The life of a claim: making it, renewing it, moving to another, and giving it back.
//!
//! **A move causes no pause.** The generator goes on with its old nodes until the new nodes are granted. If
//! no other nodes are free, the generator keeps the old nodes.

use std::mem;

use super::changes::store_clock;
use super::claim::{Claim, Phase};
use super::lanes::{Lane, Limit, ROUND, SHORT_TERM, TURN};
use super::ranking::{FURTHEST_FOR_A_SHORT_LEASE, Ranking};
use super::search::Search;
use super::{Action, Check, GeneratorSide, Holder};
use crate::error::Error;
use crate::store::record::{Contents, Swap};
use crate::time::{Micros, Now};

/// However short its term is, a holder leaves a spare node this long before the node's next turn.
const LEAST_TIME_TO_MOVE: Micros = Micros::secs(60);

#[derive(Clone, Debug)]
pub(super) struct Move {
    pub(super) from: Claim,
    pub(super) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    /// The other lanes should be empty before the next loss.
    MainLaneIsOpen,
    /// The lease has a [`Limit`], and needs a node where it can be as long as its term.
    LimitIsNear,
    /// Other copies of a snapshot may be using the old nodes, so those are left to run out.
    Restored,
}

impl Holder {
    pub(super) fn go_on_claiming(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        let Some(claim) = &self.claim else { return Ok(Action::Done) };
        let (first, floor) = (claim.nodes().start, claim.floor);
        let wanted = self.first_ceiling(now, floor, claim.limit);
        let now = Now { reached: now.reached.max(floor), ..now };
        let Some(claim) = &mut self.claim else { return Ok(Action::Done) };
        if claim.last_change != self.changes.latest() || claim.is_overtaken(contents)? {
            claim.phase = Phase::GivingBack;
            self.search = self.search.after_lost_race(claim.id);
            return self.give_back(contents);
        }
        if let Some(node) = claim.first_unconfirmed(contents, Micros::MIN)? {
            let nonce = generator.random()?;
            return claim
                .write(node, contents, wanted, nonce, &self.request.holder)
                .map(Action::Write);
        }
        if mem::replace(&mut self.check, Check::NotNeeded) == Check::Needed {
            return Ok(Action::Read);
        }
        if let Some(action) = self.count_the_crowd(contents, now)? {
            return Ok(action);
        }
        let Some(claim) = &mut self.claim else { return Ok(Action::Done) };
        let ceiling = claim.ceiling();
        claim.phase = Phase::Holding;
        (self.granted, self.may_be_a_copy) = (Some((first, ceiling)), false);
        self.clocks.note_start(floor, now, self.request.term);
        self.growth.abandon(generator);
        let used_until = generator.claimed(first, floor, ceiling)?;
        if let Some(moving) = self.moving.take().filter(|it| it.reason != Reason::Restored) {
            self.left = Some((moving.from, used_until));
        }
        self.has_tried_to_move = true;
        self.hold(contents, now, generator)
    }

    /// The ceiling of a new lease. Only a short lease may end before the present one.
    pub(super) fn first_ceiling(&self, now: Now, floor: Micros, limit: Limit) -> Micros {
        let now = Now { reached: now.reached.max(floor), ..now };
        let past = if limit == Limit::ShortTerm { floor } else { floor.max(self.ceiling()) };
        self.wanted_within(limit, now, 100).max(past + self.request.layout.tick)
    }

    /// Whether a short lease would reach further than the generator's present lease.
    pub(super) fn ends_before_a_short_lease(&self, store_clock: Micros) -> bool {
        self.ceiling() + self.request.layout.tick < store_clock + SHORT_TERM
    }

    /// Starts to look for another node. If the node is the top field, few nodes may be left above the
    /// present one, so the search takes the next higher node and no random one.
    pub(super) fn start_a_search(&mut self, random: u64, contents: &Contents, now: Now) {
        let random = self.request.random.and(Some(random)).filter(|_| !self.request.is_ranked());
        self.search = Search::new(random, Ranking::new(self, contents, now).aim);
        self.waiting_since = None;
    }

    pub(super) fn hold(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        let Some(limit) = self.claim.as_ref().map(|it| it.limit) else { return Ok(Action::Done) };
        // A renewal is due a little before the contact that is planned for it, so that a planned contact
        // always renews.
        let (granted, mut due) = (self.ceiling(), self.wanted_within(limit, now, 85));
        if self.check == Check::UnderWay {
            // The write is being checked. If another write were due now, a slow store would be written to
            // again and again, and nothing would be granted.
            due = Micros::MIN;
        } else if self.may_be_a_copy {
            due = due.max(granted + Micros(1));
        }
        let wanted = self.wanted_within(limit, now, 100).max(due);
        let Some(claim) = &mut self.claim else { return Ok(Action::Done) };
        let (first, id, last_change) = (claim.nodes().start, claim.id, claim.last_change);
        if claim.is_newly_forgotten(contents)? {
            return Ok(self.note_a_loss(last_change, now, generator));
        }
        // If the lease ran out before a change, another holder may have taken the node, and the store may
        // have forgotten that holder.
        let change = self.changes.latest();
        let ran_out_before_a_change = change != last_change
            && self.changes.recent().is_some()
            && change.is_some_and(|change| granted <= change);
        let is_taken = claim.is_lost(contents, granted)?;
        if ran_out_before_a_change || is_taken {
            // The generator may use all of the nodes up to `granted`, so they are left to run out.
            if let Some(swap) = claim.restore_ceiling(contents, granted)? {
                return Ok(Action::Write(swap));
            }
            (self.claim, self.check) = (None, Check::NotNeeded);
            self.start_a_search(id, contents, now);
            self.growth.abandon(generator);
            // Nobody writes this record back any more, and its new holder may not know of our lease.
            if is_taken && self.changes.recent().is_some() {
                generator.revoked();
            }
            generator.lost(first, is_taken);
            return Ok(Action::Read);
        }
        if let Some(node) = claim.first_unconfirmed(contents, due)? {
            let nonce = generator.random()?;
            return claim
                .write(node, contents, wanted, nonce, &self.request.holder)
                .map(Action::Write);
        }
        if self.check == Check::Needed {
            self.check = Check::UnderWay;
            return Ok(Action::Read);
        }
        (claim.last_change, self.check, self.may_be_a_copy) = (change, Check::NotNeeded, false);
        (self.granted, self.has_met_an_overloaded_store) = (Some((first, claim.ceiling())), false);
        self.checks_often = self.needs_to_check_often(first, limit, contents, now);
        generator.extended(self.clocks.grant(self.ceiling()));
        if self.check_extras(contents, now, generator) {
            return Ok(self.note_a_loss(last_change, now, generator));
        }
        match self.tend_extras(contents, now, generator)? {
            Some(action) => Ok(action),
            None => self.tidy(first, limit, contents, now, generator),
        }
    }

    /// Whether a newcomer could be given this node after a loss. Such a newcomer waits a few seconds,
    /// so the holder keeps the node if it writes its record again in that time.
    fn needs_to_check_often(&self, node: u64, limit: Limit, contents: &Contents, now: Now) -> bool {
        let (lane, is_large) = (self.lanes.lane_of(node), self.lanes.is_large());
        let is_protected = is_large && (lane == Lane::Main || limit != Limit::None);
        let is_in_danger = match limit {
            Limit::NextTurn(next) => store_clock(contents, now) < next - ROUND + TURN,
            _ => !is_large && lane == Lane::Spare && self.changes.recent().is_some(),
        };
        // Without an identity, only a holder can notice a failover.
        is_in_danger || (contents.forgets_easily && (!is_protected || contents.identity.is_empty()))
    }

    /// `last_change` is the store's latest change when the store still had the record.
    fn note_a_loss(
        &mut self,
        last_change: Option<Micros>,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Action {
        self.record_lost_at = Some(now.steady);
        generator.record_lost();
        self.changes.note_a_loss(last_change);
        Action::Read
    }

    /// Does the work that can wait until the lease is renewed: giving an old node back, restoring
    /// reservations, and starting a move.
    fn tidy(
        &mut self,
        first: u64,
        limit: Limit,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        if let Some(swap) = self.release_left(contents)? {
            return Ok(Action::Write(swap));
        }
        // The read that follows a claim has only some records, and the claimant is waiting.
        if self.reservations.is_out_of_date && self.has_read_everything {
            if let Some(swap) = self.reservations.restore(contents, self.changes.latest()) {
                return Ok(Action::Write(swap));
            }
        } else if self.is_on_a_server() {
            self.reservations.compare(contents, self.changes.latest());
        }
        let has_tried = mem::take(&mut self.has_tried_to_move);
        let Some(reason) = self.reason_to_move(first, limit, now).filter(|_| !has_tried) else {
            return Ok(Action::Done);
        };
        self.start_a_search(generator.random()?, contents, now);
        self.moving = self.claim.take().map(|from| Move { from, reason });
        Ok(Action::Read)
    }

    fn reason_to_move(&self, node: u64, limit: Limit, now: Now) -> Option<Reason> {
        let is_settled = self.is_on_a_server() && self.changes.recent().is_none();
        let is_near = match limit {
            Limit::None => false,
            Limit::NextTurn(next) => {
                next <= self.wanted(now, 80).max(self.clocks.lease_time(now) + LEAST_TIME_TO_MOVE)
            }
            Limit::ShortTerm => is_settled || !self.fits_a_short_lease(now),
        };
        match is_settled && self.lanes.lane_of(node) != Lane::Main {
            _ if is_near => Some(Reason::LimitIsNear),
            is_misplaced => is_misplaced.then_some(Reason::MainLaneIsOpen),
        }
    }

    /// Whether the generator's time is far enough below the end of a short lease.
    pub(super) fn fits_a_short_lease(&self, now: Now) -> bool {
        now.wall.max(now.reached) <= self.clocks.store_time(now) + FURTHEST_FOR_A_SHORT_LEASE
    }

    pub(super) fn is_moving(&self, reason: Reason) -> bool {
        self.moving.as_ref().is_some_and(|moving| moving.reason == reason)
    }

    pub(super) fn is_changing_lanes(&self) -> bool {
        self.moving.is_some() && !self.is_moving(Reason::Restored)
    }

    /// This process may be a restored snapshot. Returns whether the holder now looks for other nodes.
    pub(super) fn leave_as_a_copy(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<bool, Error> {
        (self.may_be_a_copy, self.check) = (true, Check::NotNeeded);
        self.growth.abandon(generator);
        // Copies on one machine cannot both have the node's lock.
        if !self.is_on_a_server() {
            return Ok(false);
        }
        self.start_a_search(generator.random()?, contents, now);
        let held = self.claim.take().filter(|claim| claim.phase == Phase::Holding);
        let held = held.or(self.moving.take().map(|moving| moving.from));
        self.moving = held.map(|from| Move { from, reason: Reason::Restored });
        Ok(true)
    }

    /// Gives up a move, and goes on with the old nodes.
    pub(super) fn stay(&mut self) {
        self.claim = self.moving.take().map(|moving| moving.from);
        (self.has_tried_to_move, self.check) = (true, Check::NotNeeded);
    }

    /// Gives up a move for which no node was found. A lease that its limit would end goes on without one.
    pub(super) fn stay_for_want_of_a_node(&mut self) {
        if let Some(Move { from, reason: Reason::LimitIsNear }) = &mut self.moving {
            from.limit = Limit::None;
        }
        self.stay();
    }

    pub(super) fn give_back(&mut self, contents: &Contents) -> Result<Action, Error> {
        self.check = Check::NotNeeded;
        Ok(self.release_claim(contents, Micros::MIN)?.map_or(Action::Read, Action::Write))
    }

    /// The next write that gives the present claim back. After the last, the claim is gone.
    pub(super) fn release_claim(
        &mut self,
        contents: &Contents,
        used_until: Micros,
    ) -> Result<Option<Swap>, Error> {
        let Some(claim) = &self.claim else { return Ok(None) };
        // Never below the floor, even if no ID was made: earlier holders' IDs reach up to it.
        let ceiling = claim.floor.max(used_until);
        let mut swap = claim.release(contents, ceiling)?;
        if swap.is_none() && claim.phase == Phase::Holding {
            swap = claim.restore_ceiling(contents, ceiling.min(self.ceiling()))?;
        }
        if swap.is_none() {
            self.claim = None;
        }
        Ok(swap)
    }

    /// The next write that gives back the claim that the generator has moved away from.
    pub(super) fn release_left(&mut self, contents: &Contents) -> Result<Option<Swap>, Error> {
        let Some((claim, used_until)) = &self.left else { return Ok(None) };
        let swap = claim.release(contents, claim.floor.max(*used_until))?;
        if swap.is_none() {
            self.left = None;
        }
        Ok(swap)
    }
}
