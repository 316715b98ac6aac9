//! Extra nodes, for a generator that keeps filling its ticks. **They can be dropped at any moment.**
//!
//! So extra nodes need none of the care that the holder's own node gets. On a server, extra nodes come from
//! the short lane and have short leases. When those leases run out, the generator goes on with its own node
//! alone.

use super::changes::earlier_clock;
use super::claim::{Claim, Phase};
use super::lanes::Limit;
use super::ranking::SHORT_LANE_OPENS;
use super::search::Search;
use super::{Action, GeneratorSide, Holder};
use crate::engine::Demand;
use crate::error::Error;
use crate::lockfree::MOST_NODES;
use crate::store::record::{Contents, Key, Swap, Token};
use crate::time::{Micros, Now};

/// How often a holder that has grown looks whether it needs its nodes, and whether others do. Each
/// look reads all records.
const REVIEW_EVERY: Micros = Micros::secs(10);
/// Extra nodes go back when only this much of their lease is left, in percent. The store is then too
/// slow to renew them all.
const LEAST_LEFT: i64 = 40;
/// As `LEAST_LEFT`, for a short lease. Such a lease is then two seconds from its end.
const LEAST_LEFT_OF_A_SHORT_LEASE: i64 = 60;
/// After this many writes in a row have failed, an extra node is left to run out.
const MOST_TRIES: u8 = 3;
/// Closing spends this long on giving extra nodes back. The rest run out within seconds.
const LONGEST_RELEASE: Micros = Micros::secs(1);
/// Growth leaves one in this many of its nodes free, and at least one, for processes that start.
const FREE_SHARE: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Growth {
    extras: Vec<Extra>,
    /// The ceiling of the extra nodes that the generator was given. That ceiling never falls.
    granted: Micros,
    /// How many nodes the holder wants, with its own node. Following the plan needs a read of all records.
    plan: Option<usize>,
    /// The most nodes that a tick has used since the latest plan, and the steady time of that plan.
    most_used: usize,
    planned_at: Micros,
    /// The pool had no room, or the store took no claim, so growing waits until this steady time.
    rest_until: Micros,
    /// The time of the latest write. It counts only after another read has shown no change of the store.
    unchecked_write: Option<Now>,
    /// The steady time at which a close began to give the extra nodes back.
    releasing_since: Option<Micros>,
}

#[derive(Clone, Debug)]
struct Extra {
    claim: Claim,
    /// How far the generator may use this node. `None` if the generator was never given the node.
    ceiling: Option<Micros>,
    /// Once the node is being given back, a time that no ID of the node has reached.
    used_until: Micros,
    failed_writes: u8,
}

impl Extra {
    fn first(&self) -> u64 {
        self.claim.nodes().start
    }

    /// Takes this node from the generator.
    fn withdraw(&mut self, is_lost: bool, generator: &mut dyn GeneratorSide) {
        if self.claim.phase == Phase::Holding {
            self.used_until = generator.shrank(self.first(), is_lost);
        }
        self.claim.phase = Phase::GivingBack;
    }

    /// The next write that gives this node back. A record that cannot be read is left alone.
    fn release(&self, contents: &Contents) -> Option<Swap> {
        let ceiling = self.claim.floor.max(self.used_until);
        let restored = || self.claim.restore_ceiling(contents, ceiling.min(self.ceiling?)).ok()?;
        self.claim.release(contents, ceiling).ok()?.or_else(restored)
    }
}

impl Growth {
    pub(super) fn nodes(&self) -> impl Iterator<Item = u64> {
        self.extras.iter().flat_map(|extra| extra.claim.nodes())
    }

    pub(super) fn has_a_plan(&self) -> bool {
        self.plan.is_some()
    }

    /// How far the generator may use all of the extra nodes.
    fn ceiling(&self) -> Micros {
        self.in_use().filter_map(|extra| extra.ceiling).fold(Micros::MAX, Ord::min)
    }

    fn in_use(&self) -> impl Iterator<Item = &Extra> {
        self.extras.iter().filter(|extra| extra.claim.phase == Phase::Holding)
    }

    fn written_to(&mut self, swap: &Swap) -> Option<&mut Extra> {
        let Key::Node(node) = swap.key else { return None };
        self.extras.iter_mut().find(|extra| extra.claim.nodes().contains(&node))
    }

    pub(super) fn acknowledged(&mut self, swap: &Swap, now: Now) {
        let Some(extra) = self.written_to(swap) else { return };
        extra.failed_writes = 0;
        extra.claim.acknowledged(swap);
        self.unchecked_write = Some(now);
    }

