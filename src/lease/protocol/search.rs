//! Which nodes to claim. **A claim costs about the same in a crowd as alone.**
//!
//! In a directory, a claimant reads the nodes from the directory's start on, then a few at random,
//! and all records only if none of those is free. One that has lost a race skips the first step.
//!
//! On a server it always does, so that where lanes cannot help, **a lost record rarely costs a
//! repeat:** a newcomer takes a forgotten holder's node only by chance.

use super::claim::Claim;
use super::lanes::Lane;
use super::{GeneratorSide, Holder, Reason};
use crate::error::{Error, ErrorKind, quoted};
use crate::store::record::{self, Contents, Record, Token};
use crate::time::{Micros, Now, Rfc3339};

/// More nodes than most machines need, so that theirs are used again after a restart.
const FIRST_NODES: u64 = 32;
/// In a lane that is three quarters full, this many hold a free one 99 times in 100.
const SAMPLED_NODES: u64 = 16;
/// Random places lie among this many blocks, so that a huge pool does not fill the store with
/// records, which are never deleted.
const RANDOM_BLOCKS: usize = 1024;
/// One block in this many, at the top of a pool, is used last, so that some nodes are never used
/// and remain for back-fills.
pub(super) const TOP_SHARE: usize = 16;
/// In a directory, IDs increase across a restart because it gets the same node. That is given up
/// only for a node that is further ahead than a clock set to local time by mistake.
const FURTHEST_IN_A_DIRECTORY: Micros = Micros::secs(86_400);

#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    stage: Stage,
    random: u64,
    /// Whether any free node is as good as the first.
    at_random: bool,
    lost_a_race: bool,
    /// The lane to read.
    lane: Lane,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    First,
    Sample,
    Everything,
}

impl Search {
    /// Without a random number, it takes nodes in order.
    pub(super) fn new(random: Option<u64>, lane: Lane) -> Self {
        let stage = if random.is_some() { Stage::Sample } else { Stage::First };
        let at_random = random.is_some();
        Self { stage, random: random.unwrap_or(0), at_random, lost_a_race: false, lane }
    }

    pub(super) fn after_lost_race(random: u64, lane: Lane) -> Self {
        Self { lost_a_race: true, ..Self::new(Some(random), lane) }
    }

