//! PostgreSQL. Read `client.rs` first.

mod client;
mod connect;
mod create;
mod environment;
mod file;
mod handshake;
mod password_file;
mod rights;
mod tables;

pub(crate) use client::Postgres;
