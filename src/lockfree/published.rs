//! A pointer that one thread sets and all read, without a lock or a count.
//!
//! The orderings protect this: **who sees the pointer sees the whole value behind it.**

use std::ptr;

use super::sync::{AtomicPtr, Ordering};

/// Null, or a value that is never freed, since a reader may be inside it at any time.
pub(crate) struct Published<T>(AtomicPtr<T>);

impl<T: Send + Sync + 'static> Published<T> {
    #[cfg(not(nivis_loom))]
    pub(crate) const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// loom's atomics cannot be made in a `const fn`.
    #[cfg(nivis_loom)]
    pub(crate) fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub(crate) fn set(&self, value: T) {
        self.0.store(Box::into_raw(Box::new(value)), Ordering::Release);
    }

    #[inline]
    #[allow(unsafe_code)]
    pub(crate) fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or from a `Box` that is never freed or written again, and
        // `Acquire` makes its contents visible. A `OnceLock` could not be replaced after a fork.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }
}
