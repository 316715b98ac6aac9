//! The *ticker:* the thread behind the cached clock. The ticker only announces ticks, and a call opens
//! them. So a tick in which no ID is made leaves no trace.
//!
//! While nobody calls, the ticker announces nothing and sleeps. The next call then reads the clocks itself,
//! so its ID is on time even if the process was frozen meanwhile. That call also wakes the ticker. The
//! flags are `Relaxed`: a call that misses a flag leaves the waking to the next call, and `unpark` shows
//! the ticker what its waker wrote.

use std::sync::Arc;

use super::Engine;
use super::now::read_clocks;
use crate::clock::Mode;
use crate::error::Error;
use crate::lockfree::sync::Ordering;
use crate::sys::thread::{self, Background};
use crate::time::Micros;

/// With a long tick or a counting clock, this is how soon a jump of the clock is noticed.
const LONGEST_NAP: Micros = Micros::millis(10);
/// The ticker sleeps after this long without an ID. At a hundred calls a second such a gap almost never
/// happens. Below ten calls a second, a slower call costs less than the ticker does.
const IDLE_TIME: Micros = Micros::millis(100);

/// Announces each tick at its start, until the engine is closed.
pub(crate) fn start_ticker(engine: Arc<Engine>) -> Result<Background, Error> {
    engine.let_ticker_idle();
    let worker = engine.clone();
    let ticker = Background::start("nivis-clock", move || {
        while !worker.ticker_may_end.load(Ordering::Relaxed) {
            match worker.prepare_ticker_to_sleep() {
                true => thread::park(),
                false => worker.tick_until_idle(),
            }
        }
    })?;
    engine.ticker.get_or_init(|| ticker.handle().clone());
    Ok(ticker)
}

impl Engine {
    fn tick_until_idle(&self) {
        let (mut time, mut last, mut since) = (Micros::MIN, self.word.last(), self.source.steady());
        while !self.ticker_may_end.load(Ordering::Relaxed) {
            time = self.announce_tick(time);
            let (_, rest) = self.layout.tick_and_rest_at(time);
            let nap = if self.mode == Mode::Counting { LONGEST_NAP } else { rest.min(LONGEST_NAP) };
            thread::park_timeout(nap.duration());
            // The ticker seldom reads the word, since reading takes the cache line from the callers.
            let steady = self.source.steady();
            if steady - since >= IDLE_TIME {
                if self.word.last() == last {
                    return self.let_ticker_idle();
                }
                (last, since) = (self.word.last(), steady);
            }
        }
    }

    pub(crate) fn let_ticker_idle(&self) {
        self.ticker_is_idle.store(true, Ordering::Relaxed);
        self.announcement.set(None);
    }

    /// Returns whether the ticker is idle. If so, this also removes a tick that a slow caller may have
    /// announced since the ticker became idle.
    pub(crate) fn prepare_ticker_to_sleep(&self) -> bool {
        let is_idle = self.ticker_is_idle.load(Ordering::Relaxed);
        if is_idle {
            self.announcement.set(None);
        }
        is_idle
    }

    /// Wakes the ticker if it sleeps. That takes no lock, and one system call.
    pub(super) fn wake_idle_ticker(&self) {
        if self.ticker_is_idle.load(Ordering::Relaxed) {
            self.ticker_is_idle.store(false, Ordering::Relaxed);
            // On a busy machine the ticker may not run for milliseconds, and calls would be slow.
            self.announce_tick(Micros::MIN);
            self.wake(&self.ticker);
        }
    }

    /// Announces the current tick, and returns the generator's time. `before` is the result of the previous
    /// call.
    pub(crate) fn announce_tick(&self, before: Micros) -> Micros {
        let mut seen = read_clocks(&self.source, &self.offset);
        if self.followed(seen).time() < before {
            // Only the word knows whether an ID was made before this rollback.
            seen = self.now();
            self.commit(self.followed(seen));
        }
        let now = self.followed(seen);
        let tick = self.mode.earliest(self.layout.tick_at(now.time()), self.first_tick);
        // A jump that is not granted is left to the callers, who will ask for it.
        self.announcement.set((!self.has_left_out_a_jump(seen, now)).then_some(tick));
        now.time()
    }
}
