#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Each group imports only from itself and those above it.

// Values.
mod alphabet;
mod calendar;
mod encoding;
mod error;
mod id;
mod layout;
#[cfg(feature = "public-id")]
mod public_id;
mod units;

// The rule, and the lock-free state that it advances.
mod hand;
mod shard;
mod step;
mod sync;
mod word;

// Time.
mod background;
mod clock;
mod engine;
mod events;

// Node ids.
mod lease;

// What users call.
mod fork;
mod generator;
mod integrations;

pub use clock::{Clock, Dial};
pub use encoding::{Encoded, Format};
pub use error::{Error, ErrorKind};
pub use generator::{Builder, Generator, Installed, Local, Status, install, next_id};
pub use id::Id;
#[cfg(feature = "serde")]
pub use integrations::serde::ExactNumber;
pub use layout::{Field, Layout, Parts};
pub use lease::{Lease, Store};
#[cfg(feature = "public-id")]
pub use public_id::{Keyring, PublicId};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../docs/node-ids.md")]
#[doc = include_str!("../docs/migrating.md")]
struct Manual;
