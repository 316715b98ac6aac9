//! The lease protocol, as a state machine with no clock, thread or I/O.
//!
//! The protocol is shown what the store holds, names one action, and is told how each write ended. **Only
//! an acknowledged write grants a ceiling.** A record can be visible before it is durable. So a write with
//! an unknown result is made again, even when a read shows that the write has landed.
//!
//! | File | Has |
//! |---|---|
//! | `hold` | The life of a claim: making it, renewing it, moving and giving it back. |
//! | `claim` | What one claim has written, and whether the store still shows that. |
//! | `changes`, `lanes` | Noticing that the store may have forgotten, and which nodes are safe then. |
//! | `candidates`, `search`, `survey`, `ranking`, `choice` | The steps from a pool to one free node. |
//! | `overload` | Counting a crowd on an overloaded server, before any node is left to chance. |
//! | `clocks` | Which clock to believe. |
//! | `grow` | Extra nodes, under load. |
//! | `reserve`, `reservations` | Making reservations, and writing lost ones back. |

mod candidates;
mod changes;
mod choice;
mod claim;
mod clocks;
mod grow;
mod hold;
mod lanes;
mod namespace;
mod overload;
mod ranking;
mod reservations;
mod reserve;
mod search;
mod survey;

use std::ops::Range;

use changes::Changes;
use choice::{Choice, LOOK_EVERY};
use claim::{Claim, Phase};
use clocks::ClockCheck;
use grow::Growth;
use hold::Move;
use lanes::{Lanes, Limit, SHORT_TERM};
pub(crate) use ranking::SLOW_READ;
use reservations::Reservations;
pub(crate) use reserve::{Reserver, Wish};
use search::{Aim, SampledLanes, Search};

use crate::error::Error;
use crate::layout::{Layout, Pool};
use crate::store::record::{Contents, Key, Swap};
use crate::sys::container::Container;
use crate::time::{Grant, Micros, Now, Tick};

/// How often a holder reads its record while a newcomer could be given its node after a loss.
const CHECK_EVERY: Micros = Micros::secs(1);
/// If a new holder's IDs are already ahead of the clock, the holder asks for only this much more. A crash
/// wastes this time, so it is short. The first renewal must fit into this time, so it allows for many round
/// trips.
const FIRST_HEADROOM: Micros = Micros::millis(50);

/// What to lease.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) layout: Layout,
    pub(crate) pool: Pool,
    pub(crate) term: Micros,
    /// The term of the first lease. The term then grows by the holder's age, up to `term`.
    pub(crate) first_term: Micros,
    pub(crate) holder: String,
    /// On a server, a random number for the choice of a node. `None` for a directory, where nodes are taken
    /// in order.
    pub(crate) random: Option<u64>,
    /// Whether to take extra nodes under load.
    pub(crate) may_grow: bool,
    /// The container that a directory's user runs in.
    pub(crate) container: Option<Container>,
    /// False on a test's clock, where no wait would end.
    pub(crate) waits: bool,
}

impl Request {
    /// Whether the node is the layout's top field. A generator's IDs then increase only if its node never
    /// falls.
    fn is_ranked(&self) -> bool {
        self.layout.rank_of(self.layout.max_node()) > 0
    }
}

/// What the store is needed for next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Then call [`Holder::acknowledged`] or [`Holder::refused`]; or neither, if the result is unknown.
    Write(Swap),
    /// Read again, at once.
    Read,
    /// Read again after this time.
    Wait(Micros),
    Done,
}

/// The generator that the protocol works for, and the process around it.
pub(crate) trait GeneratorSide {
    fn random(&mut self) -> Result<u64, Error>;

    /// Keeps this process's generators without a store off `nodes`, and says what time they have
    /// reached there. `None` if such a generator is using one of the nodes.
    fn exclude_storeless(&mut self, nodes: Range<u64>) -> Option<Micros>;

    /// Move to this node, whose ceiling is at least a tick above its floor. Returns a time that no ID of
    /// the previous node has reached.
    fn claimed(&mut self, node: u64, floor: Micros, ceiling: Micros) -> Result<Micros, Error>;

    /// The node's lease now reaches this far.
    fn extended(&mut self, grant: Grant);

    /// Use this extra node too, within this window. Returns false if the generator cannot use the node.
    fn grew(&mut self, node: u64, window: Range<Micros>) -> bool;

