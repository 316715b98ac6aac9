//! The generator, and the ways to call it.

mod builder;
mod global;
mod local;
mod nodes;
mod per_process;
pub(crate) mod registry;
mod shared;
mod start;
mod status;
mod status_fields;
mod wait;
#[cfg(feature = "tokio")]
mod waiting_tasks;

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

pub use builder::Builder;
#[cfg(feature = "store")]
pub(crate) use builder::NodeSource;
pub use global::{Installed, install, next_id};
pub use local::Local;
pub use per_process::PerProcess;
pub(crate) use shared::SharedState;
pub use status::{State, Status};
pub use status_fields::{StatusField, StatusValue};
use wait::WaitLimit;
#[cfg(feature = "store")]
pub(crate) use {builder::FirstClaim, builder::Leasing, shared::KeptLease};

use crate::engine::{Caller, Engine};
use crate::error::Error;
use crate::id::Id;
use crate::layout::Layout;
use crate::lockfree::{Batch, IdSource, Run, Shards};
use crate::time::Tick;

/// Makes unique, increasing IDs, without a lock. Clones share one state, on any thread.
///
/// ```
/// let ids = nivis::Generator::without_store(7)?;
/// let first = ids.next_id()?;
///
/// let shared = ids.clone();
/// let second = std::thread::spawn(move || shared.next_id()).join().unwrap()?;
/// assert!(first < second);
/// # Ok::<(), nivis::Error>(())
/// ```
///
/// Dropping the last clone [closes](Generator::close) it. So does a clean exit of the process, for
/// one that has a store and is never dropped, as in a `static`.
#[derive(Clone)]
#[repr(C)] // What every call reads comes first, so that it is seldom spread over two cache lines.
pub struct Generator {
    /// Generators without a store share an engine if they have one node, so each needs a closed flag of its own.
    may_share_its_engine: bool,
    // The shared state has the engine and the shards too. Here, a call reaches them with one load less.
    engine: Arc<Engine>,
    shards: Option<Shards>,
    shared: Arc<SharedState>,
}

impl Generator {
    /// A generator of the [default layout](Layout::DEFAULT) on a fixed node, for WebAssembly and for
    /// programs that assign nodes themselves. One node holds only 4,096 IDs a millisecond, so for a
    /// benchmark, use [`Generator::open`], which takes more nodes under load.
    ///
    /// Its IDs are unique within this process. Beyond that, it is up to you: no other
    /// process may use the node, and the clock must have passed the previous run's last ID.
    ///
    /// ```
    /// let ids = nivis::Generator::without_store(7)?;
    /// assert_eq!(ids.status().node(), 7);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Builder::build`].
    pub fn without_store(node: u64) -> Result<Self, Error> {
        Self::builder(Layout::DEFAULT).node(node).without_store().build()
    }

    /// Starts to configure a generator; see [`Builder`] for an example.
    pub fn builder(layout: Layout) -> Builder {
        Builder::new(layout)
    }

    fn of(shared: Arc<SharedState>) -> Self {
        let (engine, shards) = (shared.running.engine.clone(), shared.shards.clone());
        Self { engine, shards, may_share_its_engine: shared.lease.is_none(), shared }
    }

    /// Only a generator that may share its engine reads the closed flag. At low rates, reading that flag
    /// costs a cache miss.
    #[inline(always)]
    fn check_open(&self) -> Result<(), Error> {
        if self.may_share_its_engine { self.shared.check_open() } else { Ok(()) }
    }

    /// The next ID. If this tick is full, it sleeps until the next one.
    ///
    /// Without a lease, it waits for the store. Once a call has waited in vain, all calls fail at once
    /// until the store is back, so that an outage does not block a service's threads.
    ///
    /// # Errors
    /// If no ID comes within [`max_wait`](Builder::max_wait); if the generator is closed or was
    /// inherited through `fork`; or if the layout has ended.
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id, Error> {
        self.next_from(self.shards.as_ref()).map(Id::from_bits)
    }

    /// The next ID, without waiting. It takes no lock, allocates nothing and does no I/O.
    ///
    /// # Errors
    /// As [`next_id`](Self::next_id), but at once: [`Error::retry_after`] says when to try
    /// again, and has an example.
    #[inline(always)]
    pub fn try_next_id(&self) -> Result<Id, Error> {
        self.try_next_from(self.shards.as_ref()).map(Id::from_bits)
    }

