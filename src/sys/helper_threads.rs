//! Threads that call a store beside the lease thread.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::error::Error;

/// Runs `work` on `count` threads that start together, and passes on a panic.
pub(crate) fn at_once<T: Send>(
    count: usize,
    work: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>, Error> {
    // The threads wait at this lock until all have been started.
    let start = std::sync::RwLock::new(());
    thread::scope(|scope| {
        let (hold, start, work) = (start.write(), &start, &work);
        let spawn = |index| {
            thread::Builder::new().spawn_scoped(scope, move || (drop(start.read()), work(index)).1)
        };
        let threads: Result<Vec<_>, _> = (0..count).map(spawn).collect();
        drop(hold);
        let threads = threads.map_err(|cause| Error::system("a thread", cause))?.into_iter();
        Ok(threads
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect())
    })
}

/// A value that one thread waits for. A channel would park the thread, and on macOS a thread that
/// has forked cannot park in the child: its semaphore stays with the parent.
pub(crate) struct Answer<T>(Mutex<Option<T>>, Condvar);

impl<T> Answer<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(None), Condvar::new())
    }

    pub(crate) fn give(&self, value: T) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
        self.1.notify_one();
    }

    pub(crate) fn wait(&self, limit: std::time::Duration) -> Option<T> {
        let value = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.1.wait_timeout_while(value, limit, |value| value.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.take()
    }
}
