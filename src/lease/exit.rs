//! Giving back, when the process exits, the nodes of generators that were never dropped.

use std::sync::Arc;

use crate::error::Error;
use crate::generator::{SharedState, registry};
use crate::sys::clock::Stopwatch;
use crate::sys::exit;

pub(super) fn release_at_exit(shared: &Arc<SharedState>) -> Result<(), Error> {
    let mut registry = registry::lock()?;
    if !registry.watches_exit {
        exit::watch(release_all).map_err(|cause| Error::system("an exit handler", cause))?;
        registry.watches_exit = true;
    }
    registry.leased.retain(|shared| shared.strong_count() > 0);
    registry.leased.push(Arc::downgrade(shared));
    Ok(())
}

/// All release at once, so a store that hangs delays the exit only once.
extern "C" fn release_all() {
    let leased = registry::lock().map(|mut registry| std::mem::take(&mut registry.leased));
    let leased: Vec<_> = leased.into_iter().flatten().filter_map(|weak| weak.upgrade()).collect();
    let began = Stopwatch::start();
    for shared in &leased {
        shared.running.engine.close();
        shared.running.engine.wake_lease_thread();
    }
    for shared in &leased {
        // There is nobody left to tell, and the lease runs out by itself.
        let _ = shared.close_after(began.elapsed());
    }
}
