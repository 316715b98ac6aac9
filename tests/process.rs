//! What concerns the whole process: its generator, its threads, and `fork`. One test, so that
//! no other runs beside it.
#![cfg(unix)]
#![allow(unsafe_code, reason = "std has no fork")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use nivis::{Clock, ErrorKind, Generator, Layout, Store};

#[test]
fn threads_the_process_wide_generator_and_fork() {
    // Only Linux lists a process's threads as files.
    #[cfg(target_os = "linux")]
    threads_start_only_when_asked_for_and_end_with_their_generator();
    the_guard_closes_the_process_wide_generator();
    a_forked_child_gets_errors_and_can_lease_its_own_node();
    a_fork_during_another_threads_build_leaves_the_child_able_to_build();
    a_daemon_can_lease_the_node_of_its_dead_parent();
}

#[cfg(target_os = "linux")]
fn threads_start_only_when_asked_for_and_end_with_their_generator() {
    let (before, folder) = (running_threads(), tempfile::tempdir().unwrap());
    let plain = Generator::without_store(1).unwrap();
    assert_eq!((plain.next_id().is_ok(), running_threads()), (true, before));
    let ids = Generator::builder(Layout::DEFAULT)
        .store(Store::dir(folder.path()))
        .nodes(16..)
        .clock(Clock::cached())
        .build()
        .unwrap();
    assert_eq!(running_threads(), before + 2);
    drop(ids);
    assert_eq!(running_threads(), before);

    let slow = Generator::builder("baidu,epoch:1767225600000".parse().unwrap());
    let ids = slow.store(Store::dir(folder.path()).namespace("slow")).clock(Clock::cached());
    ids.build().unwrap().close().unwrap();
    assert_eq!(running_threads(), before);
}

/// Leaves out a thread that the kernel is removing, which runs no more code of ours.
#[cfg(target_os = "linux")]
fn running_threads() -> usize {
    use std::fs;
    const EXITING: u64 = 4;
    let flags = |stat: String| stat.rsplit(") ").next()?.split(' ').nth(6)?.parse::<u64>().ok();
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let flags = tasks.filter_map(|task| flags(fs::read_to_string(task.path().join("stat")).ok()?));
    flags.filter(|flags| flags & EXITING == 0).count()
}

fn the_guard_closes_the_process_wide_generator() {
    assert_eq!(nivis::next_id().unwrap_err().kind(), ErrorKind::NotInstalled);
    let guard = nivis::install(Generator::without_store(2).unwrap()).unwrap();
    let first = nivis::next_id().unwrap();
    assert_eq!(
        nivis::install(Generator::without_store(3).unwrap()).unwrap_err().kind(),
        ErrorKind::AlreadyInstalled
    );
    let twin = Generator::without_store(2).unwrap();
    drop(guard);
    assert_eq!(nivis::next_id().unwrap_err().kind(), ErrorKind::Closed);
    assert!(twin.next_id().unwrap() > first);
    let _guard = nivis::install(Generator::without_store(2).unwrap()).unwrap();
    assert!(nivis::next_id().unwrap() > first);
}

/// Runs `child` on `state` in a forked process, and gives the parent's `state` back.
fn in_child<T>(state: T, child: impl FnOnce(T)) -> T {
    // SAFETY: the child runs `child` and exits without returning to the test harness.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        // SAFETY: it only sets a timer, which ends a child that hangs.
        unsafe { libc::alarm(60) };
        let failed = catch_unwind(AssertUnwindSafe(|| child(state))).is_err();
        // SAFETY: it ends the process.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` is a valid place to write to.
    assert_eq!(unsafe { libc::waitpid(pid, &raw mut status, 0) }, pid);
    assert_eq!(status, 0, "the child failed");
    state
}

fn a_forked_child_gets_errors_and_can_lease_its_own_node() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::dir(folder.path());
    // With a counting clock, runs in hand do not expire by themselves.
    let builder = Generator::builder(Layout::DEFAULT)
        .store(store.clone())
        .clock(Clock::counting())
        .sharded()
        .nodes(8..10);
    let (leased, fixed) = (builder.clone().build().unwrap(), Generator::without_store(4).unwrap());
    let (guard, mut local) = (nivis::install(leased.clone()).unwrap(), leased.local());
    let node = leased.status().node();
    let before =
        (0..20).map(|_| local.next_id().unwrap().max(leased.next_id().unwrap())).max().unwrap();

    let (leased, _fixed, _local, _guard) =
        in_child((leased, fixed, local, guard), |(leased, fixed, mut local, guard)| {
            for result in [leased.next_id(), fixed.try_next_id(), local.next_id(), nivis::next_id()]
            {
                assert_eq!(result.unwrap_err().kind(), ErrorKind::Forked);
            }
            assert!(!leased.status().is_ready() && leased.close().is_ok());
            drop((leased, fixed, local, guard));
            for node in [node, 4] {
                assert_eq!(
                    Generator::without_store(node).unwrap_err().kind(),
                    ErrorKind::NodeInUse
                );
            }
            let _guard = nivis::install(builder.build().unwrap()).unwrap();
            assert_ne!(Layout::DEFAULT.decode(nivis::next_id().unwrap()).unwrap().node(), node);
        });

    let mut after = [before];
    leased.fill(&mut after).unwrap();
    assert!(after[0] > before);
    assert_eq!(
        store.leases().unwrap().iter().map(nivis::Lease::is_held).collect::<Vec<_>>(),
        [node == 8, node == 9]
    );
}

fn a_fork_during_another_threads_build_leaves_the_child_able_to_build() {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::SeqCst) {
                Generator::without_store(5).unwrap();
            }
        });
        let forks = scope
            .spawn(|| {
                (0..50).for_each(|_| {
                    in_child((), |()| {
                        assert!(Generator::without_store(6).unwrap().next_id().is_ok())
                    })
                })
            })
            .join();
        done.store(true, Ordering::SeqCst);
        forks.unwrap();
    });
}

fn a_daemon_can_lease_the_node_of_its_dead_parent() {
    let folder = tempfile::tempdir().unwrap();
    let builder = Generator::builder(Layout::DEFAULT).store(Store::dir(folder.path())).node(7);
    let (report, mut writer) = std::io::pipe().unwrap();
    in_child((), |()| {
        // It ends without a release, as the parent of a daemon does.
        std::mem::forget(builder.clone().build().unwrap());
        // SAFETY: the child ends below, with `_exit`.
        if unsafe { libc::fork() } == 0 {
            let leased = (0..500).any(|_| {
                thread::sleep(std::time::Duration::from_millis(20));
                builder.clone().build().is_ok()
            });
            let _ = std::io::Write::write_all(&mut writer, leased.to_string().as_bytes());
            // SAFETY: it ends the process.
            unsafe { libc::_exit(0) };
        }
    });
    drop(writer);
    assert_eq!(std::io::read_to_string(report).unwrap(), "true");
}
