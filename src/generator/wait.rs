//! Waiting for a tick or a lease. It sleeps where it can: a spinning thread would take a core from
//! others, and a tick's IDs are still there when it wakes a little late.

use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::events::Counter;
use crate::sys::clock::Stopwatch;
use crate::sys::thread;

/// The clock may be stepped meanwhile, so a long wait looks again this often.
const LONGEST_NAP: Duration = Duration::from_millis(5);
/// Each nap is at least this much longer than the one before had to be, so that a clock that
/// stands just short of a tick does not cause a busy loop.
const NAP_GROWTH: Duration = Duration::from_micros(20);

/// How long a generator's calls wait.
#[derive(Clone, Copy, Debug)]
pub(super) struct Patience {
    pub(super) limit: Duration,
    /// False where a full tick would not end by itself.
    pub(super) waits_for_ticks: bool,
}

/// One call's waiting, measured on real time whatever the generator's clock.
#[derive(Debug)]
pub(crate) struct WaitLimit<'a> {
    patience: Patience,
    since: Option<Stopwatch>,
    /// The naps so far. They end the wait where all clocks stand still, as on an edge worker.
    napped: Duration,
    shortest_nap: Duration,
    /// Until this call has been counted there.
    full_tick_waits: Option<&'a Counter>,
}

impl<'a> WaitLimit<'a> {
    pub(super) fn new(patience: Patience, full_tick_waits: &'a Counter) -> Self {
        Self {
            patience,
            since: None,
            napped: Duration::ZERO,
            shortest_nap: Duration::ZERO,
            full_tick_waits: Some(full_tick_waits),
        }
    }

    /// How long to sleep after `error`; or the error, if waiting is of no use or has gone on too long.
    pub(crate) fn nap_after(&mut self, error: Error) -> Result<Duration, Error> {
        let may_end = self.patience.waits_for_ticks || error.kind() != ErrorKind::TickFull;
        let Some(retry_after) = error.retry_after().filter(|_| may_end) else { return Err(error) };
        let waited = self.since.get_or_insert_with(Stopwatch::start).elapsed().max(self.napped);
        let left = self.patience.limit.saturating_sub(waited);
        let nap = retry_after.max(self.shortest_nap).min(LONGEST_NAP).min(left);
        self.shortest_nap += NAP_GROWTH;
        self.napped += nap;
        if left.is_zero() {
            return Err(error);
        }
        if let Some(waits) = self.full_tick_waits.take_if(|_| error.kind() == ErrorKind::TickFull) {
            waits.add_one();
        }
        Ok(nap)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn retry<T>(
        mut self,
        mut attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(error) => thread::sleep(self.nap_after(error)?),
            }
        }
    }
}
