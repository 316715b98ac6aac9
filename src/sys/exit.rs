//! Learning that the process exits.

use std::io;

/// Has `handler` run when `main` returns, and on Unix also in `process::exit`.
#[cfg(any(unix, windows))]
#[allow(unsafe_code)]
pub(crate) fn watch(handler: extern "C" fn()) -> io::Result<()> {
    // SAFETY: this is the C library's own signature, and the C library runs the handler before it
    // unloads the code that has it. std offers no other way to learn of an exit.
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    if atexit(handler) == 0 { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
}

/// Other platforms have no stores.
#[cfg(not(any(unix, windows)))]
pub(crate) fn watch(_: extern "C" fn()) -> io::Result<()> {
    Ok(())
}
