//! A place for one generator in each process, for programs that fork.
//!
//! The orderings protect this: **who sees an entry sees the whole generator in it.**

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::time::Duration;
use std::{fmt, process, ptr};

use super::Generator;
use crate::error::Error;
use crate::sys::thread::{self, Background};

/// How often a thread looks whether another has finished building. A claim takes several of these.
const BUILD_CHECK: Duration = Duration::from_millis(1);
/// No process has this id.
const NOBODY: u32 = 0;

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
#[derive(Default)]
pub struct PerProcess {
    /// Null, or from `Box::into_raw`. A reader may be inside any entry, so only `drop` frees them.
    latest: AtomicPtr<Entry>,
    /// The process in which a thread is building. Unlike a mutex, a fork cannot leave it locked.
    builder: AtomicU32,
}

struct Entry {
    generator: Generator,
    is_closing: AtomicBool,
    earlier: AtomicPtr<Entry>,
}

/// The right to build.
struct Turn<'a>(&'a AtomicU32);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // Release: the next thread that has the turn sees the new entry.
        self.0.store(NOBODY, Ordering::Release);
    }
}

impl PerProcess {
    /// An empty one.
    pub const fn new() -> Self {
        Self { latest: AtomicPtr::new(ptr::null_mut()), builder: AtomicU32::new(NOBODY) }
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
        if let Some(generator) = self.get() {
            return Ok(generator);
        }
        let _turn = self.wait_for_turn();
        if let Some(generator) = self.get() {
            return Ok(generator);
        }
        // Relaxed: only the thread that has the turn writes it.
        let earlier = AtomicPtr::new(self.latest.load(Ordering::Relaxed));
        let entry = Entry { generator: build()?, is_closing: AtomicBool::new(false), earlier };
        let entry = Box::into_raw(Box::new(entry));
        self.latest.store(entry, Ordering::Release);
        // SAFETY: it comes from a `Box` that only `drop` frees.
        #[allow(unsafe_code)]
        Ok(unsafe { &(*entry).generator })
    }

    /// Empties it at once, and [closes](Generator::close) the generator on another thread. `done`
    /// gets the result there; or on this thread, if there was no generator.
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

    #[inline]
    fn open_entry(&self) -> Option<&Entry> {
        // SAFETY: the pointer is null or from a `Box` that only `drop` frees, and `Acquire` makes
        // its contents visible. A `OnceLock` could not be emptied, and a fork could leave it locked.
        #[allow(unsafe_code)]
        let entry = unsafe { self.latest.load(Ordering::Acquire).as_ref() }?;
        // A fork closes the child's copy of every generator.
        let is_over =
            entry.is_closing.load(Ordering::Relaxed) || entry.generator.shared.is_closed();
        (!is_over).then_some(entry)
    }

    fn wait_for_turn(&self) -> Turn<'_> {
        let this = process::id();
        // Any other id is that of a parent, whose thread is not here. Acquire: see `Turn`.
        while self.builder.swap(this, Ordering::Acquire) == this {
            thread::sleep(BUILD_CHECK);
        }
        Turn(&self.builder)
    }
}

impl Drop for PerProcess {
    fn drop(&mut self) {
        let mut next = *self.latest.get_mut();
        while !next.is_null() {
            // SAFETY: each entry comes from `Box::into_raw` and is in the list once, and no
            // reference to one outlives `self`.
            #[allow(unsafe_code)]
            let mut entry = unsafe { Box::from_raw(next) };
            next = *entry.earlier.get_mut();
        }
    }
}

impl fmt::Debug for PerProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PerProcess").field(&self.get()).finish()
    }
}
