//! Leases: a node id and a window of timestamps, from a store.
//!
//! `protocol` decides, `renewal` is the thread that runs it, `pace` says how soon that tries again,
//! and `keeper` is the generator's handle on the thread.

mod keeper;
mod lessee;
mod pace;
mod pool;
mod protocol;
mod renewal;
mod reserve;
#[cfg(test)]
mod simulation;

pub(crate) use keeper::{FirstClaim, Keeper, Terms};
pub(crate) use lessee::Reserve;
pub(crate) use pool::{Pool, ends_of};
pub use reserve::Reservation;
