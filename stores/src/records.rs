//! What every server offers: short texts under short keys, and a compare-and-swap of one text.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use crate::error::Error;

/// The key of the record that a namespace gets first, and that never changes. Where a server can tell
/// that this record was written anew, as in a restore, its [identity](Records::identity) changes.
pub const FIRST_KEY: &str = "layout";

/// One namespace of one store. It connects when it needs to. Each call blocks, for a bounded time, and
/// must not be made inside an async runtime.
pub trait Session {
    /// The records with at least the given keys, or all records. It may prepare the namespace for use.
    ///
    /// # Errors
    /// If no server that takes writes can be read.
    fn read(&mut self, keys: Option<&[String]>) -> Result<Records, Error>;

    /// All records, leaving the store as it is.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    fn list(&mut self) -> Result<Records, Error>;

    /// Whether the swap was made, and durably.
    ///
    /// # Errors
    /// If the result is not known. The swap may have been made, or may yet be.
    fn swap(&mut self, swap: &Swap) -> Result<bool, Error>;

    /// Closes a connection that will not be needed for a while.
    fn disconnect(&mut self) {}

    /// Sets the time limit of each later call.
    fn set_timeout(&mut self, timeout: Duration);

    /// Whether the store has been slow, or has said that it is busy, since the latest read began.
    fn is_busy(&self) -> bool;
}

/// One read of a namespace.
#[derive(Clone, Debug, Default)]
pub struct Records {
    /// Each record's text, by its key.
    pub texts: BTreeMap<String, String>,
    /// The store's own time, if the store has a clock.
    pub clock: Option<UnixMicros>,
    /// A text that changes whenever the store may have lost writes, as in a failover or a restore, and
    /// seldom otherwise. All members of a cluster give the same text. Empty if the store cannot tell.
    pub identity: String,
    /// The latest moment at which the store may have lost writes without a change of its identity, such
    /// as the server's start. It is by the store's clock.
    pub intact_since: Option<UnixMicros>,
    /// Whether losing records is ordinary for this kind of store.
    pub forgets_easily: bool,
    /// A setting that makes a loss more likely, though the store works.
    pub warning: Option<Error>,
}

impl Records {
    /// These keys and texts, and nothing else. Bytes that are not UTF-8 are replaced, so that the
    /// reader reports such a record as damaged.
    pub fn of<T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (String, T)>) -> Self {
        let text = |(key, bytes): (_, T)| (key, String::from_utf8_lossy(bytes.as_ref()).into());
        Self { texts: entries.into_iter().map(text).collect(), ..Self::default() }
    }
}

/// A compare-and-swap of one record's whole text.
#[derive(Clone, Debug)]
pub struct Swap {
    /// The record's key.
    pub key: String,
    /// The text that the record must have; `None` if the record must not exist.
    pub old: Option<String>,
    /// The text that the record gets.
    pub new: String,
    /// The record's number, if it is one of many numbered records. SQL servers take a lock by this number.
    pub number: Option<u64>,
    /// A number for the writer, if the swap takes the record over from another writer or from none. A
    /// writer's first such swap is refused while two servers take writes, and on a replica.
    pub new_writer: Option<u64>,
}

/// Microseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnixMicros(pub i64);

impl From<SystemTime> for UnixMicros {
    /// A time before 1970 counts as 1970.
    fn from(time: SystemTime) -> Self {
        let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self(since.as_micros().try_into().unwrap_or(i64::MAX))
    }
}