    /// The lease of each extra node now reaches this far.
    fn extended_extras(&mut self, ceiling: Micros);

    /// Stop using this extra node. Returns a time that none of the node's IDs has reached.
    fn shrank(&mut self, node: u64, is_lost: bool) -> Micros;

    /// The store has lost a write that it had acknowledged.
    fn record_lost(&mut self);

    /// Make no more IDs on the present node, whatever was granted.
    fn revoked(&mut self);

    /// The holder has given the node up. The node's ceiling stays valid, unless the lease was revoked.
    /// `is_taken` is false if no other holder shows, but the lease ran out before a change of the store.
    fn lost(&mut self, node: u64, is_taken: bool);
}

#[derive(Clone, Debug)]
pub(crate) struct Holder {
    request: Request,
    /// Steady time at the start.
    born: Micros,
    search: Search,
    /// Steady time when the present search first found no safe node.
    waiting_since: Option<Micros>,
    /// The place in the pool where a directory's claims start. `None` until that record has been read.
    start: Option<u64>,
    lanes: Lanes,
    changes: Changes,
    claim: Option<Claim>,
    /// The claim that the generator uses while another is being made.
    moving: Option<Move>,
    /// The claim that the generator has moved away from, and a time that the IDs of that claim did not
    /// reach.
    left: Option<(Claim, Micros)>,
    growth: Growth,
    reservations: Reservations,
    /// Whether the latest read asked for all records.
    has_read_everything: bool,
    checks_often: bool,
    /// Whether the store has been very slow since the latest grant, or since it gave a placeholder back.
    has_met_an_overloaded_store: bool,
    /// Whether a move has been tried since the last renewal.
    has_tried_to_move: bool,
    /// The node and ceiling that the generator was last given.
    granted: Option<(u64, Micros)>,
    clocks: ClockCheck,
    /// Whether a copy of this process may have the node too. A new acknowledged write shows that no copy
    /// has the node.
    may_be_a_copy: bool,
    check: Check,
    /// Steady time when the store was last found to have lost a record of ours.
    record_lost_at: Option<Micros>,
}

/// Some writes count only after another read, since the store may have changed since the last one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Check {
    NotNeeded,
    Needed,
    /// The present read is the one that checks the write.
    UnderWay,
}

impl Holder {
    pub(crate) fn new(request: Request, now: Now) -> Self {
        // The first read on a server serves a claim whether or not the store has changed.
        let aim = match request.random {
            Some(_) => Aim { lanes: SampledLanes::Main, turns_at: Some(now.wall) },
            None => Aim { lanes: SampledLanes::All, turns_at: None },
        };
        Self {
            born: now.steady,
            search: Search::new(request.random, aim),
            waiting_since: None,
            start: request.random.map(|_| 0),
            lanes: Lanes::of(&request),
            request,
            changes: Changes::default(),
            claim: None,
            moving: None,
            left: None,
            growth: Growth::default(),
            reservations: Reservations::default(),
            has_read_everything: false,
            checks_often: false,
            has_met_an_overloaded_store: false,
            has_tried_to_move: false,
            granted: None,
            clocks: ClockCheck::new(now),
            may_be_a_copy: false,
            check: Check::NotNeeded,
            record_lost_at: None,
        }
    }

    fn is_on_a_server(&self) -> bool {
        self.request.random.is_some()
    }

    /// The keys that the next action depends on; `None` for all.
    pub(crate) fn begin_a_read(&mut self) -> Option<Vec<Key>> {
        let keys = self.keys();
        self.has_read_everything = keys.is_none();
        keys
    }

    fn keys(&self) -> Option<Vec<Key>> {
        if self.start.is_none() {
            return Some(namespace::KEYS.into());
        }
        if self.growth.has_a_plan() || self.reservations.is_out_of_date || self.has_a_placeholder()
        {
            return None;
        }
        let mut nodes: Vec<_> = self.claims().flat_map(Claim::nodes).collect();
        nodes.extend(self.growth.nodes());
        if self.claim.is_none() {
            let blocks = self.blocks_to_read()?.into_iter();
            nodes.extend(blocks.flat_map(|start| self.request.pool.block(start)));
        }
        let of_a_server =
            [Key::Change, Key::Reserved].into_iter().filter(|_| self.is_on_a_server());
        Some(nodes.into_iter().map(Key::Node).chain([Key::Layout]).chain(of_a_server).collect())
    }

