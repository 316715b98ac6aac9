//! Giving back, when the process exits, the nodes of generators that were never dropped.

use std::sync::Arc;

use crate::error::Error;
use crate::generator::{SharedState, registry};
use crate::sys::clock::Stopwatch;
use crate::sys::exit;

pub(super) fn release_at_exit(shared: &Arc<SharedState>) -> Result<(), Error> {
    let mut registry = registry::lock()?;
    if registry.at_exit.is_none() {
        exit::watch(release_all).map_err(|cause| Error::system("an exit handler", cause))?;
    }
    let leased = registry.at_exit.get_or_insert_default();
    leased.retain(|shared| shared.strong_count() > 0);
    leased.push(Arc::downgrade(shared));
    Ok(())
}

/// All generators release their nodes at the same time, so a store that hangs delays the exit only once.
extern "C" fn release_all() {
    let leased =
        registry::lock().ok().and_then(|mut registry| registry.at_exit.replace(Vec::new()));
    let leased: Vec<_> = leased.into_iter().flatten().filter_map(|weak| weak.upgrade()).collect();
    let began = Stopwatch::start();
    for shared in &leased {
        shared.running.engine.close();
        shared.running.engine.wake_lease_thread();
    }
    for shared in &leased {
        // Nobody is left to hear of an error, and an unreleased lease runs out by itself.
        let _ = shared.close_after(began.elapsed());
    }
}
