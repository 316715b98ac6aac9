//! Leases: a node id and a window of timestamps, from a store.

mod grants;
mod keeper;
mod pool;
mod protocol;
mod record;
mod renewal;
#[cfg(test)]
mod simulation;
mod store;

pub(crate) use grants::Reserve;
pub(crate) use keeper::Keeper;
pub(crate) use pool::Pool;
pub use store::{Lease, Store};