    fn claims(&self) -> impl Iterator<Item = &Claim> {
        let (from, left) =
            (self.moving.iter().map(|it| &it.from), self.left.iter().map(|it| &it.0));
        self.claim.iter().chain(from).chain(left)
    }

    /// The nodes that are being claimed, held or given back.
    pub(crate) fn nodes(&self) -> Range<u64> {
        self.claims().next().map_or(0..0, Claim::nodes)
    }

    /// As `nodes`, with the extra nodes too.
    pub(crate) fn all_nodes(&self) -> Vec<u64> {
        self.nodes().chain(self.growth.nodes()).collect()
    }

    /// The longest time between two reads of the holder's records, even if the store fails.
    pub(crate) fn check_every(&self) -> Micros {
        if self.checks_often { CHECK_EVERY } else { Micros::MAX }
    }

    /// The next action towards holding a node with time to spare. `contents` covers what
    /// [`Self::begin_a_read`] asked for, and was read after `now`.
    pub(crate) fn keep(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        let is_restored = self.clocks.check(now, contents.clock);
        let now = self.clocks.trusted(now);
        if is_restored && self.leave_as_a_copy(contents, now, generator)? {
            return Ok(Action::Read);
        }
        if self.granted.is_none() {
            self.clocks.admit_newcomer(now)?;
        }
        if let Some(action) = self.prepare(contents, now, generator)? {
            return Ok(action);
        }
        // Some servers take renewals and refuse claims. What the move has written runs out.
        if self.is_changing_lanes() && self.time_to_renewal(now) <= Micros::ZERO {
            self.stay();
        }
        if self.claim.is_none() {
            match self.choose(contents, now, generator) {
                Ok(Choice::Claim(claim)) => self.claim = Some(claim),
                Ok(Choice::Later(Micros::ZERO)) => return Ok(Action::Read),
                // The present lease must be renewed meanwhile, so the holder tries the move again at its
                // next contact.
                Ok(Choice::Later(_)) if self.is_changing_lanes() => self.stay(),
                Ok(Choice::Later(wait)) => return Ok(Action::Wait(wait)),
                Err(error) if self.moving.is_none() => return Err(error),
                Ok(Choice::Stay) | Err(_) => self.stay_for_want_of_a_node(),
            }
        }
        match self.claim.as_ref().map(|claim| claim.phase) {
            None => Ok(Action::Read),
            Some(Phase::Claiming) => self.go_on_claiming(contents, now, generator),
            Some(Phase::GivingBack) => self.give_back(contents),
            Some(Phase::Holding) => self.hold(contents, now, generator),
        }
    }

