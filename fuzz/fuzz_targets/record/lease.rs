//! The pure part of `src/lease`.

#[path = "../../../src/lease/protocol/mod.rs"]
pub mod protocol;
