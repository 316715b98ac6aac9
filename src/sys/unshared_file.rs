//! Files that a forked child must not keep open.

#[cfg(not(unix))]
pub(crate) use elsewhere::UnsharedFile;
#[cfg(unix)]
pub(crate) use unix::UnsharedFile;

#[cfg(unix)]
#[allow(unsafe_code)]
mod unix {
    use std::cell::Cell;
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::mem::ManuallyDrop;
    use std::ops::Deref;
    use std::os::fd::{AsRawFd, RawFd};
    use std::path::Path;
    use std::sync::atomic::AtomicBool;
    use std::sync::{Mutex, MutexGuard, PoisonError};

    use crate::sys::fork::watch;

    /// A file that is closed in a forked child, so that its lock ends with this process. Only a
    /// thread of nivis may own one: a child has no such thread, and so never uses it again.
    pub(crate) struct UnsharedFile(File);

    struct OpenFiles {
        descriptors: Vec<RawFd>,
        forks: u64,
    }

    static OPEN_FILES: Mutex<OpenFiles> =
        Mutex::new(OpenFiles { descriptors: Vec::new(), forks: 0 });

    fn open_files() -> MutexGuard<'static, OpenFiles> {
        OPEN_FILES.lock().unwrap_or_else(PoisonError::into_inner)
    }

    impl UnsharedFile {
        pub(crate) fn open(options: &OpenOptions, path: &Path) -> io::Result<Self> {
            static WATCHING: AtomicBool = AtomicBool::new(false);
            watch(&WATCHING, [before_fork, in_parent, in_child])?;
            // Not under the lock, or a disk that hangs would hang every fork.
            loop {
                let forks = open_files().forks;
                let (file, mut open) = (options.open(path)?, open_files());
                if open.forks == forks {
                    open.descriptors.push(file.as_raw_fd());
                    return Ok(Self(file));
                }
            }
        }
    }

    impl Deref for UnsharedFile {
        type Target = File;

        fn deref(&self) -> &File {
            &self.0
        }
    }

    impl Drop for UnsharedFile {
        fn drop(&mut self) {
            open_files().descriptors.retain(|&descriptor| descriptor != self.0.as_raw_fd());
        }
    }

    thread_local! {
        /// The lock, while this thread forks. `ManuallyDrop`, so that the slot has no destructor.
        static FORKING: Cell<Option<ManuallyDrop<MutexGuard<'static, OpenFiles>>>> = const { Cell::new(None) };
    }

    extern "C" fn before_fork() {
        FORKING.set(FORKING.take().or_else(|| Some(ManuallyDrop::new(open_files()))));
    }

    extern "C" fn in_parent() {
        if let Some(mut open) = FORKING.take().map(ManuallyDrop::into_inner) {
            open.forks += 1;
        }
    }

    extern "C" fn in_child() {
        let Some(mut open) = FORKING.take().map(ManuallyDrop::into_inner) else { return };
        for descriptor in open.descriptors.drain(..) {
            // SAFETY: it is open, since it leaves the list before it is closed. Its owner is a
            // thread that the child does not have, so nothing uses or closes it again. Unlocking
            // it would take the lock from the parent too.
            unsafe { libc::close(descriptor) };
        }
    }
}

/// Other platforms have no fork.
#[cfg(not(unix))]
mod elsewhere {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::ops::Deref;
    use std::path::Path;

    pub(crate) struct UnsharedFile(File);

    impl UnsharedFile {
        pub(crate) fn open(options: &OpenOptions, path: &Path) -> io::Result<Self> {
            options.open(path).map(Self)
        }
    }

    impl Deref for UnsharedFile {
        type Target = File;

        fn deref(&self) -> &File {
            &self.0
        }
    }
}
