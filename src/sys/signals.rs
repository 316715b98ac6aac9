//! Keeping the program's signals away from our threads.

/// Runs `spawn` with signals blocked, so that a thread which it starts never gets one. Otherwise a
/// signal that the program blocks, to take it with `sigwait`, would reach us and end the process.
#[cfg(all(unix, not(nivis_loom)))]
#[allow(unsafe_code)]
pub(super) fn blocked<T>(spawn: impl FnOnce() -> T) -> T {
    use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, sigset_t};

    struct Restore(sigset_t);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is valid, and the pointer for the old one may be null.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
        }
    }

    // SAFETY: all zeros is a valid set, and each call gets pointers to live ones. std has no masks.
    let _restore = unsafe {
        let (mut all, mut before): (sigset_t, sigset_t) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        // A thread causes these itself, and the program's crash reporter must still see them.
        for fault in [SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut all, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        Restore(before)
    };
    spawn()
}

/// Other platforms send no signals to a thread.
#[cfg(any(not(unix), nivis_loom))]
pub(super) fn blocked<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}
