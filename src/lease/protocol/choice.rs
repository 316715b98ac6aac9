//! Which free node to claim, and how long to wait for it.
//!
//! After a change, a claim takes a spare node whose turn it is, or else a short lease. Only a claim that
//! can have neither takes a node that a forgotten holder might have.

use super::changes::store_clock;
use super::claim::Claim;
use super::hold::Reason;
use super::lanes::SHORT_TERM;
use super::ranking::{Rank, Ranking};
use super::search::{Aim, Stage};
use super::survey::{FreeBlock, Survey};
use super::{GeneratorSide, Holder};
use crate::error::Error;
use crate::store::record::Contents;
use crate::time::{Micros, Now};

/// A claim waits this long at most for a safe node. Holders of extra nodes look every ten seconds
/// whether to give them back.
const LONGEST_WAIT: Micros = Micros::secs(30);
/// A short lease with less than this left has missed its renewal, so its holder has probably died.
const OVERDUE: Micros = SHORT_TERM.scaled(1, 2);
/// How often a claim looks for a node that it expects to become free.
pub(super) const LOOK_EVERY: Micros = Micros::secs(1);

pub(super) enum Choice {
    Claim(Claim),
    /// Read again, after this time.
    Later(Micros),
    /// No node is better than the one that the holder has.
    Stay,
}

impl Holder {
    pub(super) fn choose(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Choice, Error> {
        let read = self.blocks_to_read();
        let saw_all = read.as_ref().is_none_or(|it| self.allowed_blocks().nth(it.len()).is_none());
        let mut survey = match &read {
            Some(blocks) => self.survey(blocks.iter().copied(), contents, now)?,
            None => self.survey(self.blocks_in_order(), contents, now)?,
        };
        let (ranking, id) = (Ranking::new(self, contents, now), generator.random()?);
        let is_well_aimed = saw_all || self.has_read(ranking.aim, &read.unwrap_or_default());
        let worst = match is_well_aimed {
            false => Rank::Best,
            // The main lane may be full.
            true if ranking.is_settled() && self.is_moving(Reason::LimitIsNear) => Rank::OutOfTurn,
            true if ranking.is_settled() => Rank::Best,
            true if ranking.can_use_a_short_lease || self.is_changing_lanes() => Rank::ShortLease,
            true => Rank::SpareWithoutLimit,
        };
        let (wanted, others): (Vec<_>, Vec<_>) = std::mem::take(&mut survey.good)
            .into_iter()
            .partition(|block| ranking.rank(block) <= worst);
        let (aim, mut choice) = (ranking.aim, self.take(wanted, &ranking, id, generator));
        if choice.is_none() && saw_all {
            let since = self.waiting_since.unwrap_or(now.steady);
            choice = self.wait_or_stay(&survey, &ranking, contents, now, now.steady - since);
            choice = choice.or_else(|| self.take(others, &ranking, id, generator));
            survey.last_resorts.sort_by_key(|block| block.floor);
            for block in std::mem::take(&mut survey.last_resorts) {
                choice = choice.or_else(|| self.take(vec![block], &ranking, id, generator));
            }
            if choice.is_none() {
                return Err(self.why_none_is_free(survey, contents, now));
            }
            self.waiting_since = Some(since);
        }
        let wait = if let Some(Choice::Later(wait)) = choice { wait } else { Micros::ZERO };
        self.search.aim = Aim { turns_at: aim.turns_at.map(|time| time + wait), ..aim };
        if choice.is_none() && (is_well_aimed || !survey.has_a_free_block) {
            self.search = self.search.widened(id, survey.reserved.is_some());
            // A move to the main lane can wait for the next renewal, so that move never reads all records.
            if self.search.stage == Stage::Everything && self.is_moving(Reason::MainLaneIsOpen) {
                return Ok(Choice::Stay);
            }
        }
        Ok(choice.unwrap_or(Choice::Later(Micros::ZERO)))
    }

    /// Whether the blocks that were read are those that this aim needs.
    fn has_read(&self, aim: Aim, read: &[u64]) -> bool {
        let mut open = aim.turns_at.map_or(Vec::new(), |time| self.open_blocks(time)).into_iter();
        self.search.aim.lanes == aim.lanes
            && (open.len() == 0 || open.any(|start| read.contains(&start)))
    }

    /// The claim on the best of these blocks, or the wait for it.
    fn take(
        &self,
        mut blocks: Vec<FreeBlock>,
        ranking: &Ranking<'_>,
        id: u64,
        generator: &mut dyn GeneratorSide,
    ) -> Option<Choice> {
        ranking.sort(&mut blocks);
        for FreeBlock { start, records, floor } in blocks {
            let wait = ranking.wait_for(start);
            if wait > Micros::ZERO {
                return Some(Choice::Later(wait));
            }
            if let Some(used_here) = generator.exclude_storeless(self.request.pool.block(start)) {
                let floor = floor.max(used_here);
                let (limit, change) = (ranking.limit(start, floor), self.changes.latest());
                let mut claim = Claim::new(id, start, records, floor, limit, change);
                claim.placeholder_crowd = ranking.needs_a_placeholder(start, floor).then_some(0);
                return Some(Choice::Claim(claim));
            }
        }
        None
    }

    /// All records show no node that a lane protects. Returns a wait for such a node, or that the holder
    /// stays where it is. `None` if the claim must take an unprotected node.
    fn wait_or_stay(
        &self,
        survey: &Survey,
        ranking: &Ranking<'_>,
        contents: &Contents,
        now: Now,
        waited: Micros,
    ) -> Option<Choice> {
        // Turns keep coming, and near the end of its lease the holder can take a short one.
        let can_wait_for_a_turn = self.is_moving(Reason::LimitIsNear)
            && ranking.aim.turns_at.is_some()
            && !self.ends_before_a_short_lease(store_clock(contents, now));
        let expects_an_extra_node =
            survey.has_an_extra_block && !(ranking.is_settled() && survey.has_a_free_block);
        let shortest_hold = survey.shortest_hold.unwrap_or(Micros::MAX);
        let expects_a_short_lease = ranking.aim.turns_at.is_some()
            && ranking.can_use_a_short_lease
            && shortest_hold <= SHORT_TERM + LOOK_EVERY;
        let may_wait = self.request.waits && waited < LONGEST_WAIT;
        let wait = match () {
            () if self.is_moving(Reason::Restored) => return None,
            () if can_wait_for_a_turn || (may_wait && expects_an_extra_node) => LOOK_EVERY,
            () if self.is_changing_lanes() => return Some(Choice::Stay),
            () if !(may_wait && expects_a_short_lease) => return None,
            // The short lane is full, but a whole fleet may have just been killed.
            () if waited < OVERDUE => OVERDUE - waited,
            () if shortest_hold < OVERDUE => OVERDUE,
            () => return None,
        };
        Some(Choice::Later(wait))
    }
}
