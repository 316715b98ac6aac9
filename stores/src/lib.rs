#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(all(feature = "etcd", feature = "mysql", feature = "postgres", feature = "redis")),
    allow(
        dead_code,
        unused_imports,
        reason = "each server uses its own part of the shared modules"
    )
)]

mod error;
mod records; // What every server offers.
mod url; // The grammar of a URL.

#[cfg(feature = "_tls")]
mod connection;
#[cfg(feature = "_server")]
mod resolver;
#[cfg(feature = "_server")]
mod server; // Time limits, reconnecting, and the choice among several hosts.
#[cfg(feature = "_tls")]
mod tls;

#[cfg(feature = "etcd")]
mod etcd;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "zookeeper")]
mod zookeeper;

mod schemes; // The URLs that each server takes.

mod place; // From a URL to a session.

pub use error::{Error, ErrorKind, describe, without_panic};
pub use place::{FORK_HANDLERS, Place, Server, parse};
pub use records::{FIRST_KEY, Records, Session, Swap, UnixMicros};
pub use url::LONGEST_TIMEOUT;
