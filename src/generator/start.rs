//! From a builder to a generator: checking the settings, filling in their defaults, and starting.

use std::sync::Arc;
use std::time::Duration;

use super::Generator;
use super::builder::{Builder, FirstClaim, MOST_SHARDS, NodeSource};
use super::registry::{self, Found};
use super::shared::{KeptLease, Running, SharedState};
use super::wait::Patience;
use crate::engine::{Engine, Setup, Start};
use crate::error::Error;
use crate::layout::{self, Pool};
use crate::lockfree::Shards;
use crate::sys::clock::{self, wall};
use crate::sys::thread;
use crate::time::Tick;

/// A store remembers borrowed ticks across a restart, so a burst may take four million IDs.
const DEFAULT_LEAD_WITH_STORE: Duration = Duration::from_secs(1);
const DEFAULT_WAIT: Duration = Duration::from_secs(1);
/// A new connection and a new node take up to 30 round trips. This is enough at 300 ms each.
const DEFAULT_WAIT_WHILE_ANSWERED: Duration = Duration::from_secs(10);

impl Builder {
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

    fn start(self, _claim: FirstClaim) -> Result<Generator, Error> {
        let pool = self.check()?;
        let shared = match &self.node_source {
            #[cfg(feature = "store")]
            NodeSource::Store(store) => store.clone()?.start(&self, pool, _claim)?,
            _ if self.clock.dial.is_some() => {
                let start = Start::Fixed { node: pool.first, floor: Tick(0) };
                let engine = registry::lock()?.engine(&self.setup(pool), Some(start))?;
                self.share(self.run(engine)?, None)
            }
            _ => self.share(self.run_without_a_store(pool)?, None),
        };
        Ok(Generator::of(shared))
    }

    fn has_a_store(&self) -> bool {
        !matches!(self.node_source, NodeSource::NotChosen | NodeSource::User)
    }

    /// Refuses wrong settings, and returns the nodes that the generator may use.
    fn check(&self) -> Result<Pool, Error> {
        // A test's clock gives the same IDs in every run, so those IDs are not meant to be unique.
        if matches!(self.node_source, NodeSource::NotChosen) && self.clock.dial.is_none() {
            return Err(Error::option(
                "the generator has no store, so another process could repeat its IDs. Add \
                 .store(\"local\") for one machine, or with a server's URL for several; \
                 or .without_store() if you keep the nodes apart yourself",
            ));
        }
        let pool = self.nodes.pool(&self.layout, self.has_a_store())?;
        if self.layout.seq.shift > self.layout.time.shift {
            let message =
                "IDs would not increase in a layout with seq above time; it can only decode";
            return Err(layout::invalid(message));
        }
        if let Some(count) = self.shards.filter(|count| !(1..=MOST_SHARDS).contains(count)) {
            let message = format!("{count} shards were asked for; give 1 to {MOST_SHARDS}");
            return Err(Error::option(message));
        }
        if self.clock.dial.is_none() {
            clock::require()?;
        }
        Ok(pool)
    }

    /// The engine's part of the settings.
    pub(crate) fn setup(&self, pool: Pool) -> Setup {
        let default_lead =
            if self.has_a_store() { DEFAULT_LEAD_WITH_STORE } else { Duration::ZERO };
        let max_lead = self.max_lead.unwrap_or(default_lead).into();
        Setup { layout: self.layout, node_count: pool.width, clock: self.clock.clone(), max_lead }
    }

    /// Starts the ticker, if the engine's clock needs one.
    pub(crate) fn run(&self, engine: Arc<Engine>) -> Result<Arc<Running>, Error> {
        let needs_ticker = self.clock.mode.needs_ticker(self.has_a_store());
        Running::start(engine, self.start_ticker.filter(|_| needs_ticker))
    }

    /// Returns the engine that this process already has on these nodes, or else a new engine.
    fn run_without_a_store(&self, pool: Pool) -> Result<Arc<Running>, Error> {
        let (layout, setup, nodes) = (self.layout, self.setup(pool), pool.block(pool.first));
        let (first_tick, mut waited) = (layout.checked_tick_at(wall())?, false);
        loop {
            let mut registry = registry::lock()?;
            match registry.find(&setup, &nodes, first_tick)? {
                Found::Open(running) => return Ok(running),
                // Waiting out the skipped tick here spares the first ID an offset.
                Found::New(Start::Fixed { floor, .. }) if !waited => {
                    drop(registry);
                    thread::sleep((layout.start_of(floor) - wall()).min(layout.tick).duration());
                    waited = true;
                }
                Found::New(start) => {
                    let running = self.run(registry.engine(&setup, Some(start))?)?;
                    registry.record(setup, nodes, &running);
                    return Ok(running);
                }
            }
        }
    }

    /// Makes the state of a generator that uses `running`.
    pub(crate) fn share(
        &self,
        running: Arc<Running>,
        lease: Option<Box<dyn KeptLease>>,
    ) -> Arc<SharedState> {
        let limit = self.max_wait.unwrap_or(DEFAULT_WAIT.max(2 * self.layout.tick()));
        let patience = Patience {
            limit,
            limit_while_answered: self.max_wait.unwrap_or(DEFAULT_WAIT_WHILE_ANSWERED.max(limit)),
            waits_for_ticks: self.max_wait.is_some() || self.clock.dial.is_none(),
        };
        Arc::new(SharedState {
            is_closed: false.into(),
            running,
            shards: self.shards.map(Shards::new),
            patience,
            listener: self.listener.clone(),
            lease,
            #[cfg(feature = "tokio")]
            waiting_tasks: Arc::default(),
        })
    }
}
