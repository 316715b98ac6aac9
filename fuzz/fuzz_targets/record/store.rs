//! The pure part of `src/store`.

#[path = "../../../src/store/record.rs"]
pub mod record;

pub const SERVER_TERM: std::time::Duration = std::time::Duration::from_secs(300);
