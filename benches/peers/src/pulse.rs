//! What the lease thread's pulse costs: in processor time, and in stale timestamps.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};
use std::{env, thread};

use nivis::{Clock, Generator, Store};

use crate::table::{self, figure};
use crate::{field, median, together};

const MILLI: Duration = Duration::from_millis(1);
const STALE_RUN: Duration = Duration::from_secs(5);

/// IDs in each burst, bursts in a row a millisecond apart, and the pause after those.
const LOADS: [(u64, u32, u32); 7] = [
    (1000, 1, 1),
    (4000, 1, 0),
    (8000, 1, 0),
    (9000, 1, 0),
    (16_000, 1, 0),
    (64_000, 1, 0),
    (16_000, 20, 30),
];

/// The process's processor time, with all its threads.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place to write to.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn sleep_until_the_next_millisecond() {
    let into_it = SystemTime::UNIX_EPOCH.elapsed().unwrap().subsec_micros() % 1000;
    thread::sleep(MILLI - Duration::from_micros(into_it.into()));
}

/// Microseconds of processor time for each burst.
fn cost_of(ids: &Generator, (size, in_a_row, pause): (u64, u32, u32)) -> f64 {
    let (rounds, before) = (300 / (in_a_row + pause), processor_time());
    for _ in 0..rounds {
        for _ in 0..in_a_row {
            sleep_until_the_next_millisecond();
            (0..size).for_each(|_| _ = black_box(ids.next_id().unwrap()));
        }
        thread::sleep(pause * MILLI);
    }
    (processor_time() - before).as_secs_f64() * 1e6 / f64::from(rounds * in_a_row)
}

/// A generator without a store has no thread, and so reads the counter at every rate.
pub fn processor() {
    let folder = tempfile::tempdir().unwrap();
    let leased = field::wide_builder().store(Store::dir(folder.path()));
    let builders = [field::wide_builder(), leased.clone(), leased.clock(Clock::cached())];
    let columns = ["Load", "No thread, µs a burst", "The default over that", "Cached over that"];
    table::header("Processor time, with the caller's own sleeps", columns);
    for load @ (size, in_a_row, pause) in LOADS {
        let round = |_| builders.clone().map(|builder| cost_of(&builder.build().unwrap(), load));
        let rounds: Vec<_> = (0..7).map(round).collect();
        let ratio = |at: usize| format!("{:.2}", median(rounds.iter().map(|it| it[at] / it[0])));
        let name = format!("{in_a_row} x {} IDs in {} ms", table::grouped(size), in_a_row + pause);
        table::row([name, figure(median(rounds.iter().map(|it| it[0]))), ratio(1), ratio(2)]);
    }
}

/// Throttling is imitated by stopping the whole process for 50 ms of every 100, as a CPU quota does.
pub fn staleness() {
    let columns = ["Threads", "IDs", "Over 2 ms old", "Most in a row", "Oldest"];
    table::header("Stale timestamps, under a heavy load with pauses", columns);
    for (threads, is_throttled) in [(1, false), (4 * crate::cores(), false), (2, true)] {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--stale", &threads.to_string()]).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        while is_throttled && child.try_wait().unwrap().is_none() {
            for signal in [libc::SIGSTOP, libc::SIGCONT] {
                thread::sleep(50 * MILLI);
                // SAFETY: the child has not been waited for, so the id is still its own.
                unsafe { libc::kill(child.id() as libc::pid_t, signal) };
            }
        }
        let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        let name = format!("{threads}{}", if is_throttled { ", throttled" } else { "" });
        table::row([name.as_str()].into_iter().chain(output.trim().split(';')));
    }
}

/// Prints one row's figures. An ID's age is counted from before its call.
pub fn count_stale_ids(threads: usize) {
    let folder = tempfile::tempdir().unwrap();
    let ids = field::wide_builder().store(Store::dir(folder.path())).build().unwrap();
    let (layout, began) = (ids.layout(), Instant::now());
    let counts = together(threads, || {
        let (mut all, mut stale, mut in_a_row, mut most, mut oldest) = (0, 0, 0, 0, Duration::ZERO);
        while began.elapsed() < STALE_RUN {
            for _ in 0..fastrand::u64(400_000..800_000) {
                let (before, id) = (SystemTime::now(), ids.next_id().unwrap());
                let time = layout.decode(id).unwrap().time();
                let age = before.duration_since(time).unwrap_or_default();
                in_a_row = if age > 2 * MILLI { in_a_row + 1 } else { 0 };
                (all, stale) = (all + 1, stale + in_a_row.min(1));
                (most, oldest) = (most.max(in_a_row), oldest.max(age));
            }
            thread::sleep(3 * MILLI);
        }
        [all, stale, most, oldest.as_nanos() as u64]
    });
    let [all, stale] = [0, 1].map(|at| table::grouped(counts.iter().map(|it| it[at]).sum()));
    let [most, oldest] = [2, 3].map(|at| counts.iter().map(|it| it[at]).max().unwrap());
    println!("{all};{stale};{most};{}", table::duration(oldest as f64));
}
