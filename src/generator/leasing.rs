//! What a builder asks of a store. `src/lease` does the rest.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::options::{FirstClaim, Options};
use super::shared::SharedState;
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
