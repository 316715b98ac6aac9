#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod records;
// Each server uses its own part of the modules that allow dead code.
#[allow(dead_code)]
mod url;

#[cfg(feature = "_tls")]
#[allow(dead_code)]
mod connection;
#[cfg(feature = "_server")]
mod resolver;
#[cfg(feature = "_server")]
#[allow(dead_code)]
mod server;
#[cfg(feature = "_tls")]
#[allow(dead_code)]
mod tls;

// To add a server, copy the folder `zookeeper`, and name it here, in `SCHEMES` and in `Cargo.toml`.
mod etcd;
mod mysql;
mod postgres;
mod redis;
mod zookeeper;

mod place;

pub use error::{Error, ErrorKind, describe, without_panic};
pub use place::{FORK_HANDLERS, Place, Server, parse};
pub use records::{FIRST_KEY, Records, Session, Swap, UnixMicros};
pub use url::LONGEST_TIMEOUT;

const SCHEMES: &[url::Scheme] = &[
    redis::SCHEME,
    redis::TLS_SCHEME,
    redis::SOCKET_SCHEME,
    postgres::SCHEME,
    mysql::SCHEME,
    etcd::SCHEME,
    zookeeper::SCHEME,
];
