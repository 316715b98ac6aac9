//! Starting a generator that leases its node.

use std::sync::Arc;

use super::leased_engine::{ExcludeStoreless, LeasedEngine};
use super::protocol::Request;
use super::thread::LeaseThread;
use super::{calibration, exit};
use crate::clock::Mode;
use crate::error::Error;
use crate::events::LeaseInfo;
use crate::generator::{
    Builder, FirstClaim, Generator, Leasing, NodeSource, SharedState, registry,
};
use crate::layout::{Layout, Pool};
use crate::store::{Store, record};
use crate::sys::container::Container;
use crate::sys::host;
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
        Self::builder(Layout::DEFAULT).store(store).build()
    }
}

impl Builder {
    /// Leases the node from `store`, so that IDs stay unique across restarts and processes.
    ///
    /// `store` is a [`Store`], or a [store's name](Store::open) as a `&str` or `String`. If the name is
    /// wrong, [`build`](Self::build) fails with the reason.
    ///
    /// ```no_run
    /// let ids = nivis::Generator::builder(nivis::Layout::TWITTER).store("local").build()?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn store(mut self, store: impl TryInto<Store, Error: Into<Error>>) -> Self {
        let store = store.try_into().map(|store| Arc::new(store.for_layout(&self.layout)) as _);
        self.node_source = NodeSource::Store(store.map_err(Into::into));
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
    fn start(
        &self,
        builder: &Builder,
        pool: Pool,
        claim: FirstClaim,
    ) -> Result<Arc<SharedState>, Error> {
        let (namespace, request) = (self.check()?.to_owned(), self.request(builder, pool)?);
        let needs_the_counter = builder.clock.mode == Mode::Precise;
        let engine = {
            let mut registry = registry::lock()?;
            if needs_the_counter {
                calibration::start(&mut registry);
            }
            registry.engine(&builder.setup(pool), None)?
        };
        let exclude: ExcludeStoreless =
            if self.has_default_namespace() && engine.is_on_a_real_clock() {
                let engine = engine.clone();
                Box::new(move |nodes| registry::leased::exclude_storeless(&engine, nodes))
            } else {
                Box::new(|_| Some(Micros::ZERO))
            };
        let (holder, listener) = (request.holder.clone(), builder.listener.clone());
        let generator = LeasedEngine {
            engine: engine.clone(),
            lease: LeaseInfo {
                namespace,
                holder,
                node_count: pool.width,
                listener,
                ..LeaseInfo::default()
            },
            extras: Vec::new(),
            random: Box::new(host::random),
            exclude_storeless: exclude,
        };
        // If the lease thread fails to start, dropping `running` closes the engine.
        let running = builder.run(engine)?;
        let thread = LeaseThread::start(self.clone(), request, generator, claim)?;
        let shared = builder.share(running, Some(Box::new(thread)));
        exit::release_at_exit(&shared)?;
        if needs_the_counter {
            calibration::wait_briefly();
        }
        Ok(shared)
    }
}

impl Store {
    /// The protocol's part of the settings.
    fn request(&self, builder: &Builder, pool: Pool) -> Result<Request, Error> {
        if let Some(label) = &builder.holder {
            record::check_label("the holder", label)?;
        }
        // On a manual clock, no wait would end, and IDs must not depend on the host.
        let is_real = builder.clock.dial.is_none();
        Ok(Request {
            layout: builder.layout,
            pool,
            term: self.term_for(&builder.layout)?,
            first_term: self.first_term_for(&builder.layout),
            holder: builder.holder.clone().unwrap_or_else(host::process_name),
            random: self.can_forget().then(host::random).transpose()?,
            may_grow: builder.nodes.count.is_none(),
            container: if is_real && !self.can_forget() { Container::find() } else { None },
            waits: is_real,
        })
    }
}
