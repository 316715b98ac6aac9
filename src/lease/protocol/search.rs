//! Which nodes to claim. **A claim costs about the same in a crowd as alone.**
//!
//! A claimant reads the pool's lowest nodes, then a few at a random place, and all records only
//! if none of those is free. One that has lost a race starts at the random place.

use super::claim::Claim;
use super::{Holder, Lessee};
use crate::error::{Error, ErrorKind};
use crate::store::record::{Contents, Record};
use crate::time::{Micros, Now, Rfc3339};

/// More nodes than most fleets have, so that theirs stay low and are used again after a restart.
const LOWEST_NODES: u64 = 32;
/// In a pool that is three quarters full, this many hold a free one 99 times in 100.
const SAMPLED_NODES: u64 = 16;
/// Random places lie among this many blocks, so that a huge pool does not fill the store with
/// records, which are never deleted.
const RANDOM_BLOCKS: usize = 1024;
/// In a directory, IDs increase across a restart because it gets the same node. That is given up
/// only for a node that is further ahead than a clock set to local time by mistake.
const FURTHEST_IN_A_DIRECTORY: Micros = Micros::secs(86_400);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Search {
    stage: Stage,
    random: u64,
    lost_a_race: bool,
}

#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Lowest,
    Sample,
    Everything,
}

impl Search {
    pub(super) fn after_lost_race(random: u64) -> Self {
        Self { stage: Stage::Sample, random, lost_a_race: true }
    }

    /// The first node of each block to look at, in the order of preference; `None` for all.
    pub(super) fn blocks(&self, pool: impl Iterator<Item = u64>, width: u64) -> Option<Vec<u64>> {
        let count = |nodes: u64| (nodes / width).max(4) as usize;
        match self.stage {
            Stage::Lowest => Some(pool.take(count(LOWEST_NODES)).collect()),
            Stage::Sample => {
                let mut blocks: Vec<_> = pool.take(RANDOM_BLOCKS).collect();
                self.start_at_random(&mut blocks);
                blocks.truncate(count(SAMPLED_NODES));
                Some(blocks)
            }
            Stage::Everything => None,
        }
    }

    fn start_at_random<T>(&self, items: &mut [T]) {
        items.rotate_left((self.random % items.len().max(1) as u64) as usize);
    }

    fn widen(&mut self, random: u64) {
        let stage = match self.stage {
            Stage::Lowest => Stage::Sample,
            Stage::Sample | Stage::Everything => Stage::Everything,
        };
        *self = Self { stage, random, ..*self };
    }
}

struct FreeBlock {
    start: u64,
    records: Vec<Record>,
    floor: Micros,
}

/// What a look at some blocks found.
#[derive(Default)]
struct Survey {
    good: Vec<FreeBlock>,
    /// Free, but they would put timestamps ahead of the clock.
    last_resorts: Vec<FreeBlock>,
    /// How long until the first held block is free.
    shortest_hold: Option<Micros>,
}

impl Holder {
    /// Where the node is the top field, IDs increase only if it does.
    pub(super) fn allowed_blocks(&self) -> impl Iterator<Item = u64> {
        let layout = self.request.layout;
        let least_rank = self.granted.map_or(0, |(node, _)| layout.rank_of(node));
        self.request.pool.starts().filter(move |&start| layout.rank_of(start) >= least_rank)
    }

    /// A claim on a free block; `None` if more of the store must be read first.
    pub(super) fn choose(
        &mut self,
        contents: &Contents,
        now: Now,
        lessee: &mut dyn Lessee,
    ) -> Result<Option<Claim>, Error> {
        let blocks = self.search.blocks(self.allowed_blocks(), self.request.pool.width);
        let (Survey { mut good, mut last_resorts, shortest_hold }, saw_all) = match blocks {
            Some(blocks) => {
                let saw_all = self.allowed_blocks().nth(blocks.len()).is_none();
                (self.survey(blocks.into_iter(), contents, now)?, saw_all)
            }
            None => (self.survey(self.allowed_blocks(), contents, now)?, true),
        };
        if self.search.lost_a_race {
            self.search.start_at_random(&mut good);
        }
        if saw_all {
            last_resorts.sort_by_key(|block| block.floor);
            good.append(&mut last_resorts);
        }
        let id = lessee.random()?;
        for FreeBlock { start, records, floor } in good {
            if let Some(used_here) = lessee.reserve(self.request.pool.block(start)) {
                return Ok(Some(Claim::new(id, start, records, floor.max(used_here))));
            }
        }
        match shortest_hold {
            _ if !saw_all => self.search.widen(id),
            // No block is held, so each was free and could not be reserved.
            None => return Err(self.used_without_a_store()),
            Some(hold) => return Err(self.pool_full(contents, now, hold)),
        }
        Ok(None)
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
                // A damaged record stops only those who would otherwise have to pass over it.
                Err(_) if !survey.good.is_empty() => break,
                Err(error) => return Err(error),
            };
            let holds = nodes.zip(&records);
            let hold = holds.filter_map(|(n, record)| contents.held_for(n, record, now.wall, term));
            let floor = records.iter().map(|record| record.ceiling).fold(Micros::ZERO, Ord::max);
            if let Some(hold) = hold.max() {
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
        Ok(survey)
    }

    /// Whether a free node should be left alone while there is another.
    fn is_too_far_ahead(&self, record: &Record, contents: &Contents, now: Now) -> bool {
        let allowed = match (&contents.alive, record.token) {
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
