//! What belongs to one process. A forked child starts with a new [`Process`], so it never meets a
//! lock that a thread of its parent held.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{io, ptr, thread};

use nivis::{Builder, Error};

use crate::handle::Handle;

/// A process that has said that it ends is gone before this, even if its store hangs.
const TIME_TO_END: Duration = Duration::from_secs(10);

/// Null, or a leaked `Process`. Release and Acquire publish its first state.
static CURRENT: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());

/// The level in `logging`, the message and the fields.
pub type Event = (u8, &'static str, Vec<(&'static str, String)>);

#[derive(Default)]
pub struct Process {
    pub events: Mutex<VecDeque<Event>>,
    generators: Mutex<Generators>,
}

#[derive(Default)]
struct Generators {
    handles: Vec<Weak<Handle>>,
    is_ending: bool,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Not through `os.register_at_fork`, which a server that forks in C may pass by.
#[cfg(unix)]
pub fn watch_forks() -> io::Result<()> {
    extern "C" fn in_child() {
        // Relaxed: the child has one thread.
        CURRENT.store(ptr::null_mut(), Ordering::Relaxed);
    }
    // SAFETY: `in_child` only writes an atomic, and Python never unloads an extension.
    match unsafe { libc::pthread_atfork(None, None, Some(in_child)) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

#[cfg(not(unix))]
pub fn watch_forks() -> io::Result<()> {
    Ok(())
}

impl Process {
    pub fn current() -> &'static Self {
        loop {
            // SAFETY: the pointer is null or comes from `Box::into_raw`, and is never freed.
            if let Some(process) = unsafe { CURRENT.load(Ordering::Acquire).as_ref() } {
                return process;
            }
            let (none, new) = (ptr::null_mut(), Box::into_raw(Box::default()));
            // The loser of a race leaks a few bytes.
            let _ = CURRENT.compare_exchange(none, new, Ordering::Release, Ordering::Relaxed);
        }
    }

    /// The open generator of `owner`, and whether this call built it. It does not wait for a store.
    pub fn open(&self, owner: u64, builder: Builder) -> Result<(Arc<Handle>, bool), Error> {
        let mut generators = lock(&self.generators);
        if generators.is_ending {
            // A node that was leased now would stay taken.
            drop(generators);
            thread::sleep(TIME_TO_END);
            generators = lock(&self.generators);
            generators.is_ending = false;
        }
        generators.handles.retain(|handle| handle.strong_count() > 0);
        let mut handles = generators.handles.iter().filter_map(Weak::upgrade);
        if let Some(open) = handles.find(|handle| handle.owner == owner && !handle.is_retired()) {
            return Ok((open, false));
        }
        let handle = Arc::new(Handle::new(builder.build_in_background()?, owner));
        generators.handles.push(Arc::downgrade(&handle));
        Ok((handle, true))
    }

    /// Gives all nodes back, because the process is about to end.
    pub fn end(&self) {
        let mut generators = lock(&self.generators);
        generators.is_ending = true;
        let handles: Vec<_> = generators.handles.iter().filter_map(Weak::upgrade).collect();
        drop(generators);
        for handle in handles {
            handle.retire();
            // There is nobody left to tell, and the lease runs out by itself.
            let _ = handle.ids.close();
        }
    }
}
