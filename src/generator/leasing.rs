//! All that a generator knows of stores. `src/lease` does the rest, and a build may leave that out.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use super::options::Options;
use super::shared::SharedState;
use crate::engine::Engine;
use crate::error::Error;
use crate::layout::Pool;

pub(crate) trait Leasing: Debug + Send + Sync + RefUnwindSafe {
    /// Makes a generator whose node is leased.
    fn start(&self, terms: Terms) -> Result<Arc<SharedState>, Error>;
}

/// What a builder asks of its store.
pub(crate) struct Terms {
    pub(crate) options: Options,
    pub(crate) pool: Pool,
    /// False if the user has said how many nodes to hold.
    pub(crate) may_grow: bool,
    /// The label in records and events, if it is not the default.
    pub(crate) holder: Option<String>,
    pub(crate) first_claim: FirstClaim,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FirstClaim {
    /// Starting waits for it, and fails with it.
    Awaited,
    /// It is tried until it succeeds.
    InBackground,
}

/// Whatever keeps a generator's lease.
pub(crate) trait KeptLease: Debug + Send + Sync + RefUnwindSafe {
    /// Closes `engine`, and waits for its lease to be released. `waited` is how much of the time
    /// limit is used up.
    fn close(&self, engine: &Engine, waited: Duration) -> Result<(), Error>;

    /// Why the latest contact with the store failed, or what it found to be wrong.
    fn last_error(&self) -> Option<Error>;
}
