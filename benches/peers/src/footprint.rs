//! What a generator costs to start and to keep. Each is measured in a fresh process.

use std::alloc::{self, GlobalAlloc, System};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nivis::{Builder, Clock, Generator, Store};

use crate::table::{self, duration};
use crate::{field, median};

struct Counting;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

// SAFETY: it passes every call on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the caller's own promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: alloc::Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the caller's own promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const KINDS: [&str; 5] = ["default", "os clock", "cached", "sharded", "directory store"];

pub fn report() {
    let columns = [
        "Generator",
        "First build to first ID",
        "A later one",
        "Heap",
        "Idle wake-ups/s",
        "Growth, 10x the IDs",
        "Growth, 10,000 threads",
    ];
    table::header("Starting and keeping", columns);
    for kind in KINDS {
        let run =
            || servers::run(Command::new(env::current_exe().unwrap()).args(["--start", kind]));
        let runs: Vec<Vec<f64>> = (0..5)
            .map(|_| run().split(' ').map(|figure| figure.parse().unwrap()).collect())
            .collect();
        let [first, later, heap, wakes, by_ids, by_threads] =
            [0, 1, 2, 3, 4, 5].map(|n| median(runs.iter().map(|run| run[n])));
        table::row([
            kind,
            &duration(first),
            &duration(later),
            &format!("{heap} B"),
            &wakes.to_string(),
            &format!("{by_ids} B"),
            &format!("{by_threads} B"),
        ]);
    }
}

/// A thousand processes open a directory, one after the other, while every core is busy.
pub fn starts() {
    let (folder, is_over) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg("--open").arg(folder.path());
    let mut times: Vec<f64> = thread::scope(|scope| {
        for _ in 0..crate::cores() {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let times = (0..1000).map(|_| servers::run(&mut command).parse().unwrap()).collect();
        is_over.store(true, Relaxed);
        times
    });
    times.sort_by(f64::total_cmp);
    table::header("From `open` to the first ID, on a busy host", ["Median", "p99", "Longest"]);
    table::row([499, 989, 999].map(|at| duration(times[at])));
}

/// Prints the nanoseconds until the first ID.
pub fn open(folder: &str) {
    let began = Instant::now();
    let ids = Generator::open(folder).unwrap();
    ids.next_id().unwrap();
    println!("{}", began.elapsed().as_nanos());
}

/// Prints one process's figures, in the order of the table's columns.
pub fn start(kind: &str) {
    let folder = tempfile::tempdir().unwrap();
    let builder = match kind {
        "os clock" => field::wide_builder().clock(Clock::os()),
        "cached" => field::wide_builder().clock(Clock::cached()),
        "sharded" => field::wide_builder().sharded(),
        "directory store" => field::wide_builder().store(Store::dir(folder.path())),
        _ => field::wide_builder(),
    };
    let timed = |builder: Builder| {
        let began = Instant::now();
        let ids = builder.build().unwrap();
        ids.next_id().unwrap();
        (began.elapsed().as_nanos(), ids)
    };
    // Before any other is built, whose remains could be freed meanwhile.
    let (heap, (first, ids)) = growth(|| timed(builder.clone()));
    // The first on node 2 is dropped, so that the later one is not its clone.
    drop(timed(builder.clone().node(2)));
    let (later, _) = timed(builder.node(2));
    thread::sleep(Duration::from_millis(300));
    let before = wake_ups();
    thread::sleep(Duration::from_secs(1));
    let wakes = wake_ups() - before;

    let draw = |count| (0..count).for_each(|_| _ = ids.next_id().unwrap());
    let on_a_thread = |_| {
        let ids = ids.clone();
        thread::spawn(move || ids.next_id().and(ids.local().next_id())).join().unwrap().unwrap();
    };
    draw(1_000_000);
    on_a_thread(0);
    let (by_ids, ()) = growth(|| draw(10_000_000));
    let (by_threads, ()) = growth(|| (0..10_000).for_each(on_a_thread));
    println!("{first} {later} {heap} {wakes} {by_ids} {by_threads}");
}

fn growth<T>(work: impl FnOnce() -> T) -> (isize, T) {
    let before = LIVE_BYTES.load(Relaxed);
    let result = work();
    (LIVE_BYTES.load(Relaxed) - before, result)
}

/// How often the process's other threads have gone to sleep.
fn wake_ups() -> u64 {
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let others = tasks.filter(|task| *task.file_name() != *std::process::id().to_string());
    let count = |status: String| {
        status.lines().find_map(|line| {
            line.strip_prefix("voluntary_ctxt_switches:")?.trim().parse::<u64>().ok()
        })
    };
    others.filter_map(|task| count(fs::read_to_string(task.path().join("status")).ok()?)).sum()
}
