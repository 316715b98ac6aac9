//! How safe each free block is for one claim at one moment, and from when.

use std::ops::RangeInclusive;

use super::candidates::span_of;
use super::changes::{earlier_clock, store_clock};
use super::lanes::{Lane, Limit, ROUND, SHORT_TERM};
use super::search::{Aim, SampledLanes};
use super::survey::FreeBlock;
use super::{CHECK_EVERY, Holder};
use crate::store::record::Contents;
use crate::time::{Micros, Now};

/// The short lane opens this long after a change. The second more is for the clock of a new primary.
pub(super) const SHORT_LANE_OPENS: Micros = Micros(SHORT_TERM.0 + Micros::secs(1).0);
/// How long holders that check their records get to write them again: one check, and two more tries.
const TIME_TO_WRITE_AGAIN: Micros = CHECK_EVERY.scaled(3, 1);
/// A short lease is of use only if the host's clock and the store's are this close.
const CLOSE_CLOCKS: Micros = Micros::secs(2);
/// A read that takes this long counts as a sign of an overloaded store.
pub(crate) const SLOW_READ: Micros = Micros::secs(2);
/// The host's clock is read before the store's, so the host may seem this far behind.
const FURTHEST_BEHIND: Micros = Micros(CLOSE_CLOCKS.0 + SLOW_READ.0);
/// A short lease is of use only if the generator's IDs are at most this far ahead of the store's clock.
/// That allows for a second of lead.
pub(super) const FURTHEST_FOR_A_SHORT_LEASE: Micros = Micros::secs(3);
/// After this many lost races, a claimant leaves the few nodes whose turn it is to others.
const MOST_RACES_FOR_A_TURN: u32 = 5;

/// How safe a free block is. The safest rank is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The main lane; after a change, the spare lane; in a directory, any usual block.
    Best,
    ShortLease,
    /// A spare node out of its turn. It is safe unless the store has changed twice in a row.
    OutOfTurn,
    /// A spare node out of its turn, whose lease would not end before the node's next turn.
    SpareWithoutLimit,
    ShortLaneWithoutLimit,
    OtherLane,
    /// A block that is not among the usual ones.
    Unusual,
}

pub(super) struct Ranking<'a> {
    holder: &'a Holder,
    /// Where the claim should look now.
    pub(super) aim: Aim,
    pub(super) can_use_a_short_lease: bool,
    /// Whether this is a process's first claim, and the store is overloaded.
    is_in_a_slow_crowd: bool,
    usual: RangeInclusive<u64>,
    now: Now,
    store_clock: Micros,
    earlier_clock: Micros,
    /// Whether holders that no lane protects are checking their records.
    can_expect_holders: bool,
}

impl<'a> Ranking<'a> {
    pub(super) fn new(holder: &'a Holder, contents: &Contents, now: Now) -> Self {
        let has_lanes = holder.request.pool.len() > 1;
        let lanes = match holder.changes.recent() {
            _ if !holder.is_on_a_server() => SampledLanes::All,
            Some(_) if has_lanes => SampledLanes::NotMain,
            _ => SampledLanes::Main,
        };
        let has_turns = lanes == SampledLanes::NotMain && holder.lanes.is_large();
        let (store_clock, earlier_clock) =
            (store_clock(contents, now), earlier_clock(contents, now));
        let is_slow = holder.has_met_an_overloaded_store;
        let is_in_a_slow_crowd = is_slow && holder.granted.is_none();
        let are_clocks_close = now.wall <= store_clock + CLOSE_CLOCKS
            && (is_slow || store_clock <= now.wall + FURTHEST_BEHIND);
        Self {
            holder,
            is_in_a_slow_crowd,
            aim: Aim { lanes, turns_at: has_turns.then_some(earlier_clock) },
            can_use_a_short_lease: are_clocks_close
                && !is_in_a_slow_crowd
                && now.reached <= store_clock + FURTHEST_FOR_A_SHORT_LEASE
                // A holder that can keep its node does not swap a long lease for a short one.
                && (!holder.is_changing_lanes() || holder.ends_before_a_short_lease(store_clock)),
            usual: span_of(&holder.usual_blocks()),
            now,
            store_clock,
            earlier_clock,
            can_expect_holders: has_lanes || contents.forgets_easily,
        }
    }

    /// Whether it is a server on which claims take the main lane.
    pub(super) fn is_settled(&self) -> bool {
        self.aim.lanes == SampledLanes::Main
    }

    pub(super) fn rank(&self, block: &FreeBlock) -> Rank {
        self.rank_of(block.start, block.floor)
    }

    fn rank_of(&self, start: u64, floor: Micros) -> Rank {
        let lanes = self.holder.lanes;
        let keeps_to_usual_blocks = match self.aim.lanes {
            SampledLanes::All => self.holder.home_by_address().is_some(),
            _ => lanes.is_large(),
        };
        let fits_a_short_lease =
            self.can_use_a_short_lease && floor <= self.store_clock + FURTHEST_FOR_A_SHORT_LEASE;
        let is_open = self.aim.turns_at.is_none_or(|time| lanes.is_open(start, time));
        match (self.aim.lanes, lanes.lane_of(start)) {
            _ if keeps_to_usual_blocks && !self.usual.contains(&start) => Rank::Unusual,
            (SampledLanes::All, _) | (SampledLanes::Main, Lane::Main) => Rank::Best,
            (SampledLanes::NotMain, Lane::Spare) if is_open => Rank::Best,
            (_, Lane::Spare) if self.next_turn(start, floor).is_some() => Rank::OutOfTurn,
            (_, Lane::Spare) if lanes.is_large() => Rank::SpareWithoutLimit,
            (SampledLanes::NotMain, Lane::Short) if fits_a_short_lease => Rank::ShortLease,
            (_, Lane::Short) => Rank::ShortLaneWithoutLimit,
            (_, Lane::Main | Lane::Spare) => Rank::OtherLane,
        }
    }

