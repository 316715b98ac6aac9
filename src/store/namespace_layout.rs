//! Which layout a namespace has.

use super::Store;
use super::record::{self, Key};
use crate::error::Error;
use crate::layout::Layout;

impl Store {
    /// The layout that the namespace's first generator gave it, or `None` if it has had none. It
    /// blocks while it reads, and changes nothing.
    ///
    /// A store does not record how the node is split into datacenter and worker. So the result has
    /// these two fields only if it is a preset that has them. For `local`, see [`leases`](Self::leases).
    ///
    /// ```
    /// use nivis::{Generator, Layout, Store};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let store = Store::dir(folder.path().join("leases"));
    /// assert_eq!(store.layout()?, None);
    /// Generator::builder(Layout::DEFAULT).store(store.clone()).build()?.close()?;
    /// assert_eq!(store.layout()?, Some(Layout::DEFAULT));
    /// assert_eq!(store.namespace("orders").layout()?, None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be reached or read.
    pub fn layout(&self) -> Result<Option<Layout>, Error> {
        if self.address.is_missing() {
            return self.check().map(|_| None);
        }
        let stored = self.with_backend(|backend| {
            backend.list()?.texts.get(&Key::Layout).map(|it| record::parse_layout(it)).transpose()
        })?;
        Ok(stored.map(|stored| {
            let mut presets = Layout::presets().filter_map(|name| name.parse::<Layout>().ok());
            presets.find(|preset| preset.geometry() == stored.geometry()).unwrap_or(stored)
        }))
    }
}
