//! The thread behind the cached clock. It only announces ticks, so a tick that no ID carries
//! leaves no trace.

use std::sync::Arc;
use std::thread;

use super::now::read_clocks;
use super::{Background, Engine};
use crate::error::Error;
use crate::lockfree::sync::Ordering;
use crate::time::Micros;

/// With a long tick, this is how soon a jump of the clock is noticed.
const LONGEST_NAP: Micros = Micros::millis(10);

/// Announces each tick at its start, until the engine is closed.
pub(crate) fn start_ticker(engine: Arc<Engine>) -> Result<Background, Error> {
    Background::start("nivis-clock", move || {
        let mut time = Micros::MIN;
        while !engine.ticker_may_end.load(Ordering::Relaxed) {
            time = engine.announce_tick(time);
            let (_, rest) = engine.layout.tick_and_rest_at(time);
            thread::park_timeout(rest.min(LONGEST_NAP).duration());
        }
    })
}

impl Engine {
    /// Returns generator time, which was `before` at the last call.
    pub(crate) fn announce_tick(&self, before: Micros) -> Micros {
        let mut seen = read_clocks(&self.source, &self.offset);
        if self.followed(seen).time() < before {
            // Only the word knows whether an ID was made before this rollback.
            seen = self.now();
            self.commit(self.followed(seen));
        }
        let now = self.followed(seen);
        // A jump that is not granted is left to the callers, who will ask for it.
        self.current_tick
            .announce((now.wall == seen.wall).then(|| self.layout.tick_at(now.time())));
        now.time()
    }
}
