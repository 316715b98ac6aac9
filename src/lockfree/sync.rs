//! The primitives of the lock-free code: std's, or loom's when `loom-tests` compiles it.

#[cfg(not(nivis_loom))]
pub(crate) use std::{
    sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU64, Ordering},
    thread_local,
};

#[cfg(nivis_loom)]
pub(crate) use {
    crate::loom_thread_local as thread_local,
    loom::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU64, Ordering},
};

/// Marks the calling branch as rare, so that the compiler makes the other one the straight line.
#[cold]
#[inline]
pub(crate) fn cold_path() {}
