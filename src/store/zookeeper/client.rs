//! ZooKeeper: a persistent znode per key. Nothing is tied to the session.

use zookeeper_client::{self as zk, Acls, CreateMode, CreateOptions};

use crate::error::Error;
use crate::store::record::{Contents, Key, Swap};
use crate::store::server::{Client, Fallible, contents};
use crate::store::url::{Endpoint, Url};
use crate::time::Micros;

pub(super) struct ZooKeeper {
    client: zk::Client,
    path: String,
    options: CreateOptions<'static>,
}

impl Client for ZooKeeper {
    fn check(url: &Url) -> Result<(), Error> {
        url.check_login()
    }

    async fn connect(url: &Url, endpoint: &Endpoint, namespace: &str) -> Fallible<Self> {
        let (mut connector, mut acls) =
            (zk::Client::connector().with_fail_eagerly(), Acls::anyone_all());
        if let (Some(user), Some(password)) = (&url.user, &url.password) {
            connector = connector.with_auth("digest", format!("{user}:{password}").as_bytes());
            acls = Acls::creator_all();
        }
        let client = connector.connect(&endpoint.to_string()).await?;
        Ok(Self {
            client,
            path: url.tree_of(namespace),
            options: CreateMode::Persistent.with_acls(acls),
        })
    }

    async fn read(&mut self, keys: Option<&[Key]>, prepare: bool) -> Fallible<Contents> {
        // A server answers reads from its own copy, which may be old.
        let clock = if prepare {
            Some(self.touch().await?)
        } else {
            self.client.sync(&self.path).await.map(|()| None)?
        };
        let names = match keys {
            Some(keys) => keys.iter().map(Key::to_string).collect(),
            None => if_found(self.client.list_children(&self.path).await)?.unwrap_or_default(),
        };
        // Each request is sent when it is made, so together they take one round trip.
        let paths: Vec<_> = names.iter().map(|name| format!("{}/{name}", self.path)).collect();
        let replies: Vec<_> = paths.iter().map(|path| self.client.get_data(path)).collect();
        let mut entries = Vec::new();
        for (name, reply) in names.into_iter().zip(replies) {
            entries.extend(if_found(reply.await)?.map(|(text, _)| (name, text)));
        }
        Ok(Contents { clock, ..contents(entries) })
    }

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool> {
        let (path, new) = (format!("{}/{}", self.path, swap.key), swap.new.as_bytes());
        let written = match &swap.old {
            None => self.client.create(&path, new, &self.options).await.map(drop),
            Some(old) => match if_found(self.client.get_data(&path).await)? {
                Some((text, stat)) if text == old.as_bytes() => {
                    self.client.set_data(&path, new, Some(stat.version)).await.map(drop)
                }
                _ => return Ok(false),
            },
        };
        match written {
            Err(zk::Error::NodeExists | zk::Error::BadVersion) => Ok(false),
            other => Ok(other.map(|()| true)?),
        }
    }
}

impl ZooKeeper {
    /// Writes to the namespace's znode, and returns the leader's time. A write goes through the
    /// quorum, so unlike `sync` it proves that this session's later reads are fresh.
    async fn touch(&self) -> Fallible<Micros> {
        let touch = || self.client.set_data(&self.path, &[], None);
        let stat = match if_found(touch().await)? {
            Some(stat) => stat,
            None => {
                self.client.mkdir(&self.path, &self.options).await?;
                touch().await?
            }
        };
        Ok(Micros::millis(stat.mtime))
    }
}

fn if_found<T>(result: Result<T, zk::Error>) -> Result<Option<T>, zk::Error> {
    match result {
        Err(zk::Error::NoNode) => Ok(None),
        other => other.map(Some),
    }
}
