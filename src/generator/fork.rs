//! Learning of `fork`, at no cost to the hot path.

/// Has `before` run in a forking thread before the fork, then `in_parent` and `in_child` on
/// the two sides of it.
#[cfg(unix)]
#[allow(unsafe_code)]
pub(crate) fn watch(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) -> std::io::Result<()> {
    // SAFETY: the three are safe functions that take nothing and live as long as this code
    // does. std offers no other way to learn of a fork.
    match unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) } {
        0 => Ok(()),
        code => Err(std::io::Error::from_raw_os_error(code)),
    }
}

/// Other platforms have no fork.
#[cfg(not(unix))]
pub(crate) fn watch(
    _: extern "C" fn(),
    _: extern "C" fn(),
    _: extern "C" fn(),
) -> std::io::Result<()> {
    Ok(())
}
