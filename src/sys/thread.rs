//! Threads, and sleep.

use std::mem;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
#[cfg(not(target_family = "wasm"))]
pub(crate) use std::thread::sleep;
use std::thread::{self, JoinHandle};
pub(crate) use std::thread::{Thread, park, park_timeout};

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use super::javascript::sleep;
use crate::error::{Error, ErrorKind};

/// Node's WASI counts whole milliseconds, and may wake almost one too early.
#[cfg(all(target_family = "wasm", not(target_os = "unknown")))]
pub(crate) fn sleep(time: std::time::Duration) {
    let started = super::clock::Stopwatch::start();
    thread::sleep(time);
    // Not until the time is over, since the clock may be frozen.
    for _ in (0..2).take_while(|_| started.elapsed() < time) {
        thread::sleep(std::time::Duration::from_millis(1));
    }
}

pub(crate) const HAS_THREADS: bool = cfg!(not(target_family = "wasm"));

/// Fails where there are no threads.
pub(crate) fn require() -> Result<(), Error> {
    if HAS_THREADS { Ok(()) } else { Err(no_threads()) }
}

pub(super) fn no_threads() -> Error {
    let message = "stores and the cached clock need threads, which nivis does not have on \
                   WebAssembly; use Generator::without_store, and the default clock";
    Error::new(ErrorKind::System, message.to_owned())
}

/// The process's id, which is never 0. WebAssembly has only one process, and std would panic there.
pub(crate) fn process_id() -> u32 {
    if HAS_THREADS { std::process::id() } else { 1 }
}

/// How many threads can run at once.
pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// A thread that works for a generator, and that `close` waits for. A program may unload the
/// library right after `close`, so none of its code may still be running.
#[derive(Debug)]
pub(crate) struct Background {
    handle: Thread,
    joiner: Mutex<Option<JoinHandle<()>>>,
    /// The process that has the thread. A forked child has only this handle on it.
    process: u32,
}

impl Background {
    pub(crate) fn start(name: &str, work: impl FnOnce() + Send + 'static) -> Result<Self, Error> {
        require()?;
        let spawned =
            super::signals::blocked(|| thread::Builder::new().name(name.to_owned()).spawn(work));
        let joiner =
            spawned.map_err(|cause| Error::system(&format!("the thread {name}"), cause))?;
        let (handle, process) = (joiner.thread().clone(), std::process::id());
        Ok(Self { handle, joiner: Mutex::new(Some(joiner)), process })
    }

    pub(crate) fn handle(&self) -> &Thread {
        &self.handle
    }

    /// Wakes the thread, which has been told to end, and waits until it has.
    pub(crate) fn join(&self) {
        if self.process != std::process::id() {
            return;
        }
        self.handle.unpark();
        // The lock is held meanwhile, so that a second caller waits too.
        let mut joiner = self.joiner.lock().unwrap_or_else(PoisonError::into_inner);
        // A panic of the thread has already been printed.
        let _ = joiner.take().map(JoinHandle::join);
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // Dropping it would detach a thread that this process does not have.
            mem::forget(self.joiner.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}
