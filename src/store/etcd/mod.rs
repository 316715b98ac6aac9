//! etcd's URLs.

#[cfg(feature = "etcd")]
mod client;

use super::url::{Open, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["etcd"],
    default_port: |_| 2379,
    parameters: &["sslmode", "sslrootcert", "sslcert", "sslkey"],
    feature: "etcd",
    open: OPEN,
    ..Scheme::PLAIN
};

#[cfg(feature = "etcd")]
const OPEN: Option<Open> = Some(super::server::open::<client::Etcd>);
#[cfg(not(feature = "etcd"))]
const OPEN: Option<Open> = None;
