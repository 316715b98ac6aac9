//! Leases: a node id and a window of timestamps, from a store.
//!
//! `protocol` decides, `runner` is the loop that calls the store for it, `pace` says how soon that
//! tries again, and `thread` is the generator's handle on the loop. `reserve` is for reservations.

mod leased_engine;
mod pace;
mod pool;
mod protocol;
mod reserve;
mod runner;
#[cfg(test)]
mod simulation;
mod thread;

pub(crate) use leased_engine::ExcludeStoreless;
pub(crate) use pool::{Pool, ends_of};
pub use reserve::Reservation;
pub(crate) use thread::{FirstClaim, LeaseThread, Terms};
