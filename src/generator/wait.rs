//! Waiting for a tick or a lease. A call sleeps and does not spin: a spinning thread would take a core from
//! other threads, and the IDs of a tick are still there if the call wakes a little late.

use std::time::Duration;

use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::events::EventCount;
use crate::sys::clock::Stopwatch;
use crate::sys::thread;

/// The clock may be stepped meanwhile, so a long wait looks again this often.
const LONGEST_NAP: Duration = Duration::from_millis(5);
/// The shortest nap grows by this much with each nap. So a clock that stands still just before a tick
/// causes no busy loop.
const NAP_GROWTH: Duration = Duration::from_micros(20);
/// A nap that takes longer than this was a freeze of the process. A busy machine wakes a thread sooner.
const LEAST_FREEZE: Duration = Duration::from_millis(200);

/// How long a generator's calls wait.
#[derive(Clone, Copy, Debug)]
pub(super) struct Patience {
    pub(super) limit: Duration,
    /// How long a call waits for a lease while the store still answers.
    pub(super) limit_while_answered: Duration,
    /// False on a manual clock, where a full tick does not end by itself.
    pub(super) waits_for_ticks: bool,
}

/// One call's waiting, measured on real time whatever the generator's clock.
#[derive(Debug)]
pub(crate) struct WaitLimit<'a> {
    patience: Patience,
    engine: &'a Engine,
    /// When the latest nap began, and how long it was meant to be.
    nap: Option<(Stopwatch, Duration)>,
    /// How long the call had waited before that nap. Time in which the process was frozen does not count.
    waited: Duration,
    /// A longer nap counts as a freeze. The value doubles with each freeze, so that the wait still ends on
    /// a runtime that always wakes late.
    least_freeze: Duration,
    shortest_nap: Duration,
    /// The count to raise when this call first waits for a tick. `None` once the call has been counted.
    full_tick_waits: Option<&'a EventCount>,
}

impl<'a> WaitLimit<'a> {
    pub(super) fn new(
        patience: Patience,
        engine: &'a Engine,
        full_tick_waits: &'a EventCount,
    ) -> Self {
        Self {
            patience,
            engine,
            nap: None,
            waited: Duration::ZERO,
            least_freeze: LEAST_FREEZE,
            shortest_nap: Duration::ZERO,
            full_tick_waits: Some(full_tick_waits),
        }
    }

    /// How long to sleep after `error`; or the error, if waiting is of no use or has gone on too long.
    pub(crate) fn nap_after(&mut self, error: Error) -> Result<Duration, Error> {
        let may_end = self.patience.waits_for_ticks || error.kind() != ErrorKind::TickFull;
        let Some(retry_after) = error.retry_after().filter(|_| may_end) else { return Err(error) };
        self.count_the_latest_nap();
        let left = match error.kind() {
            ErrorKind::LeaseExpired => self.time_left_for_a_lease(),
            _ => self.patience.limit.saturating_sub(self.waited),
        };
        if left.is_zero() {
            return Err(error);
        }
        let nap = retry_after.max(self.shortest_nap).min(LONGEST_NAP).min(left);
        self.shortest_nap += NAP_GROWTH;
        self.nap = Some((Stopwatch::start(), nap));
        if let Some(waits) = self.full_tick_waits.take_if(|_| error.kind() == ErrorKind::TickFull) {
            waits.add_one();
        }
        Ok(nap)
    }

    fn count_the_latest_nap(&mut self) {
        let Some((began, planned)) = self.nap.take() else { return };
        let took = began.elapsed();
        if took > self.least_freeze {
            // The lease's thread was frozen too, and has had no time to renew.
            self.least_freeze *= 2;
        } else {
            // Count at least the planned time, so that the wait ends even where all clocks stand still, as
            // on an edge worker.
            self.waited += took.max(planned);
        }
    }

    fn time_left_for_a_lease(&self) -> Duration {
        if self.engine.has_given_up_waiting() {
            return Duration::ZERO;
        }
        let limit = match self.engine.is_store_answering() {
            true => self.patience.limit_while_answered,
            false => self.patience.limit,
        };
        let left = limit.saturating_sub(self.waited);
        if left.is_zero() {
            self.engine.give_up_waiting();
        }
        left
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
