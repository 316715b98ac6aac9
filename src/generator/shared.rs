//! What a generator's clones own together. Background threads hold only the engine, so the
//! drop of this is the last clone's.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::Engine;
use crate::error::Error;
use crate::lease::LeaseThread;
use crate::lockfree::Shards;
use crate::sys::thread::Background;

#[derive(Debug)]
pub(super) struct SharedState {
    pub(super) engine: Arc<Engine>,
    pub(super) shards: Option<Shards>,
    pub(super) max_wait: Duration,
    pub(super) lease_thread: Option<LeaseThread>,
    pub(super) ticker: Option<Background>,
    #[cfg(feature = "tokio")]
    pub(super) waiting_tasks: Arc<super::waiting_tasks::WaitingTasks>,
}

impl SharedState {
    /// The lease thread, unless its thread was left behind in the parent process.
    pub(super) fn lease_thread(&self) -> Option<&LeaseThread> {
        self.lease_thread.as_ref().filter(|_| !self.engine.is_forked())
    }

    pub(super) fn close(&self) -> Result<(), Error> {
        self.engine.close();
        self.ticker.iter().for_each(Background::join);
        self.lease_thread()
            .map_or(Ok(()), |lease_thread| lease_thread.close(&self.engine, Duration::ZERO))
    }
}

impl Drop for SharedState {
    fn drop(&mut self) {
        // A lease that could not be released runs out by itself; `close` is for those who ask.
        let _ = self.close();
    }
}
