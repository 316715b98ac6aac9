//! Being a guest in a process that forks and takes signals. One test, so that no other runs beside it.
#![cfg(all(unix, feature = "store"))]
#![allow(unsafe_code, reason = "std has no fork")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nivis::{Error, Generator, Layout, PerProcess, Store};

#[test]
fn one_generator_in_each_process() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::dir(folder.path()).term(Duration::from_secs(3600));
    threads_share_one_until_it_is_closed(&store);
    a_child_leases_its_own_node(&store);
    a_child_can_build_while_a_thread_of_its_parent_does(&store);
    a_lease_can_start_short(&store);
    #[cfg(target_os = "linux")]
    our_threads_take_no_signals(&store);
}

fn build(store: &Store) -> Result<Generator, Error> {
    Generator::builder(Layout::DEFAULT).store(store.clone()).build()
}

fn in_a_child(check: impl FnOnce()) {
    let mut status = 0;
    // SAFETY: the child runs only `check`, and never returns to the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(catch_unwind(AssertUnwindSafe(check)).is_err().into());
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0);
}

fn threads_share_one_until_it_is_closed(store: &Store) {
    let (ids, builds) = (PerProcess::new(), AtomicUsize::new(0));
    assert_eq!(ids.get_or_build(|| Err("refused")).unwrap_err(), "refused");
    let next = || {
        let counted = || build(store).inspect(|_| _ = builds.fetch_add(1, Ordering::Relaxed));
        ids.get_or_build(counted).unwrap().next_id().unwrap()
    };
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(next)));
    assert_eq!(builds.load(Ordering::Relaxed), 1);

    let (last, (sender, closed)) = (next(), mpsc::channel());
    let first_generator = ids.get().unwrap();
    ids.close_in_background(move |result| sender.send(result).unwrap()).unwrap();
    assert!(ids.get().is_none());
    closed.recv().unwrap().unwrap();
    assert!(next() > last && first_generator.next_id().is_err());

    let node = ids.get().unwrap().status().node();
    drop(ids);
    Generator::builder(Layout::DEFAULT).store(store.clone()).node(node).build().unwrap();
}

fn a_child_leases_its_own_node(store: &Store) {
    let ids = PerProcess::new();
    let node = || ids.get_or_build(|| build(store)).unwrap().status().node();
    let parents = node();
    in_a_child(|| {
        assert!(ids.get().is_none());
        assert_ne!(node(), parents);
        ids.get().unwrap().close().unwrap();
    });
    assert_eq!(node(), parents);
    ids.get().unwrap().next_id().unwrap();
}

fn a_child_can_build_while_a_thread_of_its_parent_does(store: &Store) {
    let (ids, (tell_began, has_begun), (end, may_end)) =
        (&PerProcess::new(), mpsc::channel(), mpsc::channel::<()>());
    thread::scope(|scope| {
        scope.spawn(move || {
            let slowly = || {
                tell_began.send(()).unwrap();
                may_end.recv().unwrap_err();
                build(store)
            };
            ids.get_or_build(slowly).unwrap();
        });
        has_begun.recv().unwrap();
        let _until_the_child_has_ended = end;
        in_a_child(|| ids.get_or_build(|| build(store)).unwrap().close().unwrap());
    });
}

fn a_lease_can_start_short(store: &Store) {
    let remaining = |store: &Store| build(store).unwrap().status().lease_remaining().unwrap();
    let short = store.clone().first_term(Duration::from_secs(2));
    assert!(remaining(&short) < Duration::from_secs(600));
    assert!(remaining(store) > Duration::from_secs(3000));
}

#[cfg(target_os = "linux")]
fn our_threads_take_no_signals(store: &Store) {
    in_a_child(|| {
        let _ids = build(store).unwrap();
        // SAFETY: all zeros is an empty set, and each call gets pointers to live values.
        unsafe {
            let (mut set, mut before): (libc::sigset_t, libc::sigset_t) = std::mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGTERM);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, &mut before);
            assert_eq!(libc::sigismember(&before, libc::SIGTERM), 0);
            libc::kill(libc::getpid(), libc::SIGTERM);
            // Time for another thread to get it.
            thread::sleep(Duration::from_millis(100));
            assert_eq!(libc::sigwait(&set, &mut 0), 0);
        }
    });
}
