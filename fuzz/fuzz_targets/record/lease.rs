//! The pure part of `src/lease`.

#[path = "../../../src/lease/pool.rs"]
pub mod pool;
#[path = "../../../src/lease/protocol/mod.rs"]
pub mod protocol;

pub(crate) use pool::Pool;
