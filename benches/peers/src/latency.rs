//! How long single calls take, with four threads a core; and bursts.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use nivis::{Generator, Layout};

use crate::mutex::{MutexGenerator, SystemClock};
use crate::table::{self, duration};
use crate::{cores, duplicates, field, median, together, unix_millis};

const SPAN: Duration = Duration::from_millis(400);

/// The time of each call, in nanoseconds. A paced thread makes the calls that are due, then sleeps.
fn calls(rate: Option<f64>, next: impl Fn() -> u64 + Sync) -> Vec<u32> {
    let threads = 4 * cores();
    let draw = || {
        let (mut calls, began) = (Vec::with_capacity(1 << 22), Instant::now());
        while began.elapsed() < SPAN {
            let due = rate.map_or(calls.len() + 1000, |rate| {
                (began.elapsed().as_secs_f64() * rate) as usize / threads
            });
            while calls.len() < due {
                let before = Instant::now();
                calls.push((next(), before.elapsed().as_nanos() as u32));
            }
            if rate.is_some() {
                thread::sleep(Duration::from_micros(200));
            }
        }
        calls
    };
    let (ids, times): (Vec<_>, _) = together(threads, draw).into_iter().flatten().unzip();
    assert_eq!(duplicates(ids), 0);
    times
}

pub fn report() {
    let timer = median((0..10_001).map(|_| Instant::now().elapsed().as_nanos() as f64));
    let title = format!(
        "Latency on {} threads, wide sequence, with {} of timer",
        4 * cores(),
        duration(timer)
    );
    table::header(&title, ["IDs/s", "Generator", "p50", "p99", "p99.9", "max"]);
    let (shared, sharded) = (
        field::wide_builder().build().unwrap(),
        field::wide_builder().node(2).sharded().build().unwrap(),
    );
    let mutex = MutexGenerator::<_, 3, 22>::new(SystemClock);
    for (pace, rate) in [("100,000", Some(1e5)), ("1,000,000", Some(1e6)), ("unpaced", None)] {
        let mut times = [const { Vec::new() }; 3];
        for _ in 0..5 {
            times[0].extend(calls(rate, || shared.next_id().unwrap().as_u64()));
            times[1].extend(calls(rate, || sharded.next_id().unwrap().as_u64()));
            times[2].extend(calls(rate, || mutex.next_id()));
        }
        for (name, mut times) in ["nivis shared", "nivis sharded", "mutex"].into_iter().zip(times) {
            times.sort_unstable();
            let at =
                |share: f64| duration(times[((times.len() - 1) as f64 * share) as usize].into());
            table::row([pace, name, &at(0.5), &at(0.99), &at(0.999), &at(1.0)]);
        }
    }
    bursts();
}

fn bursts() {
    table::header(
        "A burst of 100,000 in the default layout",
        ["Generator", "Time", "Processor time", "Ahead"],
    );
    let with_lead = |node, lead| {
        Generator::builder(Layout::DEFAULT)
            .without_store()
            .node(node)
            .max_lead(lead)
            .build()
            .unwrap()
    };
    let (patient, borrowing) =
        (with_lead(100, Duration::ZERO), with_lead(101, Duration::from_secs(1)));
    let mutex = MutexGenerator::<_, 10, 12>::new(SystemClock);
    let rounds: Vec<_> = (0..11)
        .map(|_| {
            [
                burst(|| patient.next_id().unwrap().as_u64()),
                burst(|| borrowing.next_id().unwrap().as_u64()),
                burst(|| mutex.next_id()),
            ]
        })
        .collect();
    for (index, name) in ["nivis, no lead", "nivis, lead of 1 s", "mutex"].into_iter().enumerate() {
        let [time, busy, ahead] =
            [0, 1, 2].map(|figure| median(rounds.iter().map(|round| round[index][figure])));
        table::row([name, &duration(time), &duration(busy), &format!("{} ms", ahead.max(0.0))]);
    }
}

fn burst(next: impl Fn() -> u64) -> [f64; 3] {
    thread::sleep(Duration::from_millis(30));
    let (began, busy) = (Instant::now(), processor_nanos());
    let last = (0..100_000).map(|_| black_box(next())).max().unwrap();
    let ahead = ((last >> 22) + crate::mutex::EPOCH_MILLIS) as i64 - unix_millis();
    [began.elapsed().as_nanos() as f64, processor_nanos() - busy, ahead as f64]
}

fn processor_nanos() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place to write to. std has no processor-time clock.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}
