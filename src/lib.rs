#![doc = include_str!("../docs/rustdoc-links.md")]
#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

// The map of the source. Each module imports only from those above it. What only leases need of a
// module is in its file `leased.rs`, which a build without stores leaves out.

mod time; // Units, the calendar, and one reading of the clocks.

mod error;

mod sys; // All that differs by platform: clocks, threads, fork, files, randomness.

mod id; // The ID, its text forms, and public numbers.
mod layout; // Which bits mean what.

mod lockfree; // The rule for the next ID, the atomic word and its CAS loop, shards and local runs.

mod clock; // Where time comes from, and the offset that absorbs a clock rollback.
mod events; // What is counted, and what listeners are told.

mod engine; // The word and the clock together. `engine/next.rs` makes an ID.

mod generator; // What users call.

mod backfill; // IDs for old rows.
mod integrations; // serde, tokio, metrics, and the schema and database crates.

// The core ends here.

#[cfg(feature = "store")]
mod store; // Records, the directory store and custom stores. The servers are in the crate nivis-stores.

#[cfg(feature = "store")]
mod lease; // The protocol that leases a node from a store, and the thread that runs it.

#[cfg(feature = "config")]
mod config; // Settings from a file and the environment.

#[cfg(doc)]
pub mod manual;

pub use backfill::Backfill;
pub use clock::{Clock, Dial};
#[cfg(feature = "config")]
pub use config::Config;
pub use error::{Error, ErrorKind};
pub use events::{Event, EventLevel};
pub use generator::{
    Builder, Generator, Installed, Local, PerProcess, State, Status, StatusField, StatusValue,
    install, next_id,
};
pub use id::{Encoded, Format, Id, TypedId};
#[cfg(feature = "public-id")]
pub use id::{Keyring, PublicId};
#[cfg(feature = "serde")]
pub use integrations::serde::{ExactNumber, as_i64, exact_number};
pub use layout::{Field, Layout, Parts};
#[cfg(feature = "store")]
pub use lease::Reservation;
#[cfg(feature = "store")]
pub use store::{CustomStore, Lease, Store, check_store};
