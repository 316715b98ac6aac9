//! Sharing a generator's ticks between requests, so that large batches do not starve small ones.
//!
//! A request passes up to three first-come, first-served locks, and the smaller it is, the later
//! it joins. A single ID therefore waits for one chunk of a batch at most, and a batch of one
//! chunk waits for one chunk of a larger batch.
//!
//! Under overload a request is refused before any work is done for it, so that all the work goes
//! to clients that are still waiting.

use std::time::Duration;

use nivis::{Error, ErrorKind, Generator, Id};
use tokio::sync::Mutex;

use super::lane::{Capacity, Lane, Ticket};

/// A quarter of the usual tick.
pub const CHUNK: usize = 1024;
/// A request that has waited this long for its IDs gets a 503.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A request gets a 503 at once if those before it need longer. This is enough to keep the
/// generator busy between bursts, and less than the time limits that clients usually have.
const LONGEST_LANE: Duration = Duration::from_secs(1);

pub struct Queue {
    pub ids: Generator,
    /// For single IDs, batches of one chunk, and larger batches.
    lanes: [Lane; 3],
    /// Held for the whole of a batch of several chunks.
    large_batches: Mutex<()>,
    /// Held for one chunk.
    batches: Mutex<()>,
    /// Held by whoever may take the IDs of the next tick.
    turn: Mutex<()>,
}

pub enum Refusal {
    Generator(Error),
    TooBusy,
}

impl Queue {
    pub fn new(ids: Generator) -> Self {
        Self {
            ids,
            lanes: [(); 3].map(|()| Lane::new()),
            large_batches: Mutex::new(()),
            batches: Mutex::new(()),
            turn: Mutex::new(()),
        }
    }

    /// Gives `count` increasing IDs to `take`, a chunk at a time.
    pub async fn take(&self, count: usize, mut take: impl FnMut(&[Id])) -> Result<(), Refusal> {
        if count == 1
            && let Ok(id) = self.ids.try_next_id()
        {
            take(&[id]);
            return Ok(());
        }
        let ticket = self.admit(count).ok_or(Refusal::TooBusy)?;
        // In a box, so that the future of every request is not as large as this one.
        let taken =
            Box::pin(tokio::time::timeout(LONGEST_WAIT, self.take_in_turn(ticket, count, take)))
                .await;
        taken.map_err(|_| Refusal::TooBusy)?.map_err(Refusal::Generator)
    }

    /// A place in the request's lane, if it can expect its IDs in time.
    fn admit(&self, count: usize) -> Option<Ticket<'_>> {
        // Asked each time, since the generator grows and shrinks.
        let layout = self.ids.layout();
        let ids_per_tick = self.ids.status().node_count() * layout.ids_per_tick();
        let capacity = Capacity { ids_per_tick, tick: layout.tick() };
        let [singles, small, large] = &self.lanes;
        let (lane, between_chunks) = match count {
            1 => (singles, Duration::ZERO),
            ..=CHUNK => (small, Duration::ZERO),
            // Each chunk waits behind the small batches.
            _ => (large, small.wait(capacity).saturating_mul(count.div_ceil(CHUNK) as u32)),
        };
        let left =
            LONGEST_WAIT.checked_sub(capacity.time_for(count))?.checked_sub(between_chunks)?;
        lane.join(count, capacity, left.min(LONGEST_LANE))
    }

    async fn take_in_turn(
        &self,
        mut ticket: Ticket<'_>,
        count: usize,
        mut take: impl FnMut(&[Id]),
    ) -> Result<(), Error> {
        let _large = if count > CHUNK { Some(self.large_batches.lock().await) } else { None };
        let mut room = vec![Id::MIN; count.min(CHUNK)];
        for start in (0..count).step_by(CHUNK) {
            if start > 0 {
                tokio::task::yield_now().await;
            }
            let batch = if count > 1 { Some(self.batches.lock().await) } else { None };
            let turn = self.turn.lock().await;
            let (chunk, mut filled) = (&mut room[..CHUNK.min(count - start)], 0);
            while filled < chunk.len() {
                match self.ids.try_fill(&mut chunk[filled..]) {
                    Ok(more) => filled += more,
                    Err(error) if self.is_outage(&error) => return Err(error),
                    Err(_) => {
                        (chunk[filled], filled) = (self.ids.next_id_async().await?, filled + 1)
                    }
                }
            }
            drop((turn, batch));
            ticket.received(chunk.len());
            take(chunk);
        }
        Ok(())
    }

    /// Whether the client had better ask another replica at once.
    fn is_outage(&self, error: &Error) -> bool {
        let is_a_failure =
            |cause: &Error| !matches!(cause.kind(), ErrorKind::Warning | ErrorKind::ClockAhead);
        error.kind() == ErrorKind::LeaseExpired
            && self.ids.status().store_error().is_some_and(is_a_failure)
    }
}
