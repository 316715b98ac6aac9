//! A place for one generator in each process, for programs that fork.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::Generator;
use crate::error::Error;
use crate::lockfree::Latest;
use crate::sys::thread::{self, Background};

/// How often a thread looks whether another has finished building. A claim takes several of these.
const BUILD_CHECK: Duration = Duration::from_millis(1);

/// Holds this process's generator. It is empty at first, after a close, and in a forked child,
/// which thus leases a node of its own. A fork may happen at any moment.
///
/// ```
/// static IDS: nivis::PerProcess = nivis::PerProcess::new();
///
/// # let folder = tempfile::tempdir()?;
/// # let store = folder.path().to_str().unwrap();
/// let id = IDS.get_or_build(|| nivis::Generator::open(store))?.next_id()?;
/// # IDS.get().unwrap().close()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// For children that end without a release, see [`Store::first_term`](crate::Store::first_term).
/// Each generator that it has held keeps about a kilobyte until the `PerProcess` is dropped.
pub struct PerProcess(Latest<Entry>);

struct Entry {
    generator: Generator,
    is_closing: AtomicBool,
}

impl PerProcess {
    /// A `PerProcess` that holds no generator yet.
    pub const fn new() -> Self {
        Self(Latest::empty())
    }

    /// This process's generator, if it has an open one. It takes no lock.
    #[inline]
    pub fn get(&self) -> Option<&Generator> {
        self.open_entry().map(|entry| &entry.generator)
    }

    /// This process's generator, which `build` makes if there is none. Of several threads, one
    /// builds and the others wait, so `build` must not call this method.
    ///
    /// # Errors
    /// Those of `build`. The next call tries again.
    pub fn get_or_build<E>(
        &self,
        build: impl FnOnce() -> Result<Generator, E>,
    ) -> Result<&Generator, E> {
        loop {
            if let Some(generator) = self.get() {
                return Ok(generator);
            }
            match self.0.try_turn(thread::process_id()) {
                Some(turn) if self.get().is_none() => {
                    let entry = Entry { generator: build()?, is_closing: AtomicBool::new(false) };
                    return Ok(&turn.set(entry).generator);
                }
                Some(_) => {}
                None => thread::sleep(BUILD_CHECK),
            }
        }
    }

    /// Empties this `PerProcess` at once, and [closes](Generator::close) the generator on another thread.
    /// `done` gets the result on that thread; or on the calling thread, if there was no generator.
    ///
    /// # Errors
    /// If no thread can be started. The generator then stays open.
    pub fn close_in_background(
        &self,
        done: impl FnOnce(Result<(), Error>) + Send + 'static,
    ) -> Result<(), Error> {
        match self.open_entry() {
            Some(entry) => {
                let generator = entry.generator.clone();
                Background::start("nivis-close", move || done(generator.close()))?;
                // Relaxed, here and in `open_entry`: the flag guards no data.
                entry.is_closing.store(true, Ordering::Relaxed);
            }
            None => done(Ok(())),
        }
        Ok(())
    }

    /// The generator that was built last, even if it is closed or inherited.
    #[inline]
    pub(super) fn latest(&self) -> Option<&Generator> {
        self.0.get().map(|entry| &entry.generator)
    }

    #[inline]
    fn open_entry(&self) -> Option<&Entry> {
        let entry = self.0.get()?;
        // A fork closes the child's copy of every generator.
        let ids = &entry.generator;
        let is_closed = ids.check_open().is_err() || ids.engine.is_closed();
        let is_over = is_closed || entry.is_closing.load(Ordering::Relaxed);
        (!is_over).then_some(entry)
    }
}

impl Default for PerProcess {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for PerProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PerProcess").field(&self.get()).finish()
    }
}
