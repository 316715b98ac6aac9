//! The faults that need a way inside a call: a parked thread, a bad counter, a late ticker.

mod calls;
mod counter;
mod grants;
mod pulse;
mod ticker;

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::clock::{Dial, Hint};
use crate::error::ErrorKind;
use crate::lockfree::{Batch, Bounds, IdSource, OneId, Refusal};
use crate::sys::thread::Background;
use crate::time::Grant;

const MS: Duration = Duration::from_millis(1);

const FIXED: Start = Start::Fixed { node: 1, floor: Tick(0) };

fn engine_of(layout: &str, mode: Mode, start: impl Into<Option<Start>>) -> (Engine, Dial) {
    let (clock, dial) = Clock::manual(Layout::DEFAULT.epoch() + 1000 * MS);
    let (layout, clock) = (layout.parse().unwrap(), Clock { mode, ..clock });
    let setup = Setup { layout, node_count: 1, clock, max_lead: Micros::ZERO };
    (Engine::new(&setup, start).unwrap(), dial)
}

fn engine(mode: Mode) -> (Engine, Dial) {
    engine_of("default", mode, FIXED)
}

/// The word is in the current tick, as after a build.
fn with_counter(engine: Engine) -> (Engine, Arc<quanta::Mock>) {
    let _ = engine.try_next(OneId);
    let (counter, mock) = quanta::Clock::mock();
    mock.increment(Duration::from_secs(10));
    (engine.with_counter(counter), mock)
}

fn engine_with_counter() -> (Engine, Dial, Arc<quanta::Mock>) {
    let (engine, dial) = engine(Mode::Precise);
    let (engine, counter) = with_counter(engine);
    (engine, dial, counter)
}

/// An ID, if the hint is enough.
fn quickly(engine: &Engine) -> Option<u64> {
    engine.next_at_once(&mut OneId).ok()
}

/// Makes the current tick busy, so that the hint is a deadline on the counter.
fn make_steady(engine: &Engine) {
    (0..130).for_each(|_| _ = engine.try_next(OneId).unwrap());
    assert!(matches!(engine.hint.get(), Hint::Steady { .. }));
}

fn pass(dial: &Dial, counter: &quanta::Mock, time: Duration) {
    dial.advance(time);
    counter.increment(time);
}

fn dial_time(engine: &Engine) -> Micros {
    engine.source.wall()
}

/// Gives it node 1 for ten seconds, and returns the time.
fn lease(engine: &Engine) -> Micros {
    let start = dial_time(engine);
    engine.move_to(1, start, start + Micros::secs(10)).unwrap();
    extend(engine, start + Micros::secs(10));
    start
}

/// For the clocks as they are.
fn extend(engine: &Engine, ceiling: Micros) {
    engine.extend(Grant {
        ceiling,
        wall_minus_steady: engine.now().wall_minus_steady(),
        jump_limit: engine.now().wall_minus_steady() + LEAST_RESTORE,
    });
}

/// Takes an ID, checks that it is above `last`, and says how many ticks it is behind the clock.
fn staleness(engine: &Engine, last: &mut u64) -> u64 {
    let id = engine.try_next(OneId).unwrap();
    assert!(id > std::mem::replace(last, id));
    engine.layout().tick_at(engine.source.wall()).0 - engine.masks().tick_of(id).0
}