    /// The start of the block's turn, if it is the block's turn.
    fn turn_of(&self, start: u64) -> Option<Micros> {
        let time = self.aim.turns_at.filter(|&time| self.holder.lanes.is_open(start, time))?;
        Some(self.holder.lanes.latest_turn(start, time))
    }

    /// Puts the blocks in the order of preference. Of those whose turn it is, the oldest turn is
    /// first: it ends soonest, and no later claim can then meet this one.
    pub(super) fn sort(&self, blocks: &mut [FreeBlock]) {
        let search = self.holder.search;
        let most_races = if self.can_use_a_short_lease { MOST_RACES_FOR_A_TURN } else { 1 };
        let gives_way = self.aim.turns_at.is_some() && search.lost_races >= most_races;
        let place = |start: u64| match self.usual.contains(&start) {
            _ if !search.at_random => (false, 0),
            // Unusual blocks stay last, and in order unless others are racing for them.
            false if search.lost_races == 0 => (true, start),
            is_usual => (!is_usual, search.place_of(start)),
        };
        blocks.sort_by_cached_key(|block| {
            let (rank, turn) = (self.rank(block), self.turn_of(block.start));
            let must_wait = self.wait_for(block.start) > Micros::ZERO;
            (gives_way && rank == Rank::Best, rank, must_wait, turn, place(block.start))
        });
        // Claimants that have lost a race choose at random, among four times as many blocks after each lost
        // race.
        let is_ready = |block: &&FreeBlock| {
            self.turn_of(block.start).is_some() && self.wait_for(block.start) == Micros::ZERO
        };
        let spread = 1 << (2 * search.lost_races.min(MOST_RACES_FOR_A_TURN));
        let count = blocks.iter().take(spread).take_while(is_ready).count();
        blocks[..count].sort_by_key(|block| search.place_of(block.start));
    }

    /// How long until the block may be claimed, or until it is worth looking for another.
    pub(super) fn wait_for(&self, start: u64) -> Micros {
        let holder = self.holder;
        let Some(change) = holder.changes.recent().filter(|_| holder.request.waits) else {
            return Micros::ZERO;
        };
        let for_holders = change + TIME_TO_WRITE_AGAIN - self.store_clock;
        let wait = match self.turn_of(start) {
            // No forgotten claim can be of a turn that began after the change.
            Some(turn) if turn > change => Micros::ZERO,
            Some(_) if for_holders > Micros::ZERO && holder.search.lost_races == 0 => {
                for_holders.min(self.time_to_a_new_turn(change))
            }
            _ if holder.lanes.lane_of(start) == Lane::Short => {
                let own_time =
                    self.now.wall.clamp(self.store_clock - FURTHEST_BEHIND, self.store_clock);
                change + SHORT_LANE_OPENS - own_time
            }
            _ if self.can_expect_holders => for_holders,
            _ => Micros::ZERO,
        };
        wait.max(Micros::ZERO)
    }

    /// The time until the next turn begins that is after the change.
    fn time_to_a_new_turn(&self, change: Micros) -> Micros {
        let (lanes, time) = (self.holder.lanes, self.aim.turns_at.unwrap_or(change));
        let blocks = self.holder.usual_blocks().into_iter().filter(|&start| lanes.has_turns(start));
        let turns = blocks.map(|start| lanes.latest_turn(start, time.max(change)) + ROUND);
        turns.min().map_or(Micros::MAX, |turn| turn - time)
    }

    /// The block's next turn, if a first lease would end before that turn. With a long term, the lease
    /// would not.
    fn next_turn(&self, start: u64, floor: Micros) -> Option<Micros> {
        let lanes = self.holder.lanes;
        let next = lanes.latest_turn(start, self.earlier_clock) + ROUND;
        let fits = || self.holder.first_ceiling(self.now, floor, Limit::None) < next;
        (self.holder.is_on_a_server() && lanes.has_turns(start) && fits()).then_some(next)
    }

    /// Whether a claim on this block must count the crowd before the generator uses the block.
    pub(super) fn needs_a_placeholder(&self, start: u64, floor: Micros) -> bool {
        self.is_in_a_slow_crowd
            && self.holder.request.waits
            && self.aim.turns_at.is_some()
            && self.rank_of(start, floor) != Rank::Best
    }

    /// The limit of a lease on this block.
    pub(super) fn limit(&self, start: u64, floor: Micros) -> Limit {
        match self.rank_of(start, floor) {
            Rank::ShortLease => Limit::ShortTerm,
            _ => self.next_turn(start, floor).map_or(Limit::None, Limit::NextTurn),
        }
    }
}
