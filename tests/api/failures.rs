//! Every failure has a cause that the user can see, and every wait has a limit.

use std::error::Error as _;
use std::sync::Arc;

use crate::in_memory::{Flaw, InMemory};
use crate::*;

fn impatient(store: &InMemory) -> Builder {
    Generator::builder(Layout::DEFAULT).store(store.store().term(SECOND).timeout(SECOND / 2))
}

#[test]
fn the_status_names_each_failure_and_the_thread_goes_on() {
    for (flaw, words) in [
        (Flaw::Panics, "out of order"),
        (Flaw::Unprintable, "no words for it"),
        (Flaw::Hangs, "no answer"),
        (Flaw::RefusesEverySwap, "refuses"),
    ] {
        let store = InMemory::default();
        let ids = impatient(&store).build().unwrap();
        store.set(flaw);
        eventually(|| ids.status().store_error().is_some_and(|e| e.to_string().contains(words)));
        eventually(|| !ids.status().is_ready() && ids.status().failed_renewals() > 0);
        store.set(Flaw::None);
        eventually(|| ids.status().is_ready() && ids.status().store_error().is_none());
    }
}

#[test]
fn a_build_names_each_failure() {
    for (flaw, words) in
        [(Flaw::Unprintable, "no words for it"), (Flaw::RefusesEverySwap, "refuses")]
    {
        assert_fails(
            impatient(&InMemory::with(flaw)).build(),
            ErrorKind::StoreUnavailable,
            &[words],
        );
    }
}

#[test]
fn a_store_that_hangs_cannot_hang_a_listing_or_gather_threads() {
    let store = InMemory::with(Flaw::Hangs);
    let (sender, listed) = std::sync::mpsc::channel();
    let limited = store.store().timeout(50 * MS);
    let ids =
        Generator::builder(Layout::DEFAULT).store(limited.clone()).build_in_background().unwrap();
    std::thread::spawn(move || sender.send(limited.leases()));
    assert_fails(
        listed.recv_timeout(30 * SECOND).unwrap(),
        ErrorKind::StoreUnavailable,
        &["no answer within 50ms"],
    );
    eventually(|| ids.status().failed_renewals() > 6);
    assert!(store.calls.load(Ordering::Relaxed) <= 5);
    store.set(Flaw::None);
    eventually(|| ids.status().is_ready());
}

#[test]
fn an_error_that_will_never_pass_fails_at_once_and_keeps_its_source() {
    let store = InMemory::with(Flaw::WrongPassword);
    let error = store.leasing().build().unwrap_err();
    assert_eq!((error.retry_after(), store.calls.load(Ordering::Relaxed)), (None, 1));

    let error = InMemory::with(Flaw::Down).leasing().build().unwrap_err();
    assert!(error.retry_after().is_some() && error.source().unwrap().is::<std::io::Error>());
}

#[test]
fn a_refused_release_comes_to_an_end() {
    let store = InMemory::default();
    let ids = impatient(&store).build().unwrap();
    store.set(Flaw::RefusesEverySwap);
    assert_fails(ids.close(), ErrorKind::StoreUnavailable, &["refuses"]);
    drop(ids);
    eventually(|| Arc::strong_count(&store.records) == 1);
}

#[test]
fn the_guard_of_the_process_wide_generator_frees_its_store() {
    let store = InMemory::default();
    drop(nivis::install(store.leasing().build().unwrap()).unwrap());
    assert_eq!(Arc::strong_count(&store.records), 1);
}

/// The test runs again in a child process, in which no thread can get its stack.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[test]
fn a_thread_that_cannot_start_gives_the_systems_error_as_the_source() {
    if std::env::var_os("IN_CHILD").is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["failures::a_thread_that_cannot_start", "--test-threads=1"]);
        child.env("IN_CHILD", "").env("RUST_MIN_STACK", (1_u64 << 60).to_string());
        let said = String::from_utf8(child.output().unwrap().stdout).unwrap();
        return assert!(said.contains("1 passed"), "{said}");
    }
    let store = InMemory::default();
    for error in [store.store().leases().unwrap_err(), impatient(&store).build().unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::System, "{error}");
        assert!(error.source().is_some_and(|source| source.is::<std::io::Error>()), "{error}");
    }
}
