//! The life of a claim: making it, renewing it, moving to another, and giving it back.
//!
//! **A move causes no pause.** The generator goes on with its old nodes until the new ones are
//! granted, and keeps the old ones if no others are free.

use std::mem;

use super::claim::{Claim, Phase};
use super::lanes::Lane;
use super::search::Search;
use super::{Action, Check, GeneratorSide, Holder};
use crate::error::Error;
use crate::store::record::{Contents, Swap};
use crate::time::{Micros, Now};

#[derive(Clone, Debug)]
pub(super) struct Move {
    pub(super) from: Claim,
    pub(super) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    /// The spare lane must be empty before the next loss.
    ToTheMainLane,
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
        let (first, floor, lane) = (claim.nodes().start, claim.floor, self.lanes.lane());
        let now = Now { reached: now.reached.max(floor), ..now };
        let above_the_past = floor.max(self.ceiling()) + self.request.layout.tick;
        let wanted = self.wanted(now, 100).max(above_the_past);
        let Some(claim) = &mut self.claim else { return Ok(Action::Done) };
        let is_outdated = claim.lane != lane && !lane.test(&self.request)(first);
        if (is_outdated && lane == Lane::Spare) || claim.is_overtaken(contents)? {
            claim.phase = Phase::GivingBack;
            self.search = Search::after_lost_race(claim.id, lane);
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
        let (id, ceiling) = (claim.id, claim.ceiling());
        (claim.phase, claim.last_change) = (Phase::Holding, self.lanes.recent_change());
        self.search = self.next_search(id);
        (self.granted, self.may_be_a_copy) = (Some((first, ceiling)), false);
        self.clocks.note_start(floor, now, self.request.term);
        self.growth.abandon(generator);
        let used_until = generator.claimed(first, floor, ceiling)?;
        if let Some(Move { from, reason: Reason::ToTheMainLane }) = self.moving.take() {
            self.left = Some((from, used_until));
        }
        self.has_tried_to_move = true;
        self.hold(contents, now, generator)
    }

    /// Where the node is the top field, few may be left above it, so the next one is taken.
    fn next_search(&self, random: u64) -> Search {
        let random = self.request.random.and(Some(random)).filter(|_| !self.request.is_ranked());
        Search::new(random, self.lanes.lane())
    }

    pub(super) fn hold(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        // Due a little before it is planned, so that a planned contact always renews.
        let (granted, mut due) = (self.ceiling(), self.wanted(now, 85));
        if self.check == Check::UnderWay {
            // Or a slow store would be written to again and again, and nothing be granted.
            due = Micros::MIN;
        } else if self.may_be_a_copy {
            due = due.max(granted + Micros(1));
        }
        let wanted = self.wanted(now, 100).max(due);
        let Some(claim) = &mut self.claim else { return Ok(Action::Done) };
        let first = claim.nodes().start;
        if claim.is_newly_forgotten(contents)? {
            return Ok(self.note_a_loss(now, generator));
        }
        // Whoever took the node after our lease may be among the forgotten.
        let change = self.lanes.recent_change();
        let ran_out_before_a_change =
            change != claim.last_change && change.is_some_and(|change| granted <= change);
        if ran_out_before_a_change || claim.is_lost(contents, granted)? {
            // The generator may use all of the nodes up to `granted`, so they are left to run out.
            if let Some(swap) = claim.restore_ceiling(contents, granted)? {
                return Ok(Action::Write(swap));
            }
            (self.claim, self.check) = (None, Check::NotNeeded);
            self.search = self.search.in_lane(self.lanes.lane());
            self.growth.abandon(generator);
            generator.lost(first);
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
        self.granted = Some((first, claim.ceiling()));
        if self.check_extras(contents, now, generator) {
            return Ok(self.note_a_loss(now, generator));
        }
        generator.extended(self.clocks.grant(self.ceiling().min(self.growth.ceiling())));
        match self.tend_extras(contents, now, generator)? {
            Some(action) => Ok(action),
            None => self.tidy(first, contents, generator),
        }
    }

    fn note_a_loss(&mut self, now: Now, generator: &mut dyn GeneratorSide) -> Action {
        self.record_lost_at = Some(now.steady);
        generator.record_lost();
        self.lanes.note_a_loss();
        Action::Read
    }

    /// What can wait until the lease is safe.
    fn tidy(
        &mut self,
        first: u64,
        contents: &Contents,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        if let Some(swap) = self.release_left(contents)? {
            return Ok(Action::Write(swap));
        }
        if mem::take(&mut self.has_tried_to_move) || !self.is_misplaced(first) {
            return Ok(Action::Done);
        }
        self.search = self.next_search(generator.random()?);
        self.moving = self.claim.take().map(|from| Move { from, reason: Reason::ToTheMainLane });
        Ok(Action::Read)
    }

    /// Whether a node is in the spare lane, which should be empty by now.
    pub(super) fn is_misplaced(&self, node: u64) -> bool {
        self.lanes.lane() == Lane::Main && !Lane::Main.test(&self.request)(node)
    }

    /// This process may be a restored snapshot. Says whether it now looks for other nodes.
    pub(super) fn leave_as_a_copy(
        &mut self,
        generator: &mut dyn GeneratorSide,
    ) -> Result<bool, Error> {
        (self.may_be_a_copy, self.check) = (true, Check::NotNeeded);
        self.growth.abandon(generator);
        // Copies on one machine cannot both have the node's lock.
        if !self.is_on_a_server() {
            return Ok(false);
        }
        self.search = self.next_search(generator.random()?);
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

    /// The same for the claim that the generator has moved away from.
    pub(super) fn release_left(&mut self, contents: &Contents) -> Result<Option<Swap>, Error> {
        let Some((claim, used_until)) = &self.left else { return Ok(None) };
        let swap = claim.release(contents, claim.floor.max(*used_until))?;
        if swap.is_none() {
            self.left = None;
        }
        Ok(swap)
    }
}
