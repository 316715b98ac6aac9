//! MySQL and MariaDB. Read `client.rs` first.

mod client;
mod cluster;
mod connect;
mod relay;
mod replication;
mod status;

pub(crate) use client::MySql;
