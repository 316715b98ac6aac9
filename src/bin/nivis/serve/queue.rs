//! Sharing a generator's ticks between requests, so that large batches do not starve small ones.
//!
//! A request passes up to three first-come, first-served locks, and the smaller it is, the later
//! it joins. A single ID therefore waits for one chunk of a batch at most, and a batch of one
//! chunk waits for one chunk of a larger batch.

use std::time::Duration;

use nivis::{Error, ErrorKind, Generator, Id};
use tokio::sync::Mutex;

/// A quarter of the usual tick.
pub const CHUNK: usize = 1024;
/// A request that has waited this long for its IDs gets a 503.
pub const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Queue {
    pub ids: Generator,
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
        Self { ids, large_batches: Mutex::new(()), batches: Mutex::new(()), turn: Mutex::new(()) }
    }

    /// Gives `count` increasing IDs to `take`, a chunk at a time.
    pub async fn take(&self, count: usize, mut take: impl FnMut(&[Id])) -> Result<(), Refusal> {
        if count == 1
            && let Ok(id) = self.ids.try_next_id()
        {
            take(&[id]);
            return Ok(());
        }
        // In a box, so that the future of every request is not as large as this one.
        let taken =
            Box::pin(tokio::time::timeout(LONGEST_WAIT, self.take_in_turn(count, take))).await;
        taken.map_err(|_| Refusal::TooBusy)?.map_err(Refusal::Generator)
    }

    async fn take_in_turn(&self, count: usize, mut take: impl FnMut(&[Id])) -> Result<(), Error> {
        let _large = if count > CHUNK { Some(self.large_batches.lock().await) } else { None };
        let mut chunk = Vec::with_capacity(count.min(CHUNK));
        for start in (0..count).step_by(CHUNK) {
            if start > 0 {
                tokio::task::yield_now().await;
            }
            let batch = if count > 1 { Some(self.batches.lock().await) } else { None };
            let turn = self.turn.lock().await;
            chunk.clear();
            for _ in start..count.min(start + CHUNK) {
                chunk.push(match self.ids.try_next_id() {
                    Ok(id) => id,
                    Err(error) if self.is_outage(&error) => return Err(error),
                    Err(_) => self.ids.next_id_async().await?,
                });
            }
            drop((turn, batch));
            take(&chunk);
        }
        Ok(())
    }

    /// Whether the client had better ask another replica at once.
    fn is_outage(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::LeaseExpired && self.ids.status().store_error().is_some()
    }
}
