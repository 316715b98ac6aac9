//! What a generator's clones own together. Background threads hold only the engine, so the
//! drop of this is the last clone's.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::Engine;
use crate::error::Error;
use crate::lease::Keeper;
use crate::lockfree::Shards;
use crate::sys::thread::Background;

#[derive(Debug)]
pub(super) struct SharedState {
    pub(super) engine: Arc<Engine>,
    pub(super) shards: Option<Shards>,
    pub(super) max_wait: Duration,
    pub(super) keeper: Option<Keeper>,
    pub(super) ticker: Option<Background>,
    #[cfg(feature = "tokio")]
    pub(super) waiting_tasks: Arc<super::waiting_tasks::WaitingTasks>,
}

impl SharedState {
    /// The keeper, unless its thread was left behind in the parent process.
    pub(super) fn keeper(&self) -> Option<&Keeper> {
        self.keeper.as_ref().filter(|_| !self.engine.is_forked())
    }

    pub(super) fn close(&self) -> Result<(), Error> {
        self.engine.close();
        self.ticker.iter().for_each(Background::join);
        self.keeper().map_or(Ok(()), |keeper| keeper.close(&self.engine, Duration::ZERO))
    }
}

impl Drop for SharedState {
    fn drop(&mut self) {
        // A lease that could not be released runs out by itself; `close` is for those who ask.
        let _ = self.close();
    }
}
