//! Configuring and starting a generator.

use std::ops::RangeBounds;
use std::sync::Arc;
use std::time::Duration;

use super::Generator;
#[cfg(feature = "store")]
use super::leasing::{Leasing, Terms};
use super::nodes::Nodes;
use super::options::{FirstClaim, Options};
use super::registry::{self, Found};
use super::shared::{SharedState, StartTicker};
use super::wait::Patience;
use crate::clock::Clock;
use crate::engine::{Setup, Start, start_ticker};
use crate::error::Error;
use crate::events::{Event, Listener};
use crate::layout::{self, Layout, Pool};
use crate::sys::clock::{self, wall};
use crate::sys::thread;
use crate::time::Tick;

/// A store remembers borrowed ticks across a restart, so a burst may take four million IDs.
const DEFAULT_LEAD_WITH_STORE: Duration = Duration::from_secs(1);
const DEFAULT_WAIT: Duration = Duration::from_secs(1);
/// A new connection and a new node take up to 30 round trips. This is enough at 300 ms each.
const DEFAULT_WAIT_WHILE_ANSWERED: Duration = Duration::from_secs(10);
/// Beyond any machine's cores; 512 KiB.
const MOST_SHARDS: usize = 4096;

/// Configures a [`Generator`]. It needs a [store](Builder::store), or to be told to do
/// [without one](Builder::without_store).
///
/// ```
/// use nivis::{Clock, Generator, Store};
///
/// # let folder = tempfile::tempdir()?;
/// let ids = Generator::builder("twitter,epoch:1543766400000".parse()?)
///     .store(Store::dir(folder.path()))
///     .nodes(512..1024)
///     .clock(Clock::cached())
///     .sharded()
///     .build()?;
/// assert!(ids.layout().decode(ids.next_id()?)?.node() >= 512);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(crate) layout: Layout,
    nodes: Nodes,
    /// `None` until the user has said whether there is a store.
    pub(crate) has_a_store: Option<bool>,
    #[cfg(feature = "store")]
    pub(crate) store: Option<Arc<dyn Leasing>>,
    #[cfg(feature = "store")]
    pub(crate) holder: Option<String>,
    listener: Listener,
    clock: Clock,
    /// The default clock needs none.
    start_ticker: Option<StartTicker>,
    shards: Option<usize>,
    max_lead: Option<Duration>,
    max_wait: Option<Duration>,
}

