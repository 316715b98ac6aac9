//! What a look at some blocks found: those that are free, and why the others are not.

use super::Holder;
use super::candidates::MOST_BLOCKS;
use crate::error::{Error, ErrorKind, quoted};
use crate::store::record::{Contents, Record, Token};
use crate::time::{Micros, Now, Rfc3339};

/// In a directory, IDs increase across a restart because the new process gets the same node. A claim passes
/// over that node only if the node is further ahead than this. A clock that was set to local time by
/// mistake is less far ahead.
const FURTHEST_IN_A_DIRECTORY: Micros = Micros::secs(86_400);

pub(super) struct FreeBlock {
    pub(super) start: u64,
    pub(super) records: Vec<Record>,
    pub(super) floor: Micros,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) good: Vec<FreeBlock>,
    /// Free blocks whose floor would put timestamps ahead of the clock.
    pub(super) last_resorts: Vec<FreeBlock>,
    pub(super) has_a_free_block: bool,
    /// Whether a held block is one that its holder gives back when the pool is crowded.
    pub(super) has_an_extra_block: bool,
    /// One of the reserved nodes, and its label.
    pub(super) reserved: Option<(u64, String)>,
    /// How long until the first held block is free. A reserved one is not held.
    pub(super) shortest_hold: Option<Micros>,
    damaged: Option<Error>,
}

impl Holder {
    pub(super) fn survey(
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
                // In a directory, a damaged record stops only a claim that has found no free node before
                // that record.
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
            let floors = (start..).zip(&records).map(|(node, record)| contents.floor(node, record));
            let floor = floors.fold(Micros::ZERO, Ord::max);
            if let Some(hold) = hold.max() {
                survey.has_an_extra_block |= records[0].token.is_some_and(Token::is_extra);
                survey.shortest_hold = Some(survey.shortest_hold.unwrap_or(hold).min(hold));
            } else if records.iter().any(|record| self.is_too_far_ahead(record, contents, now)) {
                survey.last_resorts.push(FreeBlock { start, records, floor });
            } else {
                survey.good.push(FreeBlock { start, records, floor });
            }
            if survey.good.len() == MOST_BLOCKS {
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
            // The lease has run out by the store's clock but not by ours, so its holder may be alive.
            (None, Some(_)) => Micros::ZERO,
        };
        record.ceiling > now.wall.max(now.reached) + allowed
    }

    /// The error when no block of all those that were surveyed can be claimed.
    pub(super) fn why_none_is_free(&self, survey: Survey, contents: &Contents, now: Now) -> Error {
        match (survey.damaged, survey.shortest_hold, survey.reserved) {
            (Some(error), ..) => error,
            (_, Some(hold), _) => self.pool_full(contents, now, hold),
            (_, _, Some((node, label))) if !survey.has_a_free_block => {
                self.pool_reserved(node, &label)
            }
            _ => self.used_without_a_store(),
        }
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
        let retry_after = wait.max(Micros::millis(1)).duration();
        Error::described(ErrorKind::PoolFull, message, Some(retry_after), None)
    }
}
