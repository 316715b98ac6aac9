//! The thread behind the cached clock.

use std::sync::Arc;
use std::thread;

use super::Engine;
use crate::background::Background;
use crate::error::Error;
use crate::units::Micros;

/// With a long tick, this is how soon a step of the clock is noticed.
const LONGEST_NAP: Micros = Micros::millis(10);

/// Closes the engine's gate at the start of each tick, until the engine is shut.
pub(crate) fn start_ticker(engine: Arc<Engine>) -> Result<Background, Error> {
    let tick = move || {
        for beat in (1..).take_while(|_| !engine.word.is_shut()) {
            let position = engine.position();
            let now = position.wall + position.offset;
            // After the reading: a gate opened before the tick that it shows is closed now.
            engine.gate.close(beat);
            let next = engine.layout.start_of(engine.layout.tick_at(now).next());
            thread::park_timeout((next - now).clamp(Micros(1), LONGEST_NAP).duration());
        }
    };
    Background::start("nivis-clock", tick)
}
