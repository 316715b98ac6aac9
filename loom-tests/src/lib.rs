//! The shipped source of the engine and all below it, compiled on loom's atomics. The models call
//! the same functions as `Generator` does, on a manual clock and a mock cycle counter.
//! `scripts/sabotage` breaks that source in a copy, and shows that these models notice.
#![cfg(test)]
#![allow(dead_code, unused_imports, reason = "the modules are here without their other users")]

#[path = "../../src/clock/mod.rs"]
mod clock;
#[path = "../../src/engine/mod.rs"]
mod engine;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/events/mod.rs"]
mod events;
#[path = "../../src/id/mod.rs"]
mod id;
#[path = "../../src/layout/mod.rs"]
mod layout;
#[path = "../../src/lockfree/mod.rs"]
mod lockfree;
mod sys;
#[path = "../../src/time/mod.rs"]
mod time;

mod models;

/// loom's `thread_local!`, for declarations that have std's `const` block.
macro_rules! loom_thread_local {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = const $value:block;)*) => {
        $(loom::thread_local!(static $name: $type = $value);)*
    };
}
use loom_thread_local;
