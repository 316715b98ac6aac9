//! Who holds which node.

use std::time::SystemTime;

use super::Store;
use super::record::{Contents, Key};
use crate::error::Error;
use crate::sys;
use crate::time::{END_OF_TIME, Micros};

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
    reserved_from: Option<Micros>,
}

impl Lease {
    /// The node id.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The present or last holder: `host:pid`, or [its label](crate::Builder::holder). Of a reserved
    /// node, the label of the reservation.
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

    /// If the node is [reserved](Store::reserve), the time from which its IDs are safe. That is
    /// 1970 if it was never used before. A reserved node also counts as held.
    pub fn reserved_from(&self) -> Option<SystemTime> {
        self.reserved_from.map(|time| time.min(END_OF_TIME).system_time())
    }
}

impl Store {
    /// Every node of the namespace that was ever leased or reserved, ascending; see [`Lease`] for an
    /// example. It blocks while it reads, and changes nothing.
    ///
    /// `local` has a directory for each layout. This lists that of the default layout, or of the
    /// `Config` that gave the store.
    ///
    /// # Mending a record
    /// If a node's record is damaged, or its ceiling is far in the future:
    ///
    /// 1. Stop the node's holder.
    /// 2. Find the latest time among the node's IDs, for example
    ///    [with SQL](crate::manual::formats#from-times-to-ids).
    /// 3. When the clock has passed that time, delete the record. In a directory, stop every user
    ///    of the namespace first, and delete both `node-N` and `node-N.lock`.
    ///
    /// Delete a damaged `layout` record in the same way. The next generator writes it again.
    ///
    /// # Errors
    /// If the store cannot be reached or read.
    pub fn leases(&self) -> Result<Vec<Lease>, Error> {
        if self.local_root.is_some() && self.address.is_missing() {
            return self.check().map(|_| Vec::new());
        }
        let term = self.usual_term();
        self.with_backend(move |backend| leases_in(&backend.list()?, term))
    }
}

fn leases_in(contents: &Contents, term: Micros) -> Result<Vec<Lease>, Error> {
    let mut leases = Vec::new();
    for &key in contents.texts.keys() {
        if let Key::Node(node) = key {
            let record = contents.record(node)?;
            let held = contents.held_for(node, &record, sys::clock::wall(), term).is_some();
            let holder = record.reservation().unwrap_or(&record.holder).to_owned();
            let (ceiling, reserved) = (record.ceiling, record.reservation().is_some());
            let used_until = record.used_until();
            leases.push(Lease {
                node,
                holder,
                ceiling,
                held,
                reserved_from: reserved.then_some(used_until),
            });
        }
    }
    Ok(leases)
}
