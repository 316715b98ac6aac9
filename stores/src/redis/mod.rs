//! The URLs of Redis and Valkey.

#[cfg(feature = "redis")]
mod client;

use super::url::{Driver, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["redis", "valkey"],
    default_port: |parameters| if parameters.contains_key("sentinel") { 26379 } else { 6379 },
    parameters: &["protocol", "sentinel", "sentinel_username", "sentinel_password"],
    feature: "redis",
    driver: DRIVER,
    ..Scheme::PLAIN
};

pub(super) const TLS_SCHEME: Scheme = Scheme {
    names: &["rediss", "valkeys"],
    parameters: &[
        "protocol",
        "sentinel",
        "sentinel_username",
        "sentinel_password",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "#insecure",
    ],
    rewrite: |url| match url.strip_suffix("#insecure") {
        Some(url) => format!("{url}{}#insecure=", if url.contains('?') { '&' } else { '?' }),
        None => url.to_owned(),
    },
    ..SCHEME
};

/// `redis+unix:///run/redis.sock?db=1&user=app&pass=secret`, as in the redis crate.
pub(super) const SOCKET_SCHEME: Scheme = Scheme {
    names: &["redis+unix", "valkey+unix", "unix"],
    parameters: &["protocol", "dbname", "user", "password"],
    aliases: &[("db", "dbname"), ("pass", "password")],
    rewrite: |url| {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        format!("//{}?{query}", path.strip_prefix("//").unwrap_or(path).replace('/', "%2F"))
    },
    ..SCHEME
};

#[cfg(feature = "redis")]
const DRIVER: Option<Driver> = Some(super::server::driver::<client::Redis>());
#[cfg(not(feature = "redis"))]
const DRIVER: Option<Driver> = None;
