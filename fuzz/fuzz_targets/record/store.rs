//! The pure part of `src/store`.

#[path = "../../../src/store/record.rs"]
pub mod record;
