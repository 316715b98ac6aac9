//! Who holds which node.

use std::thread;
use std::time::SystemTime;

use super::Store;
use super::record::{Contents, Key};
use crate::error::Error;
use crate::time::END_OF_TIME;
use crate::time::Micros;

/// What a store knows of one node, from [`Store::leases`].
///
/// ```
/// use nivis::{Generator, Layout, Store};
///
/// # let folder = tempfile::tempdir()?;
/// let store = Store::dir(folder.path());
/// let ids = Generator::builder(Layout::DEFAULT).store(store.clone()).build()?;
/// assert!(store.leases()?[0].is_held());
/// ids.close()?;
/// assert!(!store.leases()?[0].is_held());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    node: u64,
    holder: String,
    ceiling: Micros,
    held: bool,
}

impl Lease {
    /// The node id.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The present or last holder: `host:pid`, or [its label](crate::Builder::holder).
    pub fn holder(&self) -> &str {
        &self.holder
    }

    /// The time that no ID of this node has reached.
    pub fn ceiling(&self) -> SystemTime {
        self.ceiling.min(END_OF_TIME).system_time()
    }

    /// Whether the node is taken, so that a new generator would not get it.
    pub fn is_held(&self) -> bool {
        self.held
    }
}

impl Store {
    /// Every node of the namespace that was ever leased, ascending; see [`Lease`] for an
    /// example. It blocks while it reads, and changes nothing.
    ///
    /// # Errors
    /// If the store cannot be reached or read.
    pub fn leases(&self) -> Result<Vec<Lease>, Error> {
        self.check()?;
        // On a thread of its own: a client's runtime cannot run inside the caller's.
        let listed = thread::scope(|scope| {
            let spawned = thread::Builder::new().spawn_scoped(scope, || self.backend().list());
            let joined = spawned.map_err(|cause| Error::system("a thread", cause))?.join();
            joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let term = self.term.unwrap_or(self.address.defaults().default_term).into();
        listed
            .and_then(|contents| leases_in(&contents, term))
            .map_err(|error| self.named_in(&error))
    }
}

fn leases_in(contents: &Contents, term: Micros) -> Result<Vec<Lease>, Error> {
    let mut leases = Vec::new();
    for &key in contents.texts.keys() {
        if let Key::Node(node) = key {
            let record = contents.record(node)?;
            let held = contents.held_for(node, &record, SystemTime::now().into(), term).is_some();
            leases.push(Lease { node, holder: record.holder, ceiling: record.ceiling, held });
        }
    }
    Ok(leases)
}
