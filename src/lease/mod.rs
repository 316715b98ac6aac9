//! Leases: a node id and a window of timestamps, from a store.
//!
//! `protocol` decides, `runner` is the loop that calls the store for it, `pace` says how soon that
//! tries again, and `thread` is the generator's handle on the loop. `start`, `reserve` and `backfill`
//! have what users call.

mod backfill;
mod calibration;
mod exit;
mod leased_engine;
mod mailbox;
mod pace;
mod protocol;
mod reserve;
mod runner;
#[cfg(test)]
mod simulation;
mod start;
mod thread;

pub use reserve::Reservation;
