//! The URLs of Redis and Valkey.

#[cfg(feature = "redis")]
mod client;

use super::url::{Open, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["redis"],
    default_port: |parameters| if parameters.contains_key("sentinel") { 26379 } else { 6379 },
    parameters: &["sentinel", "sentinel_password"],
    feature: "redis",
    open: OPEN,
};

pub(super) const TLS_SCHEME: Scheme = Scheme {
    names: &["rediss"],
    parameters: &["sentinel", "sentinel_password", "sslrootcert", "sslcert", "sslkey"],
    ..SCHEME
};

#[cfg(feature = "redis")]
const OPEN: Option<Open> = Some(super::server::open::<client::Redis>);
#[cfg(not(feature = "redis"))]
const OPEN: Option<Open> = None;
