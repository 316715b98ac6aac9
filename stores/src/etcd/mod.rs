//! etcd's URLs.

#[cfg(feature = "etcd")]
mod client;

use super::url::{Driver, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["etcd"],
    default_port: |_| 2379,
    parameters: &["sslmode", "sslrootcert", "sslcert", "sslkey"],
    feature: "etcd",
    driver: DRIVER,
    ..Scheme::PLAIN
};

#[cfg(feature = "etcd")]
const DRIVER: Option<Driver> = Some(super::server::driver::<client::Etcd>());
#[cfg(not(feature = "etcd"))]
const DRIVER: Option<Driver> = None;
