//! Starting a generator that leases its node.

use std::sync::Arc;

use super::leased_engine::ExcludeStoreless;
use super::thread::LeaseThread;
use super::{calibration, exit};
use crate::clock::Mode;
use crate::error::Error;
use crate::generator::{Builder, Generator, Leasing, SharedState, Terms, registry};
use crate::layout::Layout;
use crate::store::{Store, record};
use crate::time::Micros;

impl Generator {
    /// A generator of the [default layout](Layout::DEFAULT), which leases its node (worker id) from
    /// the store of this [name](Store::open): `local` for one machine, or a server's URL for several.
    ///
    /// ```no_run
    /// let ids = nivis::Generator::open("local")?;
    /// println!("{}", ids.next_id()?);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Store::open`] and [`Builder::build`].
    pub fn open(store: &str) -> Result<Self, Error> {
        Self::builder(Layout::DEFAULT).store(Store::open(store)?).build()
    }
}

impl Builder {
    /// Leases the node from `store`, so that IDs stay unique across restarts and processes.
    pub fn store(mut self, store: Store) -> Self {
        self.store = Some(Arc::new(store.for_layout(&self.layout)));
        self.has_a_store = Some(true);
        self
    }

    /// Names this process in the store's records, in `nivis nodes` and in events. The default is
    /// `host:pid`. A label has 1 to 256 printable ASCII characters, without spaces, and need not be unique.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let store = nivis::Store::dir(folder.path());
    /// let builder = nivis::Generator::builder(nivis::Layout::DEFAULT).store(store.clone());
    /// let ids = builder.holder("eu-1/orders-7f9c").build()?;
    /// assert_eq!(store.leases()?[0].holder(), "eu-1/orders-7f9c");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn holder(mut self, label: impl Into<String>) -> Self {
        self.holder = Some(label.into());
        self
    }
}

impl Leasing for Store {
    fn start(&self, terms: Terms) -> Result<Arc<SharedState>, Error> {
        if let Some(label) = &terms.holder {
            record::check_label("the holder", label)?;
        }
        let options = &terms.options;
        let engine = {
            let mut registry = registry::lock()?;
            if options.setup.clock.mode == Mode::Precise {
                calibration::start(&mut registry);
            }
            registry.engine(options, None)?
        };
        let exclude: ExcludeStoreless =
            if self.has_default_namespace() && options.setup.clock.dial.is_none() {
                let engine = engine.clone();
                Box::new(move |nodes| registry::leased::exclude_storeless(&engine, nodes))
            } else {
                Box::new(|_| Some(Micros::ZERO))
            };
        // If it fails to start, dropping `running` closes the engine.
        let running = options.run(engine.clone(), true)?;
        let thread = LeaseThread::start(self.clone(), &terms, &engine, exclude)?;
        let shared = options.share(running, Some(Box::new(thread)));
        exit::release_at_exit(&shared)?;
        calibration::wait_briefly();
        Ok(shared)
    }
}