impl Builder {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            nodes: Nodes::default(),
            has_a_store: None,
            #[cfg(feature = "store")]
            store: None,
            #[cfg(feature = "store")]
            holder: None,
            listener: Listener::default(),
            clock: Clock::default(),
            start_ticker: None,
            shards: None,
            max_lead: None,
            max_wait: None,
        }
    }

    /// Uses no store, so it needs a [node](Self::node), or a [datacenter](Self::datacenter) and a
    /// [worker](Self::worker). [`Generator::without_store`] says what you must then make sure of.
    ///
    /// ```
    /// use nivis::{Generator, Layout};
    ///
    /// let ids = Generator::builder(Layout::TWITTER).node(7).without_store().build()?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn without_store(self) -> Self {
        Self { has_a_store: Some(false), ..self }
    }

    /// Uses this node. With a store it is leased, and building fails while another holds it.
    pub fn node(mut self, node: u64) -> Self {
        self.nodes.node = Some(node);
        self
    }

    /// Leases a node of this range only. It needs a store; the default is all of the layout's.
    pub fn nodes(mut self, pool: impl RangeBounds<u64>) -> Self {
        self.nodes.range = Some((pool.start_bound().cloned(), pool.end_bound().cloned()));
        self
    }

    /// Fixes the datacenter. The worker is given too, or leased from the store.
    pub fn datacenter(mut self, datacenter: u64) -> Self {
        self.nodes.datacenter = Some(datacenter);
        self
    }

    /// Fixes the worker. The datacenter is given too, or leased from the store.
    pub fn worker(mut self, worker: u64) -> Self {
        self.nodes.worker = Some(worker);
        self
    }

    /// Holds `count` consecutive nodes and lets the sequence carry into them, which multiplies
    /// the IDs of a tick without changing the layout.
    ///
    /// `count` is a power of two, the first node a multiple of it, and the layout's node field
    /// lies directly above its sequence. The generator has exactly this many nodes. Without this
    /// call, a leased generator takes up to 32 under load, so `node_count(1)` turns that growth off.
    ///
    /// ```
    /// use nivis::{Generator, Layout};
    ///
    /// // Nodes 32 to 47: 65,536 IDs a millisecond.
    /// let builder = Generator::builder(Layout::DEFAULT).without_store();
    /// let ids = builder.node(32).node_count(16).build()?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn node_count(mut self, count: u64) -> Self {
        self.nodes.count = Some(count);
        self
    }

    /// Reads the time this way. The default is [`Clock::precise`].
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, start_ticker: Some(start_ticker), ..self }
    }

    /// Gives each core a [shard](Builder::shards).
    pub fn sharded(self) -> Self {
        self.shards(thread::cores().min(MOST_SHARDS))
    }

    /// Spreads threads over `count` shards (1 to 4,096, rounded up to a power of two), so that
    /// they do not contend for one cache line. It takes no bits from the layout.
    ///
    /// IDs then increase on each thread, and across threads only from tick to tick. An async
    /// task that changes thread gets only that second, weaker order. Each thread holds a short run of IDs in
    /// thread-local memory, so a sharded generator must not be called from a signal handler.
    pub fn shards(self, count: usize) -> Self {
        Self { shards: Some(count), ..self }
    }

    /// Lets a burst borrow ticks up to this far ahead of the clock instead of waiting.
    ///
    /// The default is a second with a store. Without one it is zero, since a restart would forget
    /// what was borrowed and could repeat those IDs.
    ///
    /// A load that uses up the lead gains nothing from staying ahead. The generator then repays the lead,
    /// by running a quarter slower, and borrows again only as many ticks as it has left unfilled.
    pub fn max_lead(self, lead: Duration) -> Self {
        Self { max_lead: Some(lead), ..self }
    }

    /// Limits how long a call waits for a tick or the store, in real time. The default is a
    /// second, or two ticks if that is longer; and up to 10 s for a store that is slow, but has not failed.
    /// Time in which the process is frozen does not count. On a [manual clock](Clock::manual), a call
    /// waits for a tick only if this is set.
    pub fn max_wait(self, wait: Duration) -> Self {
        Self { max_wait: Some(wait), ..self }
    }

    /// Calls `listener` for each [`Event`], on the thread that notices it. It must return soon,
    /// since the lease is not renewed meanwhile. The `tracing` feature reports the same events.
    ///
    /// ```
    /// # let builder = nivis::Generator::builder(nivis::Layout::DEFAULT).node(7).without_store();
    /// let ids = builder.on_event(|event| eprintln!("{}: {:?}", event.name(), event.fields())).build()?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn on_event(self, listener: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Listener::new(listener), ..self }
    }

    /// Builds the generator. It blocks while it claims a lease; or, the first time that a process
    /// uses a node without a store, until the next tick.
    ///
    /// Without a store, a process may build any number of generators on one node, if they have the
    /// same clock and lead. Their IDs are unique, and closing one leaves the others open.
    ///
    /// | The store | It keeps trying for | The error's `retry_after()` |
    /// |---|---|---|
    /// | fails | 1.5 s | 1 s |
    /// | is silent, or says that it is busy | 100 s, and then to the end of the call; with a fixed `Store::timeout`, 20 s or ten times that | 1 s |
    /// | refuses the password, the certificate or a right | no time | none |
    ///
    /// In all it waits three minutes at most, and 30 s for a directory.
    ///
    /// # Errors
    /// If the options are wrong, or say nothing of a store; the clock is outside the layout; the node is in use or the pool
    /// full; or the store fails.
    pub fn build(self) -> Result<Generator, Error> {
        self.start(FirstClaim::Awaited)
    }

    /// As [`build`](Self::build), but it does not wait for the store, so a service can start while
    /// the store is down.
    ///
    /// The generator's thread tries to claim a node until it succeeds: at least once a second, or
    /// less often if the store is slow.
    /// Until then the generator is [not ready](crate::Status::is_ready), and calls fail with
    /// [`LeaseExpired`](crate::ErrorKind::LeaseExpired) after [`max_wait`](Self::max_wait).
    /// [`Status::store_error`](crate::Status::store_error) gives the cause, even one that will not
    /// end by itself, such as a wrong password.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let store = nivis::Store::dir(folder.path());
    /// let builder = nivis::Generator::builder(nivis::Layout::DEFAULT).store(store);
    /// let ids = builder.build_in_background()?;
    /// while !ids.status().is_ready() {
    ///     std::thread::sleep(std::time::Duration::from_millis(10));
    /// }
    /// ids.next_id()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`build`](Self::build), except for the errors that only the store can show.
    pub fn build_in_background(self) -> Result<Generator, Error> {
        self.start(FirstClaim::InBackground)
    }

    fn start(self, _first_claim: FirstClaim) -> Result<Generator, Error> {
        // A test's clock gives the same IDs in every run, so they are not meant to be unique.
        if self.has_a_store.is_none() && self.clock.dial.is_none() {
            return Err(Error::option(
                "the generator has no store, so another process could repeat its IDs. Add \
                 .store(Store::open(\"local\")?) for one machine, or with a server's URL for several; \
                 or .without_store() if you keep the nodes apart yourself",
            ));
        }
        let pool = self.nodes.pool(&self.layout, self.has_a_store == Some(true))?;
        let options = self.options(pool.width)?;
        if self.clock.dial.is_none() {
            clock::require()?;
        }
        #[cfg(feature = "store")]
        if let Some(store) = self.store.filter(|_| self.has_a_store == Some(true)) {
            let (may_grow, holder) = (self.nodes.count.is_none(), self.holder);
            let terms = Terms { options, pool, may_grow, holder, first_claim: _first_claim };
            return store.start(terms).map(Generator::of);
        }
        let shared = if self.clock.dial.is_some() {
            let start = Start::Fixed { node: pool.first, floor: Tick(0) };
            options
                .share(options.run(registry::lock()?.engine(&options, Some(start))?, false)?, None)
        } else {
            storeless(&options, pool)?
        };
        Ok(Generator::of(shared))
    }

    fn options(&self, node_count: u64) -> Result<Options, Error> {
        let layout = self.layout;
        if layout.seq.shift > layout.time.shift {
            let message =
                "IDs would not increase in a layout with seq above time; it can only decode";
            return Err(layout::invalid(message));
        }
        if let Some(count) = self.shards.filter(|count| !(1..=MOST_SHARDS).contains(count)) {
            return Err(Error::option(format!(
                "{count} shards were asked for; give 1 to {MOST_SHARDS}"
            )));
        }
        let default_lead =
            if self.has_a_store == Some(true) { DEFAULT_LEAD_WITH_STORE } else { Duration::ZERO };
        let max_lead = self.max_lead.unwrap_or(default_lead).into();
        let limit = self.max_wait.unwrap_or(DEFAULT_WAIT.max(2 * layout.tick()));
        Ok(Options {
            setup: Setup { layout, node_count, clock: self.clock.clone(), max_lead },
            start_ticker: self.start_ticker,
            shards: self.shards,
            patience: Patience {
                limit,
                limit_while_answered: self
                    .max_wait
                    .unwrap_or(DEFAULT_WAIT_WHILE_ANSWERED.max(limit)),
                waits_for_ticks: self.max_wait.is_some() || self.clock.dial.is_none(),
            },
            listener: self.listener.clone(),
        })
    }
}

fn storeless(options: &Options, pool: Pool) -> Result<Arc<SharedState>, Error> {
    let (layout, nodes) = (options.setup.layout, pool.block(pool.first));
    let (first_tick, mut waited) = (layout.checked_tick_at(wall())?, false);
    loop {
        let mut registry = registry::lock()?;
        match registry.find(options, &nodes, first_tick)? {
            Found::Open(running) => return Ok(options.share(running, None)),
            // Waiting out the skipped tick here spares the first ID an offset.
            Found::New(Start::Fixed { floor, .. }) if !waited => {
                drop(registry);
                thread::sleep((layout.start_of(floor) - wall()).min(layout.tick).duration());
                waited = true;
            }
            Found::New(start) => {
                let running = options.run(registry.engine(options, Some(start))?, false)?;
                registry.record(options, nodes, &running);
                return Ok(options.share(running, None));
            }
        }
    }
}