    /// What the namespace's own records need, before any node's.
    fn prepare(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Option<Action>, Error> {
        let start = if self.start.is_none() { Some(generator.random()?) } else { None };
        if let Some(swap) = namespace::prepare(contents, &self.request.layout, start)? {
            return Ok(Some(Action::Write(swap)));
        }
        if self.start.is_none() {
            self.start = Some(namespace::start(contents)?);
            return Ok(Some(Action::Read));
        }
        if !self.is_on_a_server() {
            return Ok(None);
        }
        if self.changes.is_waiting_for_a_read() {
            return Ok(Some(Action::Read));
        }
        let lease_time = self.clocks.lease_time(now);
        Ok(self.changes.update(contents, now, lease_time, self.request.term).map(Action::Write))
    }

    /// The store has made `swap`, and durably. `now` is after its answer.
    pub(crate) fn acknowledged(&mut self, swap: &Swap, now: Now) {
        if swap.key == Key::Layout {
            self.changes.wait_for_a_read();
        }
        self.growth.acknowledged(swap, now);
        let (is_over, is_on_a_server) = (now.wall >= self.ceiling(), self.is_on_a_server());
        let Some(claim) = &mut self.claim else { return };
        // While the node was not ours, another holder may have claimed the node, and the store may have
        // forgotten that claim.
        let was_not_ours = claim.phase != Phase::Holding || is_over;
        if claim.acknowledged(swap) && was_not_ours && is_on_a_server {
            self.check = Check::Needed;
        }
    }

    /// Another writer was first, so `swap` will never count.
    pub(crate) fn refused(&mut self, swap: &Swap) {
        self.growth.refused(swap);
        let Some(claim) = &mut self.claim else { return };
        claim.refused(swap);
        if !claim.has_written() {
            self.search = self.search.after_lost_race(claim.id);
            self.claim = None;
        }
    }

    /// The next action that gives our nodes back, when no ID will be made at or past `used_until`.
    pub(crate) fn release(
        &mut self,
        contents: &Contents,
        now: Now,
        used_until: Micros,
    ) -> Result<Action, Error> {
        // A copy of this process may still use the nodes, so they are left to run out.
        if self.clocks.check(now, contents.clock) || self.may_be_a_copy {
            (self.claim, self.moving, self.growth) = (None, None, Growth::default());
        }
        let mut swap = self.release_left(contents)?;
        while swap.is_none() && !self.nodes().is_empty() {
            swap = self.release_claim(contents, used_until)?;
            if swap.is_none() {
                self.stay();
            }
        }
        let swap = swap.or_else(|| self.growth.release(contents, now, used_until));
        Ok(swap.map_or(Action::Done, Action::Write))
    }

    /// How long until the store is needed: for a renewal, when a fifth of the lease is used, to grow, or to
    /// settle a question about the clocks. Zero or less if it is needed now.
    pub(crate) fn time_to_contact(&self, now: Now) -> Micros {
        if self.growth.has_a_plan() {
            return Micros::ZERO;
        }
        let trusted = self.clocks.trusted(now);
        let is_at_its_limit = self.limit() == Limit::NextTurn(self.ceiling())
            && self.ceiling() <= self.wanted(trusted, 80);
        let look = match is_at_its_limit || self.reservations.is_out_of_date {
            true => self.clocks.checked_at() + LOOK_EVERY - now.steady,
            false => Micros::MAX,
        };
        let renewal = self.time_to_renewal(trusted).min(self.time_to_renew_extras(trusted));
        renewal.min(look).min(self.clocks.time_to_check(now))
    }

    fn time_to_renewal(&self, now: Now) -> Micros {
        match self.limit() {
            Limit::NextTurn(next) if next <= self.ceiling() => Micros::MAX,
            limit => self.ceiling() - self.wanted_within(limit, now, 80),
        }
    }

    /// The limit of the lease that the generator uses.
    fn limit(&self) -> Limit {
        let held = self.claims().find(|claim| claim.phase == Phase::Holding);
        held.map_or(Limit::None, |claim| claim.limit)
    }

    /// What is wrong with the store or the clocks, if anything.
    pub(crate) fn warning(&self, now: Now) -> Option<Error> {
        // The warning lasts for as long as another process could still use a lease from the time of the
        // loss.
        if self.record_lost_at.is_some_and(|found| now.steady - found < self.request.term) {
            let message = "the store had lost the record of this lease, and it has been written \
                again. Look for a failover, a restore, a flush or a dropped table";
            return Some(Error::warning(message));
        }
        self.clocks.warning(now, self.request.term)
    }

    /// The ceiling that leaves `percent` of a full lease.
    ///
    /// A holder that is ahead of the clock earns its headroom by staying up, so that a crash
    /// loop does not push timestamps a term further ahead with each start.
    fn wanted(&self, now: Now, percent: i64) -> Micros {
        let age = now.steady - self.born;
        let term = self.request.term.min(self.request.first_term + age);
        let headroom = term.min(FIRST_HEADROOM + age.scaled(1, 4));
        let by_clock = self.clocks.lease_time(now) + term.scaled(percent, 100);
        by_clock.max(now.reached + headroom.scaled(percent, 100))
    }

    /// As `wanted`, but never beyond the limit of the lease.
    fn wanted_within(&self, limit: Limit, now: Now, percent: i64) -> Micros {
        self.wanted(now, percent).min(match limit {
            Limit::None => Micros::MAX,
            Limit::NextTurn(next) => next,
            Limit::ShortTerm => self.end_of_a_short_lease(now, percent),
        })
    }

    /// A whole fleet may have short leases, so they are renewed half as often as their term would
    /// suggest: each percent below 100 counts twice.
    fn end_of_a_short_lease(&self, now: Now, percent: i64) -> Micros {
        self.clocks.store_time(now) + SHORT_TERM.scaled(2 * percent - 100, 100)
    }

    /// The ceiling that the generator was given. Without a lease, the generator waits in tick 0.
    fn ceiling(&self) -> Micros {
        self.granted.map_or(self.request.layout.start_of(Tick(1)), |(_, ceiling)| ceiling)
    }
}

#[cfg(test)]
mod tests;