    pub(super) fn refused(&mut self, swap: &Swap) {
        self.written_to(swap).into_iter().for_each(|extra| extra.claim.refused(swap));
    }

    /// Takes all extra nodes from the generator, and leaves their leases to run out.
    pub(super) fn abandon(&mut self, generator: &mut dyn GeneratorSide) {
        self.extras.drain(..).for_each(|mut extra| extra.withdraw(false, generator));
        self.plan = None;
    }

    /// The next write that gives an extra node back, when no ID will be made at or past `used_until`.
    pub(super) fn release(
        &mut self,
        contents: &Contents,
        now: Now,
        used_until: Micros,
    ) -> Option<Swap> {
        let latest = self.unchecked_write.map_or(now.steady, |write| write.steady.max(now.steady));
        if contents.alive.is_none()
            && latest - *self.releasing_since.get_or_insert(latest) > LONGEST_RELEASE
        {
            self.extras.clear();
        }
        for extra in self.extras.iter_mut().filter(|extra| extra.claim.phase == Phase::Holding) {
            (extra.claim.phase, extra.used_until) = (Phase::GivingBack, used_until);
        }
        self.plan = None;
        self.extras.retain(|extra| extra.release(contents).is_some());
        self.extras.first()?.release(contents)
    }
}

impl Holder {
    /// Plans to double the nodes, or to give back those that are not needed. Call it between two
    /// contacts, about once a second and whenever the demand is sustained.
    pub(crate) fn review(&mut self, demand: Demand, now: Now) {
        let most = match self.request.layout.has_node_between_time_and_sequence() {
            true if self.request.may_grow => (MOST_NODES as u64).min(self.request.pool.len() / 2),
            _ => 1,
        };
        let (growth, every) = (&mut self.growth, REVIEW_EVERY.min(self.request.term));
        let held = growth.in_use().count() + 1;
        growth.most_used = growth.most_used.max(demand.most_blocks as usize);
        let plan = if demand.is_sustained && held < most as usize && now.steady >= growth.rest_until
        {
            (2 * held).min(most as usize)
        } else if held > 1 && now.steady - growth.planned_at >= every {
            if growth.most_used <= held / 2 { growth.most_used } else { held }
        } else {
            return;
        };
        if self.claim.as_ref().is_some_and(|claim| claim.phase == Phase::Holding) {
            (growth.plan, growth.most_used, growth.planned_at) = (Some(plan), 0, now.steady);
        }
    }