    pub(super) fn in_lane(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    /// Where a block comes in this search's random order.
    fn place_of(&self, start: u64) -> u64 {
        let hash = record::hash(start.to_le_bytes().into_iter().chain(self.random.to_le_bytes()));
        // The hash's high bits are the better mixed, and one more round spreads them.
        (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    /// `survey` is what this stage found, and `lane` what the claim needs.
    fn widen(&mut self, random: u64, lane: Lane, survey: &Survey) {
        let stage = match self.stage {
            // Reserved nodes do not show a crowd, so after them the first free one is still wanted.
            Stage::First if survey.reserved.is_none() => Stage::Sample,
            // It was read before the lane was known, and the pool has room.
            Stage::Sample if lane != self.lane && survey.has_a_free_block => Stage::Sample,
            _ => Stage::Everything,
        };
        *self = Self { stage, random, lane, ..*self };
    }
}

pub(super) struct FreeBlock {
    pub(super) start: u64,
    pub(super) records: Vec<Record>,
    pub(super) floor: Micros,
}

/// A lane, as a holder sees it that wants more nodes.
#[derive(Default)]
pub(super) struct Room {
    /// These two are in blocks.
    pub(super) size: usize,
    pub(super) taken: usize,
    /// Those that it may take, in the order of preference.
    pub(super) free: Vec<FreeBlock>,
}

/// What a look at some blocks found.
#[derive(Default)]
struct Survey {
    good: Vec<FreeBlock>,
    has_a_free_block: bool,
    /// Free, but they would put timestamps ahead of the clock.
    last_resorts: Vec<FreeBlock>,
    /// How long until the first held block is free. A reserved one is not held.
    shortest_hold: Option<Micros>,
    /// Whether a held block is one that its holder gives back when the pool is crowded.
    has_an_extra_block: bool,
    /// One of the reserved nodes, and its label.
    reserved: Option<(u64, String)>,
    damaged: Option<Error>,
}

impl Holder {
    /// Ascending. The nodes that a move starts from are not among them.
    fn allowed_blocks(&self) -> impl Iterator<Item = u64> {
        let layout = self.request.layout;
        let least_rank = self.granted.map_or(0, |(node, _)| layout.rank_of(node));
        let own = self.moving.as_ref().map(|moving| moving.from.nodes().start);
        let starts = self.request.pool.starts();
        starts.filter(move |&start| layout.rank_of(start) >= least_rank && Some(start) != own)
    }

    /// The allowed blocks below the top of the pool.
    fn usual_blocks(&self) -> Vec<u64> {
        let mut blocks: Vec<_> = self.allowed_blocks().take(RANDOM_BLOCKS).collect();
        blocks.truncate(blocks.len() - blocks.len() / TOP_SHARE);
        blocks
    }

    /// All allowed blocks, from the directory's start on.
    fn blocks_in_order(&self) -> impl Iterator<Item = u64> {
        let (mut usual, is_moving_up) =
            (self.usual_blocks(), self.granted.is_some() && self.request.is_ranked());
        let (start, len) = (self.start.filter(|_| !is_moving_up).unwrap_or(0), usual.len());
        usual.rotate_left((start % len.max(1) as u64) as usize);
        usual.into_iter().chain(self.allowed_blocks().skip(len))
    }

    /// The first node of each block to look at, in the order of preference; `None` for all.
    pub(super) fn blocks_to_read(&self) -> Option<Vec<u64>> {
        let count = |nodes: u64| (nodes / self.request.pool.width).max(4) as usize;
        let is_in_lane = self.search.lane.test(&self.request);
        match self.search.stage {
            Stage::First => {
                let blocks = self.blocks_in_order().filter(|&start| is_in_lane(start));
                Some(blocks.take(count(FIRST_NODES)).collect())
            }
            Stage::Sample => {
                let mut blocks = self.usual_blocks();
                blocks.retain(|&start| is_in_lane(start));
                blocks.sort_by_cached_key(|&start| self.search.place_of(start));
                blocks.truncate(count(SAMPLED_NODES));
                Some(blocks)
            }
            Stage::Everything => None,
        }
    }

    /// A move to the main lane can wait for the next renewal, so it never reads all records.
    pub(super) fn has_searched_enough(&self) -> bool {
        self.is_changing_lanes() && self.search.stage == Stage::Everything
    }

    pub(super) fn is_changing_lanes(&self) -> bool {
        self.moving.as_ref().is_some_and(|moving| moving.reason == Reason::ToTheMainLane)
    }

    /// A claim on a free block; `None` if more of the store must be read first.
    pub(super) fn choose(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Option<Claim>, Error> {
        let (mut survey, saw_all) = match self.blocks_to_read() {
            Some(blocks) => {
                let saw_all = self.allowed_blocks().nth(blocks.len()).is_none();
                (self.survey(blocks.into_iter(), contents, now)?, saw_all)
            }
            None => (self.survey(self.blocks_in_order(), contents, now)?, true),
        };
        if self.search.at_random {
            self.shuffle(&mut survey.good);
        }
        let lane = self.lanes.lane();
        let is_in_lane = lane.test(&self.request);
        if saw_all && !self.is_changing_lanes() {
            survey.good.sort_by_key(|block| !is_in_lane(block.start));
            survey.last_resorts.sort_by_key(|block| block.floor);
            survey.good.append(&mut survey.last_resorts);
        } else {
            survey.good.retain(|block| is_in_lane(block.start));
        }
        let id = generator.random()?;
        for FreeBlock { start, records, floor } in std::mem::take(&mut survey.good) {
            if let Some(used_here) = generator.exclude_storeless(self.request.pool.block(start)) {
                return Ok(Some(Claim::new(id, start, records, floor.max(used_here), lane)));
            }
        }
        if !saw_all {
            self.search.widen(id, lane, &survey);
            return Ok(None);
        }
        self.expects_a_node = survey.has_an_extra_block;
        Err(match (survey.damaged, survey.shortest_hold, survey.reserved) {
            (Some(error), ..) => error,
            (_, Some(hold), _) => self.pool_full(contents, now, hold),
            (_, _, Some((node, label))) if !survey.has_a_free_block => {
                self.pool_reserved(node, &label)
            }
            _ => self.used_without_a_store(),
        })
    }

    /// `contents` has all records. Extra nodes come from the lower half of the pool, so the upper
    /// half is always there for processes that start, and for back-fills.
    pub(super) fn room_to_grow(&self, contents: &Contents, now: Now) -> Room {
        let (own, lane) = (self.all_nodes(), self.lanes.lane());
        let (mut blocks, is_in_lane) = (self.usual_blocks(), lane.test(&self.request));
        let middle = blocks.get(blocks.len() / 2).copied().unwrap_or(0);
        blocks.retain(|&start| is_in_lane(start));
        let others = blocks.iter().copied().filter(|start| !own.contains(start));
        let Ok(Survey { good: mut free, last_resorts, .. }) = self.survey(others, contents, now)
        else {
            return Room::default();
        };
        let taken = blocks.len() - free.len() - last_resorts.len();
        // With forgotten holders in both lanes, each further node would be one more risk.
        let may_grow = !(self.is_misplaced(own[0]) || self.is_on_a_server() && lane == Lane::Both);
        free.retain(|block| may_grow && block.start < middle && block.floor <= now.reached);
        // The same order for the same node, so that a directory's files are used again.
        let order = Search::new(Some(own[0]), lane);
        free.sort_by_cached_key(|block| order.place_of(block.start));
        Room { size: blocks.len(), taken, free }
    }

    /// Those at the top of the pool stay last, and in order unless others are racing for them.
    fn shuffle(&self, blocks: &mut [FreeBlock]) {
        let last = self.usual_blocks().pop().unwrap_or(u64::MAX);
        blocks.sort_by_cached_key(|&FreeBlock { start, .. }| {
            let is_in_order = start > last && !self.search.lost_a_race;
            (start > last, if is_in_order { start } else { self.search.place_of(start) })
        });
    }

    fn survey(
        &self,
        blocks: impl Iterator<Item = u64>,
        contents: &Contents,
        now: Now,
    ) -> Result<Survey, Error> {
        let (mut survey, term) = (Survey::default(), self.request.term);
        for start in blocks {
            let nodes = self.request.pool.block(start);
            let records: Vec<_> = match nodes.clone().map(|node| contents.record(node)).collect() {
                Ok(records) => records,
                // A damaged record must not stop a claim by chance.
                Err(error) if self.is_on_a_server() => {
                    survey.damaged.get_or_insert(error);
                    continue;
                }
                // It stops only those who would otherwise have to pass over it.
                Err(_) if !survey.good.is_empty() => break,
                Err(error) => return Err(error),
            };
            let mut numbered = nodes.clone().zip(&records);
            if let Some((node, label)) =
                numbered.find_map(|(node, record)| Some((node, record.reservation()?)))
            {
                survey.reserved.get_or_insert_with(|| (node, label.to_owned()));
                continue;
            }
            let holds = nodes.zip(&records);
            let hold = holds.filter_map(|(n, record)| contents.held_for(n, record, now.wall, term));
            let floor = records.iter().map(|record| record.ceiling).fold(Micros::ZERO, Ord::max);
            if let Some(hold) = hold.max() {
                survey.has_an_extra_block |= records[0].token.is_some_and(Token::is_extra);
                survey.shortest_hold = Some(survey.shortest_hold.unwrap_or(hold).min(hold));
            } else if records.iter().any(|record| self.is_too_far_ahead(record, contents, now)) {
                survey.last_resorts.push(FreeBlock { start, records, floor });
            } else {
                survey.good.push(FreeBlock { start, records, floor });
            }
            if survey.good.len() == RANDOM_BLOCKS {
                break;
            }
        }
        survey.has_a_free_block = !(survey.good.is_empty() && survey.last_resorts.is_empty());
        Ok(survey)
    }

    /// Whether a free node should be left alone while there is another.
    fn is_too_far_ahead(&self, record: &Record, contents: &Contents, now: Now) -> bool {
        let allowed = match (&contents.alive, record.token) {
            _ if record.was_reserved() => Micros::ZERO,
            (Some(_), _) => FURTHEST_IN_A_DIRECTORY,
            (None, None) => self.request.term,
            // It has run out by the store's clock alone, so its holder may be alive.
            (None, Some(_)) => Micros::ZERO,
        };
        record.ceiling > now.wall.max(now.reached) + allowed
    }

    fn used_without_a_store(&self) -> Error {
        let message = format!(
            "the pool ({}) is in use by generators of this process without a store; \
             close them, or lease other nodes",
            self.request.pool
        );
        Error::new(ErrorKind::NodeInUse, message)
    }

    fn pool_reserved(&self, node: u64, label: &str) -> Error {
        let message = format!(
            "the pool ({}) is taken by reservations, such as {} on node {node}; lease other nodes, \
             or give one back with `nivis reserve --release`",
            self.request.pool,
            quoted(label)
        );
        Error::new(ErrorKind::PoolFull, message)
    }

    fn pool_full(&self, contents: &Contents, now: Now, wait: Micros) -> Error {
        let pool = self.request.pool;
        let state = match pool.width {
            1 => "is full".to_owned(),
            width => format!(
                "has no {width} free nodes in a row that start at a multiple of {width}, \
                 as node_count({width}) needs"
            ),
        };
        let when = match contents.alive {
            Some(_) => "or exits".to_owned(),
            None => format!("or at {} if it is not renewed", Rfc3339(now.wall + wait)),
        };
        let message = format!(
            "the pool ({pool}) {state}; a node becomes free when its holder closes, {when}. \
             Widen the pool, or retry"
        );
        Error::described(ErrorKind::PoolFull, message, Some(wait.max(Micros::millis(1)).duration()))
    }
}
