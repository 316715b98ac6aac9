//! One namespace of a store, in the terms of the lease protocol.

use std::time::Duration;

use nivis_stores::{Records, Session};

use super::directory::Directory;
use super::record::{Contents, Key, Record, Swap, Token};
use crate::error::{Error, ErrorKind};
use crate::time::Micros;

/// How long after a passing failure another `build` is worth trying.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Calls block, for a bounded time.
pub(crate) enum Backend {
    /// A directory also knows which holders are alive, and how far a dead holder got.
    Directory(Directory),
    /// A server, or a store of the user's own.
    Records(Box<dyn Session>),
}

impl Backend {
    /// At least the given keys, or all. It may prepare the namespace for use.
    pub(crate) fn read(&mut self, keys: Option<&[Key]>) -> Result<Contents, Error> {
        match self {
            Self::Directory(directory) => directory.read(keys),
            Self::Records(session) => {
                let names = keys.map(|keys| keys.iter().map(Key::to_string).collect::<Vec<_>>());
                session.read(names.as_deref()).map(contents_of).map_err(error_of)
            }
        }
    }

    /// All keys, leaving the store as it is.
    pub(crate) fn list(&mut self) -> Result<Contents, Error> {
        match self {
            Self::Directory(directory) => directory.list(),
            Self::Records(session) => session.list().map(contents_of).map_err(error_of),
        }
    }

    /// Whether the swap was made, and durably. After an error it may have been, or may yet be.
    pub(crate) fn swap(&mut self, swap: &Swap) -> Result<bool, Error> {
        match self {
            Self::Directory(directory) => directory.swap(swap),
            Self::Records(session) => session.swap(&as_text(swap)).map_err(error_of),
        }
    }

    pub(crate) fn directory(&mut self) -> Option<&mut Directory> {
        if let Self::Directory(directory) = self { Some(directory) } else { None }
    }

    /// Stops showing others that this process is alive on any node outside `nodes`.
    pub(crate) fn unlock_all_but(&mut self, nodes: &[u64]) {
        if let Self::Directory(directory) = self {
            directory.unlock_all_but(nodes);
        }
    }

    /// Closes a connection that will not be needed for a while.
    pub(crate) fn disconnect(&mut self) {
        if let Self::Records(session) = self {
            session.disconnect();
        }
    }

    /// Sets the time limit of each later call. A disk cannot be given one.
    pub(crate) fn set_timeout(&mut self, timeout: Duration) {
        if let Self::Records(session) = self {
            session.set_timeout(timeout);
        }
    }

    /// Whether the store has been slow, or has said that it is busy, since the latest read began.
    pub(crate) fn is_busy(&self) -> bool {
        matches!(self, Self::Records(session) if session.is_busy())
    }
}

/// Records with keys that are not ours are left out.
fn contents_of(records: Records) -> Contents {
    let texts =
        records.texts.into_iter().filter_map(|(name, text)| Some((Key::parse(&name)?, text)));
    Contents {
        texts: texts.collect(),
        clock: records.clock.map(|time| Micros(time.0)),
        identity: records.identity,
        intact_since: records.intact_since.map(|time| Micros(time.0)),
        forgets_easily: records.forgets_easily,
        warning: records.warning.map(error_of),
        ..Contents::default()
    }
}

fn as_text(swap: &Swap) -> nivis_stores::Swap {
    let Swap { key, old, new, .. } = swap.clone();
    let claim_in = |text: &str| Record::parse(key, text).ok()?.token.map(Token::claim);
    let new_writer =
        claim_in(&new).filter(|&claim| old.as_deref().and_then(claim_in) != Some(claim));
    let number = if let Key::Node(node) = key { Some(node) } else { None };
    nivis_stores::Swap { key: key.to_string(), old, new, number, new_writer }
}

/// This is no `From`, which would make the other crate a part of our public API.
pub(super) fn error_of(error: nivis_stores::Error) -> Error {
    let kind = match error.kind {
        nivis_stores::ErrorKind::Invalid => ErrorKind::InvalidOption,
        nivis_stores::ErrorKind::Unavailable => ErrorKind::StoreUnavailable,
        nivis_stores::ErrorKind::Warning => ErrorKind::Warning,
        nivis_stores::ErrorKind::System => ErrorKind::System,
    };
    Error::described(kind, error.message, error.is_passing.then_some(RETRY_AFTER), error.cause)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_servers_know_the_key_of_the_layout() {
        assert_eq!(super::Key::Layout.to_string(), nivis_stores::FIRST_KEY);
    }
}
