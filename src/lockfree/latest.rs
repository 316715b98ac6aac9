//! A value that one thread at a time replaces, and that all threads read without a lock.
//!
//! The orderings protect this: **a thread that sees a value sees all of that value,** and **the thread that
//! has the turn sees the value that was set in the turn before.**
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;

use super::sync::{AtomicPtr, AtomicU64, Ordering};

/// No process has this id.
const NOBODY: u64 = 0;

/// The value in a `OnceLock` could not be replaced, and a fork could leave a `OnceLock` or a mutex locked
/// in the child.
pub(crate) struct Latest<T> {
    /// Null, or from `Box::into_raw`. A reader may be inside any entry, so only `drop` frees them.
    entry: AtomicPtr<Entry<T>>,
    /// The process in which a thread has the turn.
    writer: AtomicU64,
    /// Any thread may read and drop a `T`.
    values: PhantomData<std::sync::Arc<T>>,
}

struct Entry<T> {
    value: T,
    earlier: *mut Entry<T>,
}

/// The right to set the value.
pub(crate) struct Turn<'a, T>(&'a Latest<T>);

impl<T> Latest<T> {
    #[cfg(not(nivis_loom))]
    pub(crate) const fn empty() -> Self {
        let (entry, writer) = (AtomicPtr::new(ptr::null_mut()), AtomicU64::new(NOBODY));
        Self { entry, writer, values: PhantomData }
    }

    /// loom's atomics cannot be made in a `const fn`.
    #[cfg(nivis_loom)]
    pub(crate) fn empty() -> Self {
        let (entry, writer) = (AtomicPtr::new(ptr::null_mut()), AtomicU64::new(NOBODY));
        Self { entry, writer, values: PhantomData }
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null or from a `Box` that only `drop` frees, and `Acquire` makes
        // its contents visible.
        unsafe { self.entry.load(Ordering::Acquire).as_ref() }.map(|entry| &entry.value)
    }

    /// `None` while another thread of `process` has the turn. A thread of the parent process does not count,
    /// since a forked child does not have that thread.
    pub(crate) fn try_turn(&self, process: u32) -> Option<Turn<'_, T>> {
        let before = self.writer.swap(process.into(), Ordering::Acquire);
        (before != u64::from(process)).then(|| Turn(self))
    }
}

impl<'a, T> Turn<'a, T> {
    pub(crate) fn set(self, value: T) -> &'a T {
        // Relaxed: only the thread that has the turn writes the pointer.
        let earlier = self.0.entry.load(Ordering::Relaxed);
        let entry = Box::into_raw(Box::new(Entry { value, earlier }));
        self.0.entry.store(entry, Ordering::Release);
        // SAFETY: the entry comes from a `Box` that only the drop of the `Latest` frees.
        unsafe { &(*entry).value }
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        self.0.writer.swap(NOBODY, Ordering::Release);
    }
}

impl<T> Drop for Latest<T> {
    fn drop(&mut self) {
        // Relaxed: no other thread can reach a value that is being dropped.
        let mut next = self.entry.load(Ordering::Relaxed);
        while !next.is_null() {
            // SAFETY: each entry comes from `Box::into_raw` and is in the list once, and no
            // reference to one outlives `self`.
            next = unsafe { Box::from_raw(next) }.earlier;
        }
    }
}