    /// Takes each extra node that is in doubt from the generator, and gives the generator each node that
    /// the store has confirmed. Returns whether the store has lost a record. The holder's own node has just
    /// been confirmed.
    pub(super) fn check_extras(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> bool {
        let unchecked = self.growth.unchecked_write;
        let latest = self.clocks.trusted(unchecked.unwrap_or(now));
        let too_short = self.wanted(latest, LEAST_LEFT);
        let too_short = too_short.min(self.wanted_for_extras(latest, LEAST_LEFT_OF_A_SHORT_LEASE));
        let mut is_forgotten = false;
        for extra in &mut self.growth.extras {
            let is_lost = match (extra.claim.phase, extra.ceiling) {
                (Phase::GivingBack, _) => continue,
                (_, None) => extra.claim.is_overtaken(contents).unwrap_or(true),
                (_, Some(ceiling)) => {
                    is_forgotten |= extra.claim.is_newly_forgotten(contents).unwrap_or(false);
                    extra.claim.is_lost(contents, ceiling).unwrap_or(true)
                }
            };
            if is_lost || extra.claim.last_change != self.changes.latest() {
                extra.withdraw(is_lost, generator);
                continue;
            }
            let unconfirmed = extra.claim.first_unconfirmed(contents, Micros::MIN);
            let ceiling = extra.claim.ceiling();
            if unchecked.is_none() && matches!(unconfirmed, Ok(None)) {
                if extra.claim.phase == Phase::Claiming && ceiling >= self.growth.granted {
                    let is_used = generator.grew(extra.first(), extra.claim.floor..ceiling);
                    extra.claim.phase = if is_used { Phase::Holding } else { Phase::GivingBack };
                }
                extra.ceiling = (extra.claim.phase == Phase::Holding).then_some(ceiling);
            }
            if extra.failed_writes >= MOST_TRIES || extra.ceiling.is_some_and(|it| it < too_short) {
                extra.withdraw(false, generator);
                self.growth.rest_until = now.steady + REVIEW_EVERY.min(self.request.term);
            }
        }
        if self.growth.in_use().next().is_some() {
            self.growth.granted = self.growth.granted.max(self.growth.ceiling());
            generator.extended_extras(self.growth.ceiling());
        }
        is_forgotten
    }

    /// The ceiling that leaves `percent` of an extra node's lease. It is never past the holder's own.
    fn wanted_for_extras(&self, now: Now, percent: i64) -> Micros {
        match self.is_on_a_server() {
            true => self.ceiling().min(self.end_of_a_short_lease(now, percent)),
            false => self.ceiling(),
        }
    }

    /// Extra nodes that reach as far as the holder's own are renewed together with that one.
    pub(super) fn time_to_renew_extras(&self, now: Now) -> Micros {
        match self.growth.ceiling() {
            ceiling if ceiling < self.ceiling() => ceiling - self.wanted_for_extras(now, 80),
            _ => Micros::MAX,
        }
    }

    /// The next action that extra nodes need, if any.
    pub(super) fn tend_extras(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Option<Action>, Error> {
        if let Some(blocks) = self.growth.plan.take() {
            self.follow_plan(blocks, contents, now, generator)?;
        }
        self.growth.extras.retain(|extra| {
            let is_gone = || extra.failed_writes >= MOST_TRIES || extra.release(contents).is_none();
            extra.claim.phase != Phase::GivingBack || !is_gone()
        });
        let [due, ceiling] = [85, 100].map(|percent| self.wanted_for_extras(now, percent));
        for extra in &mut self.growth.extras {
            let swap = if extra.claim.phase == Phase::GivingBack {
                extra.release(contents)
            } else if let Some(node) = extra.claim.first_unconfirmed(contents, due)? {
                let nonce = generator.random()?;
                Some(extra.claim.write(node, contents, ceiling, nonce, &self.request.holder)?)
            } else {
                continue;
            };
            extra.failed_writes += 1;
            return Ok(swap.map(Action::Write));
        }
        Ok(self.growth.unchecked_write.take().map(|_| Action::Read))
    }

    /// **Growth leaves room for processes that start,** and is undone when those have taken half of that room.
    fn follow_plan(
        &mut self,
        nodes: usize,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<(), Error> {
        let (mut candidates, own) = (self.blocks_for_growth(), self.all_nodes());
        let kept_free = (candidates.len() / FREE_SHARE).max(1);
        candidates.retain(|start| !own.contains(start));
        let survey = self.survey(candidates.into_iter(), contents, now).unwrap_or_default();
        let (free, mut usable) = (survey.good.len() + survey.last_resorts.len(), survey.good);
        let nodes = if 2 * free < kept_free { 1 } else { nodes };
        let kept = self.growth.extras.iter_mut().filter(|it| it.claim.phase != Phase::GivingBack);
        let mut held = 1;
        for extra in kept {
            match held < nodes {
                true => held += 1,
                false => extra.withdraw(false, generator),
            }
        }
        let opens_in = self.changes.recent().map_or(Micros::ZERO, |change| {
            change + SHORT_LANE_OPENS - earlier_clock(contents, now)
        });
        let can_lease = !self.is_on_a_server() || self.fits_a_short_lease(now);
        usable.retain(|block| can_lease && opens_in <= Micros::ZERO && block.floor <= now.reached);
        let count = (nodes - held).min(free.saturating_sub(kept_free)).min(usable.len());
        // Only a plan to grow that finds no room makes growth pause.
        if count == 0 && (nodes > held || free <= kept_free) {
            let rest = REVIEW_EVERY.min(self.request.term);
            let rest = if opens_in > Micros::ZERO { opens_in.min(REVIEW_EVERY) } else { rest };
            self.growth.rest_until = now.steady + rest;
        }
        if self.is_on_a_server() {
            let order = Search::new(own.first().copied(), self.search.aim);
            usable.sort_by_cached_key(|block| order.place_of(block.start));
        }
        for block in usable.into_iter().take(count) {
            let (id, change) = (Token::extra_claim(generator.random()?), self.changes.latest());
            self.growth.extras.push(Extra {
                claim: Claim::new(id, block.start, block.records, block.floor, Limit::None, change),
                ceiling: None,
                used_until: Micros::MIN,
                failed_writes: 0,
            });
        }
        Ok(())
    }
}
