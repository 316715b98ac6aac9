//! Measures nivis beside other generators, and prints Markdown tables.
//!
//! `peers [SECTION]...` runs the named sections, or all of them.

mod chart;
mod contender;
mod faults;
mod field;
mod footprint;
mod growth;
mod latency;
mod micro;
#[path = "../../support/mutex.rs"]
mod mutex;
mod pulse;
mod remote;
mod sweep;
mod table;
mod tasks;
mod throughput;

use std::process::ExitCode;

const SECTIONS: [(&str, fn()); 17] = [
    ("defaults", growth::defaults),
    ("minute", growth::minute),
    ("sweep", sweep::report),
    ("idle", sweep::after_idle_time),
    ("processor", pulse::processor),
    ("stale", pulse::staleness),
    ("starts", footprint::starts),
    ("wide", throughput::wide),
    ("capped", throughput::capped),
    ("cap", throughput::at_the_cap),
    ("scaling", throughput::scaling),
    ("tasks", tasks::report),
    ("micro", micro::report),
    ("latency", latency::report),
    ("footprint", footprint::report),
    ("servers", remote::report),
    ("faults", faults::report),
];

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // What the sections run in processes of their own.
        ["--fault", fault, name] => faults::suffer(fault, name),
        ["--start", name] => footprint::start(name),
        ["--stale", threads] => pulse::count_stale_ids(threads.parse().unwrap()),
        ["--open", folder] => footprint::open(folder),
        ["--open-ticks", name] => sweep::open_ticks(name),
        ref names if names.iter().all(|name| SECTIONS.iter().any(|(known, _)| known == name)) => {
            SECTIONS
                .iter()
                .filter(|(name, _)| {
                    (names.is_empty() && *name != "scaling") || names.contains(name)
                })
                .for_each(|(_, run)| run());
        }
        _ => {
            eprintln!("usage: peers [{}]...", SECTIONS.map(|(name, _)| name).join(" | "));
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn unix_millis() -> i64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn duplicates<T: Ord>(mut ids: Vec<T>) -> usize {
    let drawn = ids.len();
    ids.sort_unstable();
    ids.dedup();
    drawn - ids.len()
}

/// Runs `work` on each of `threads` threads, which start at once.
fn together<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    let barrier = std::sync::Barrier::new(threads);
    let run = || {
        barrier.wait();
        work()
    };
    std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
