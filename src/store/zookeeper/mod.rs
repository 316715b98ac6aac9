//! ZooKeeper's URLs.

#[cfg(feature = "zookeeper")]
mod client;

use super::url::{Open, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["zk"],
    default_port: |_| 2181,
    feature: "zookeeper",
    open: OPEN,
    ..Scheme::PLAIN
};

#[cfg(feature = "zookeeper")]
const OPEN: Option<Open> = Some(super::server::open::<client::ZooKeeper>);
#[cfg(not(feature = "zookeeper"))]
const OPEN: Option<Open> = None;
