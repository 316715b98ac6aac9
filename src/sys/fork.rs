//! Learning of `fork`, at no cost to the hot path.

use std::io;
use std::sync::atomic::AtomicBool;

/// Has `before` run in a forking thread before the fork, then `in_parent` and `in_child` on
/// the two sides of it, unless `watching` says that they already do.
///
/// Not a `Once`, which a fork could leave half run. Racing threads may each add the handlers,
/// which must allow for that.
#[cfg(unix)]
#[allow(unsafe_code)]
pub(crate) fn watch(
    watching: &AtomicBool,
    [before, in_parent, in_child]: [extern "C" fn(); 3],
) -> io::Result<()> {
    use std::sync::atomic::Ordering;
    // Relaxed, twice: the flag guards no data.
    if watching.load(Ordering::Relaxed) {
        return Ok(());
    }
    // SAFETY: the three are safe functions that take nothing and live as long as this code
    // does. std offers no other way to learn of a fork.
    match unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) } {
        0 => watching.store(true, Ordering::Relaxed),
        code => return Err(io::Error::from_raw_os_error(code)),
    }
    Ok(())
}

/// Other platforms have no fork.
#[cfg(not(unix))]
pub(crate) fn watch(_: &AtomicBool, _: [extern "C" fn(); 3]) -> io::Result<()> {
    Ok(())
}
