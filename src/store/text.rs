//! The words that name a store: a URL, an absolute path, or `local`.

use std::path::Path;
use std::str::FromStr;

use nivis_stores::Place;

use super::backend::error_of;
use super::{Address, Store, directory, local};
use crate::error::Error;

/// How a store is named, for messages.
pub(crate) const CHOICES: &str = "a server's URL, an absolute path, local (this user's directory on \
                                  this machine), or none";

impl Store {
    /// The store that `name` stands for. The command line and Python take the same words.
    ///
    /// | Name | IDs are unique among | Feature |
    /// |---|---|---|
    /// | `local` | this user's processes on this machine | |
    /// | `/var/lib/nivis`, `file:///var/lib/nivis` | the processes that share this directory | |
    /// | `postgres://user:password@db/orders?sslmode=verify-full` | all hosts | `postgres` |
    /// | `mysql://user:password@db/orders`, `mariadb://...` | all hosts | `mysql` |
    /// | `redis://:password@cache:6379/0`, `rediss://...` | all hosts | `redis` |
    /// | `etcd://a:2379,b:2379,c:2379` | all hosts | `etcd` |
    /// | `zk://a:2181,b:2181,c:2181` | all hosts | `zookeeper` |
    ///
    /// [Stores](crate::manual::stores) lists each store's parameters.
    ///
    /// ```
    /// assert!(nivis::Store::open("file:///var/lib/nivis").is_ok());
    /// assert!(nivis::Store::open("cache:6379").is_err());
    /// assert!(nivis::Store::open("leases").is_err());
    /// ```
    ///
    /// # Errors
    /// For any other text; for a URL that needs a feature that is off; and for `local` where the
    /// environment shows a fleet, as in Kubernetes. For `none`, use
    /// [`Generator::without_store`](crate::Generator::without_store).
    pub fn open(name: &str) -> Result<Self, Error> {
        crate::sys::thread::require()?;
        match name.trim() {
            "local" => local::open(),
            "none" => Err(Error::option(
                "the store none needs a node that no other process uses; \
                 call Generator::without_store(node)",
            )),
            // With two slashes it is a URL that has lost its scheme.
            path if Path::new(path).is_absolute() && !path.starts_with("//") => Ok(Self::dir(path)),
            url if url.starts_with("sqlite") && url.contains(':') => Err(Error::option(
                "SQLite cannot be the store. Its writers are all on one machine, so give the \
                 absolute path of a directory beside the database, such as /var/lib/shop/leases",
            )),
            url if url.contains(':') => Self::at_url(url),
            other => Err(not_a_store(other)),
        }
    }

    fn at_url(text: &str) -> Result<Self, Error> {
        Ok(match nivis_stores::parse(text).map_err(error_of)? {
            Place::Directory(path) => Self::dir(path),
            Place::Server(server) => {
                Self { timeout: server.timeout(), ..Self::at(Address::Server(server)) }
            }
        })
    }
}

/// Only what is plainly a path is shown, since other text may hold a password.
fn not_a_store(text: &str) -> Error {
    let is_path = text.chars().all(|c| c.is_alphanumeric() || r"-_./\~ ".contains(c));
    let meant = directory::absolute(Path::new(text)).filter(|_| is_path);
    let hint = meant.map(|path| format!(". For a directory, write {}", path.display()));
    Error::option(format!("the store must be {CHOICES}{}", hint.unwrap_or_default()))
}

/// As [`Store::open`].
impl FromStr for Store {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::open(name)
    }
}

macro_rules! from_a_name {
    ($($text:ty),*) => {$(
        /// As [`Store::open`].
        impl TryFrom<$text> for Store {
            type Error = Error;

            fn try_from(name: $text) -> Result<Self, Error> {
                Self::open(&name[..])
            }
        }
    )*};
}
from_a_name!(&str, &String, String);