    /// Fills `ids` with increasing IDs, at one atomic write per tick.
    ///
    /// ```
    /// let mut batch = [nivis::Id::MIN; 1024];
    /// nivis::Generator::without_store(7)?.fill(&mut batch)?;
    /// assert!(batch.is_sorted());
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`next_id`](Self::next_id), where `max_wait` applies to each wait. After an error,
    /// use nothing that is in `ids`.
    pub fn fill(&self, mut ids: &mut [Id]) -> Result<(), Error> {
        while !ids.is_empty() {
            let count = self.write_run(ids, self.next_from(Batch(ids.len() as u64))?);
            ids = &mut ids[count..];
        }
        Ok(())
    }

    /// As [`fill`](Self::fill), but without waiting. It fills the start of `ids`, and says how far.
    ///
    /// ```
    /// let mut batch = [nivis::Id::MIN; 100_000];
    /// let count = nivis::Generator::without_store(8)?.try_fill(&mut batch)?;
    /// assert!(count > 0 && batch[..count].is_sorted());
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_next_id`](Self::try_next_id), if it can make no ID at all.
    pub fn try_fill(&self, ids: &mut [Id]) -> Result<usize, Error> {
        let mut count = 0;
        while let rest @ [_, ..] = &mut ids[count..] {
            match self.try_next_from(Batch(rest.len() as u64)) {
                Ok(run) => count += self.write_run(rest, run),
                Err(error) if count == 0 => return Err(error),
                Err(_) => break,
            }
        }
        Ok(count)
    }

    /// Writes the run to the start of `ids`, and returns the run's length.
    fn write_run(&self, ids: &mut [Id], run: Run) -> usize {
        self.shards.iter().for_each(Shards::drop_own_run);
        let (masks, mut next) = (*self.engine.masks(), run.first);
        let len = masks.len_of(run) as usize;
        for id in &mut ids[..len] {
            *id = Id::from_bits(next);
            next += masks.stride;
        }
        len
    }

    /// A handle for one thread or task, which makes IDs without an atomic write; see [`Local`].
    pub fn local(&self) -> Local {
        Local::new(self.clone())
    }

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> Layout {
        self.engine.layout()
    }

    /// The node, the lease and the clock at this moment; see [`Status`]. It calls no store.
    pub fn status(&self) -> Status {
        Status::of(&self.shared)
    }

    /// Stops this generator, its clones and its handles, and gives the lease back so that the node is free at once.
    /// It blocks for five seconds at most (more with a longer [time limit](crate::Store::timeout)), and may be called again. Unless the store hangs for that
    /// long, the generator's threads have ended when it returns.
    ///
    /// ```
    /// let ids = nivis::Generator::without_store(7)?;
    /// ids.close()?;
    /// assert_eq!(ids.next_id().unwrap_err().kind(), nivis::ErrorKind::Closed);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store could not be told. The generator is still closed, and the node is free
    /// when its lease runs out.
    pub fn close(&self) -> Result<(), Error> {
        self.shared.close_after(Duration::ZERO)
    }

    pub(crate) fn wait_limit(&self) -> WaitLimit<'_> {
        WaitLimit::new(self.shared.patience, &self.engine, &self.engine.events().full_tick_waits)
    }

    #[inline(always)]
    fn try_next_from<S: IdSource>(&self, source: S) -> Result<S::Ids, Error> {
        self.check_open()?;
        self.engine.try_next(source)
    }

    #[inline(always)]
    fn next_from<S: IdSource>(&self, mut source: S) -> Result<S::Ids, Error> {
        self.check_open()?;
        self.engine.next_at_once(&mut source).or_else(|tick| self.next_or_wait(source, tick))
    }

    #[inline(never)]
    fn next_or_wait<S: IdSource>(
        &self,
        mut source: S,
        tick: Option<Tick>,
    ) -> Result<S::Ids, Error> {
        match self.engine.next_after_a_refill(&mut source, tick) {
            Some(ids) => Ok(ids),
            None => {
                let mut caller = Caller::New;
                self.wait_limit().retry(move || {
                    self.shared.check_open()?;
                    self.engine
                        .next_by_clocks(&mut source, mem::replace(&mut caller, Caller::HasWaited))
                })
            }
        }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("layout", &self.engine.layout())
            .field("node", &self.engine.node())
            .finish_non_exhaustive()
    }
}
