//! The part of `src/sys` that the engine uses.

#[path = "../../src/sys/clock.rs"]
pub mod clock;
#[path = "../../src/sys/signals.rs"]
mod signals;
#[path = "../../src/sys/thread.rs"]
pub mod thread;
