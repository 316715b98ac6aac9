//! Calibrating the cycle counter beside the first claim, so that no start waits long for it.
//!
//! quanta spins for about a millisecond, but for 200 ms now and then on a busy host. Calls read the wall
//! clock until the calibration is done.

use std::sync::OnceLock;
use std::time::Duration;

use crate::clock::CycleCounter;
use crate::generator::registry::Registry;
use crate::sys::clock::Stopwatch;
use crate::sys::thread::{self, Background};

/// A start waits this long at most, so that a benchmark's first calls usually have the counter.
const LONGEST_WAIT: Duration = Duration::from_millis(2);

static THREAD: OnceLock<(Stopwatch, Option<Background>)> = OnceLock::new();

/// Only the first call in a process does anything. If no thread can be started, there is no counter.
pub(super) fn start(registry: &mut Registry) {
    // A fork must wait for the calibration, or the child would inherit quanta's lock.
    registry.before_fork = Some(finish);
    let start = || Background::start("nivis-counter", CycleCounter::calibrate).ok();
    THREAD.get_or_init(|| (Stopwatch::start(), start()));
}

pub(super) fn wait_briefly() {
    let is_early = || THREAD.get().is_some_and(|(began, _)| began.elapsed() < LONGEST_WAIT);
    while CycleCounter::of_the_process().is_none() && is_early() {
        thread::sleep(LONGEST_WAIT / 20);
    }
}

/// Waits until the thread has ended.
pub(super) fn finish() {
    if let Some((_, Some(thread))) = THREAD.get() {
        thread.join();
    }
}
