//! All that differs from one platform to the next. To port nivis, change this folder.

pub(crate) mod clock; // The wall clock, steady time, and the cycle counter.
#[cfg(feature = "store")]
pub(crate) mod container; // Whether the process is in a container, and that container's address.
#[cfg(feature = "store")]
pub(crate) mod exit; // Learning that the process exits.
#[cfg(feature = "store")]
pub(crate) mod file; // A file's identity, and what a directory store needs of locks and renames.
pub(crate) mod fork; // Learning of a fork.
#[cfg(feature = "store")]
pub(crate) mod helper_threads; // Threads that call a store.
#[cfg(feature = "store")]
pub(crate) mod host; // The host's name, and randomness.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod javascript; // The clocks and sleep of a JavaScript host.
mod signals; // Keeping signals away from our threads.
pub(crate) mod thread; // Threads, and sleep.
#[cfg(feature = "store")]
pub(crate) mod unshared_file; // Files that a forked child must not keep open.
