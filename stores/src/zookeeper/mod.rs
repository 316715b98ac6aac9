//! ZooKeeper's URLs.

#[cfg(feature = "zookeeper")]
mod client;

use super::url::{Driver, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["zk"],
    default_port: |_| 2181,
    feature: "zookeeper",
    driver: DRIVER,
    ..Scheme::PLAIN
};

#[cfg(feature = "zookeeper")]
const DRIVER: Option<Driver> = Some(super::server::driver::<client::ZooKeeper>());
#[cfg(not(feature = "zookeeper"))]
const DRIVER: Option<Driver> = None;
