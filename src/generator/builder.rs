//! A generator's settings, as the user gives them. `start.rs` checks them, and builds the generator.

use std::ops::RangeBounds;
use std::time::Duration;
#[cfg(feature = "store")]
use std::{fmt::Debug, panic::RefUnwindSafe, sync::Arc};

use super::nodes::Nodes;
#[cfg(feature = "store")]
use super::shared::SharedState;
use super::shared::StartTicker;
use crate::clock::Clock;
use crate::engine::start_ticker;
use crate::events::{Event, Listener};
use crate::layout::Layout;
use crate::sys::thread;
#[cfg(feature = "store")]
use crate::{error::Error, layout::Pool};

/// Beyond any machine's cores; 512 KiB.
pub(super) const MOST_SHARDS: usize = 4096;

/// Configures a [`Generator`](crate::Generator). It needs a [store](Builder::store), or to be told to do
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
    pub(crate) nodes: Nodes,
    pub(crate) node_source: NodeSource,
    #[cfg(feature = "store")]
    pub(crate) holder: Option<String>,
    pub(crate) listener: Listener,
    pub(crate) clock: Clock,
    /// The default clock needs no ticker.
    pub(super) start_ticker: Option<StartTicker>,
    pub(super) shards: Option<usize>,
    pub(super) max_lead: Option<Duration>,
    pub(super) max_wait: Option<Duration>,
}

/// Where a generator gets its node.
#[derive(Clone, Debug)]
pub(crate) enum NodeSource {
    NotChosen,
    /// The user gives the node, and there is no store.
    User,
    /// A store, or why the name that the user gave is not that of a store.
    #[cfg(feature = "store")]
    Store(Result<Arc<dyn Leasing>, Error>),
}

/// A store, as a builder sees it. `src/lease` implements this trait.
#[cfg(feature = "store")]
pub(crate) trait Leasing: Debug + Send + Sync + RefUnwindSafe {
    /// Starts a generator that leases nodes of `pool`. The builder's settings have been checked.
    fn start(
        &self,
        builder: &Builder,
        pool: Pool,
        claim: FirstClaim,
    ) -> Result<Arc<SharedState>, Error>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FirstClaim {
    /// The build waits for the first claim, and fails if the claim fails.
    Awaited,
    /// The build returns at once, and the lease thread tries until a claim succeeds.
    InBackground,
}

impl Builder {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            nodes: Nodes::default(),
            node_source: NodeSource::NotChosen,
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
    /// [worker](Self::worker). [`Generator::without_store`](crate::Generator::without_store) says what you must then make sure of.
    ///
    /// ```
    /// use nivis::{Generator, Layout};
    ///
    /// let ids = Generator::builder(Layout::TWITTER).node(7).without_store().build()?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn without_store(self) -> Self {
        Self { node_source: NodeSource::User, ..self }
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
}
