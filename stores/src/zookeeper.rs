//! ZooKeeper: a persistent znode per key. Nothing is tied to the session.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use zookeeper_client::{
    self as zk, Acl, Acls, AuthId, CreateMode, CreateOptions, MultiReadResult, Permission, Stat,
};

use crate::error::Error;
use crate::records::{Records, Swap, UnixMicros};
use crate::server::{Client, Failure, Fallible};
use crate::url::{Endpoint, Url};

/// This many records stay well below the megabyte that a reply may have.
const MOST_IN_ONE_READ: usize = 1000;

/// A server before 3.6 closes the connection on a request for many records, so a process tries that only
/// until it fails. After any other failure, asking for each record only costs more requests.
static HAS_READ_OF_MANY_FAILED: AtomicBool = AtomicBool::new(false);

pub(super) struct ZooKeeper {
    client: zk::Client,
    path: String,
    has_login: bool,
    options: CreateOptions<'static>,
}

impl Client for ZooKeeper {
    fn complete(url: &mut Url) -> Result<(), Error> {
        url.check_login()
    }

    fn classify(error: &(dyn std::error::Error + 'static)) -> Failure {
        match error.downcast_ref() {
            // Any digest is let in, so a wrong password shows only as a lack of rights.
            Some(zk::Error::NoAuth | zk::Error::AuthFailed) => Failure::Login,
            Some(zk::Error::Throttled) => Failure::Busy,
            _ => Failure::Passing,
        }
    }

    async fn close(self) {
        let mut session = self.client.state_watcher();
        let ended = self.client.state().is_terminated();
        drop(self);
        while !ended && !session.changed().await.is_terminated() {}
    }

    async fn connect(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        timeout: Duration,
    ) -> Fallible<Self> {
        let (mut connector, mut acls) =
            (zk::Client::connector().with_fail_eagerly(), Acls::anyone_all());
        if let (Some(user), Some(password)) = (&url.user, &url.password) {
            connector = connector.with_auth("digest", format!("{user}:{password}").as_bytes());
            acls = Acls::creator_all();
        }
        // The client gives up on a connection after two fifths of its session's time, 6 s by default.
        connector = connector.with_session_timeout(3 * timeout.max(Duration::from_secs(2)));
        let client =
            connector.connect(&Endpoint::new(endpoint.target(), endpoint.port).to_string()).await?;
        Ok(Self {
            client,
            has_login: url.user.is_some(),
            path: url.tree_of(namespace),
            options: CreateMode::Persistent.with_acls(acls),
        })
    }

    async fn read(&mut self, keys: Option<&[String]>, prepare: bool) -> Fallible<Records> {
        // A server answers reads from its own copy, which may be old.
        let touched = if prepare {
            Some(self.touch().await?)
        } else {
            self.client.sync(&self.path).await.map(|()| None)?
        };
        let names = match keys {
            Some(keys) => keys.to_vec(),
            None => if_found(self.client.list_children(&self.path).await)?.unwrap_or_default(),
        };
        let paths: Vec<_> = names.iter().map(|name| format!("{}/{name}", self.path)).collect();
        let texts = self.texts_at(&paths).await?;
        let entries = names.into_iter().zip(texts).filter_map(|(name, text)| Some((name, text?)));
        let clock = touched.map(|stat| UnixMicros(stat.mtime.saturating_mul(1_000)));
        let identity = touched.map(|stat| self.identity_at(stat)).unwrap_or_default();
        Ok(Records { clock, identity, ..Records::of(entries) })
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
    async fn texts_at(&self, paths: &[String]) -> Fallible<Vec<Option<Vec<u8>>>> {
        if !HAS_READ_OF_MANY_FAILED.load(Ordering::Relaxed) {
            if let Ok(texts) = self.read_many(paths).await {
                return Ok(texts);
            }
            HAS_READ_OF_MANY_FAILED.store(true, Ordering::Relaxed);
            // The client connects again by itself, and may lose the first request on the way.
            if let Ok(texts) = self.read_each(paths).await {
                return Ok(texts);
            }
        }
        self.read_each(paths).await
    }

    async fn read_many(&self, paths: &[String]) -> Fallible<Vec<Option<Vec<u8>>>> {
        // Each request is sent when it is made, so together they take one round trip.
        let mut replies = Vec::new();
        for paths in paths.chunks(MOST_IN_ONE_READ) {
            let mut reader = self.client.new_multi_reader();
            paths.iter().try_for_each(|path| reader.add_get_data(path))?;
            replies.push(reader.commit());
        }
        let mut texts = Vec::new();
        for reply in replies {
            for result in reply.await? {
                texts.push(match result {
                    MultiReadResult::Data { data, .. } => Some(data),
                    MultiReadResult::Error { err } => if_found(Err(err))?,
                    _ => return Err("the server gave another reply than a record".into()),
                });
            }
        }
        Ok(texts)
    }

    async fn read_each(&self, paths: &[String]) -> Fallible<Vec<Option<Vec<u8>>>> {
        let replies: Vec<_> = paths.iter().map(|path| self.client.get_data(path)).collect();
        let mut texts = Vec::new();
        for reply in replies {
            texts.push(if_found(reply.await)?.map(|(text, _)| text));
        }
        Ok(texts)
    }

    /// Writes to the namespace's znode, whose time is then the leader's. A write goes through the
    /// quorum, so unlike `sync` it proves that this session's later reads are fresh.
    async fn touch(&self) -> Fallible<Stat> {
        let touch = || self.client.set_data(&self.path, &[], None);
        Ok(match if_found(touch().await)? {
            Some(stat) => stat,
            None => {
                self.create_parents().await?;
                self.client.mkdir(&self.path, &self.options).await?;
                touch().await?
            }
        })
    }

    /// A copied namespace has a new znode, and an ensemble that starts from a backup has a new
    /// epoch, which is the upper half of a write's id. A lone server has no epochs, but it takes the
    /// upper bits of its session ids from the time at which it started.
    fn identity_at(&self, touched: Stat) -> String {
        let run = match touched.mzxid >> 32 {
            0 => self.client.session_id().0 >> 20,
            epoch => epoch,
        };
        format!("{} {} {run}", touched.czxid, touched.ctime)
    }

    /// Other users keep their namespaces under the same prefix, so with a login they may create
    /// znodes there, but not change or delete ours.
    async fn create_parents(&self) -> Fallible<()> {
        let (parent, _) = self.path.rsplit_once('/').unwrap_or_default();
        let shared = [
            Acl::new(Permission::READ | Permission::CREATE, AuthId::anyone()),
            Acl::new(Permission::ALL, AuthId::authed()),
        ];
        if self.has_login && self.client.check_stat(parent).await?.is_none() {
            self.client
                .mkdir(parent, &CreateMode::Persistent.with_acls(Acls::new(&shared)))
                .await?;
        }
        Ok(())
    }
}

fn if_found<T>(result: Result<T, zk::Error>) -> Result<Option<T>, zk::Error> {
    match result {
        Err(zk::Error::NoNode) => Ok(None),
        other => other.map(Some),
    }
}
