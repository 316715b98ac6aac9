//! The time of single calls that arrive at random, from 100 a second to saturation.
//!
//! Each round runs every contender once, so that noise falls on all alike, and a ratio is the
//! median of the rounds' own ratios.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::contender::{Contender, Instance};
use crate::table::{self, figure};
use crate::{chart, duplicates, field, median, together, unix_millis};

/// Calls a second from all threads together, how many threads, and the longest gap that a thread
/// spins through. At the last rate nobody waits between calls.
const LOADS: [(f64, usize, Duration); 10] = [
    (100.0, 1, SLEEPS),
    (300.0, 1, SLEEPS),
    (300.0, 1, SPINS),
    (3e3, 1, SLEEPS),
    (3e3, 1, SPINS),
    (3e3, 2, SLEEPS),
    (3e4, 2, SLEEPS),
    (3e5, 2, SLEEPS),
    (3e6, 2, SLEEPS),
    (f64::INFINITY, 2, SLEEPS),
];
/// A thread sleeps through a longer gap, as a service's would, and spins through a shorter one,
/// since a sleep could not end in time.
const SLEEPS: Duration = Duration::from_micros(150);
/// A thread that never sleeps keeps its caches warm.
const SPINS: Duration = Duration::from_secs(60);
const IDLE_TIME: Duration = Duration::from_millis(250);

/// The nanoseconds of one round's calls.
#[derive(Clone, Copy)]
struct Times {
    /// Without the slowest 0.1%, which are the scheduler's.
    mean: f64,
    p99: f64,
}

type Figure = fn(&Times) -> f64;
const MEAN: Figure = |times| times.mean;
const P99: Figure = |times| times.p99;

/// For each contender, its times in each round.
struct Load {
    rate: f64,
    label: String,
    rounds: Vec<(&'static str, Vec<Times>)>,
}

impl Load {
    fn of(&self, name: &str, figure: Figure) -> impl Iterator<Item = f64> {
        self.rounds.iter().find(|(known, _)| *known == name).unwrap().1.iter().map(figure)
    }

    /// Ours over the best of `theirs`.
    fn ratio(&self, ours: &str, theirs: &[&str], figure: Figure) -> f64 {
        let over =
            |theirs| median(self.of(ours, figure).zip(self.of(theirs, figure)).map(|(a, b)| a / b));
        theirs.iter().copied().map(over).fold(0.0, f64::max)
    }
}

pub fn report() {
    let folder = tempfile::tempdir().unwrap();
    let field = field::paced(folder.path());
    let loads = LOADS.map(|(rate, threads, spin)| measure(&field, rate, threads, spin));

    let ferroid = ["ferroid, spin", "ferroid, yield"];
    table::header(
        "Our time over theirs",
        [
            "IDs a second (threads)",
            "Default over mutex, mean",
            "p99",
            "Cached over ferroid, mean",
            "p99",
            "Default over UUID v7, mean",
            "Sharded over default, mean",
            "Local over default, mean",
        ],
    );
    for load in &loads {
        let ratios = [
            load.ratio("nivis", &["mutex"], MEAN),
            load.ratio("nivis", &["mutex"], P99),
            load.ratio("nivis cached", &ferroid, MEAN),
            load.ratio("nivis cached", &ferroid, P99),
            load.ratio("nivis", &["UUID v7"], MEAN),
            load.ratio("nivis, sharded", &["nivis"], MEAN),
            load.ratio("nivis, local", &["nivis"], MEAN),
        ];
        table::row(
            [load.label.clone()].into_iter().chain(ratios.map(|ratio| format!("{ratio:.2}"))),
        );
    }

    let timer = median((0..10_001).map(|_| Instant::now().elapsed().as_nanos() as f64));
    let labels = loads.iter().map(|load| load.label.as_str());
    table::header(
        &format!("Nanoseconds a call, with {timer} of timer"),
        ["Mean / p99"].into_iter().chain(labels),
    );
    for Contender { name, .. } in &field {
        let cell =
            |load: &Load| [MEAN, P99].map(|of| figure(median(load.of(name, of)))).join(" / ");
        table::row([name.to_string()].into_iter().chain(loads.iter().map(cell)));
    }

    // One point for each rate below the cap, where the time is the generator's and not a wait.
    let mut charted: Vec<_> = loads.iter().filter(|load| load.rate.is_finite()).collect();
    charted.dedup_by_key(|load| load.rate);
    let line = |name| {
        (name, charted.iter().map(|load| (load.rate, median(load.of(name, MEAN)))).collect())
    };
    chart::write_sweep(&["UUID v7", "mutex", "nivis", "ferroid, yield", "nivis cached"].map(line));
}

fn measure(field: &[Contender], rate: f64, threads: usize, spin: Duration) -> Load {
    // A hundred calls a round at least, for the sake of its 99th percentile.
    let span = Duration::from_secs_f64((150.0 / rate).max(0.1));
    let mut rounds: Vec<_> = field.iter().map(|contender| (contender.name, Vec::new())).collect();
    for _ in 0..11 {
        for (contender, (_, times)) in field.iter().zip(&mut rounds) {
            times.push(round(contender, rate, threads, span, spin));
        }
    }
    let shown = if rate.is_finite() { table::grouped(rate as u64) } else { "no pause".to_owned() };
    let how = if spin == SPINS { ", spinning" } else { "" };
    Load { rate, label: format!("{shown} ({threads}{how})"), rounds }
}

fn round(
    contender: &Contender,
    rate: f64,
    threads: usize,
    span: Duration,
    spin: Duration,
) -> Times {
    // Built anew, so that no other clock thread of ours is running. ferroid's never ends.
    let instance = (contender.build)();
    let calls =
        together(threads, || arrivals(&*instance, rate / threads as f64, span, spin)).concat();
    let (ids, mut times): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    let latest = (contender.millis)(*ids.iter().max().unwrap());
    assert!(latest <= Some(unix_millis() + 1), "{} is ahead of the clock", contender.name);
    assert_eq!(duplicates(ids), 0);
    times.sort_unstable();
    let kept = &times[..times.len() - times.len().div_ceil(1000)];
    let mean = kept.iter().map(|&time| f64::from(time)).sum::<f64>() / kept.len() as f64;
    Times { mean, p99: times[(times.len() - 1) * 99 / 100].into() }
}

/// Poisson arrivals on this thread. Its first call, which sets things up, is left out.
fn arrivals(
    instance: &dyn Instance,
    rate: f64,
    span: Duration,
    longest_spin: Duration,
) -> Vec<(u128, u32)> {
    static SEED: AtomicU64 = AtomicU64::new(0);
    let mut random = fastrand::Rng::with_seed(SEED.fetch_add(1, Ordering::Relaxed));
    let mut calls = vec![(1, 1); (rate.min(5e6) * span.as_secs_f64() * 1.5) as usize];
    calls.clear();
    let began = Instant::now();
    let mut due = began;
    let mut wait = || {
        due += Duration::from_secs_f64(-(1.0 - random.f64()).ln() / rate);
        let mut now = Instant::now();
        if due > now + longest_spin {
            thread::sleep(due - now);
        }
        while now < due {
            now = Instant::now();
        }
        now - began < span
    };
    instance.time_calls(&mut wait, &mut calls);
    calls.split_off(1)
}

/// The time of a call that comes so late that the cached clock's thread has gone to sleep.
pub fn after_idle_time() {
    let folder = tempfile::tempdir().unwrap();
    let mut field = field::paced(folder.path());
    field.retain(|contender| ["nivis", "nivis cached", "mutex"].contains(&contender.name));
    let mut calls = vec![Vec::new(); field.len()];
    for _ in 0..15 {
        for (contender, calls) in field.iter().zip(&mut calls) {
            let (mut pauses, mut both) = ([Duration::ZERO, IDLE_TIME].into_iter(), Vec::new());
            let mut wait = || pauses.next().map(thread::sleep).is_some();
            (contender.build)().time_calls(&mut wait, &mut both);
            calls.push(both[1]);
        }
    }
    table::header("A call after an idle time", ["Generator", "Median"]);
    for (contender, calls) in field.iter().zip(calls) {
        let time = median(calls.iter().map(|&(_, nanos)| f64::from(nanos)));
        table::row([contender.name, &table::duration(time)]);
    }
}

/// A thousand calls that each open a tick, for callgrind to count. The data cache is emptied
/// before each, so that its misses are the lines that a call touches. Run `peers --open-ticks NAME`
/// under callgrind, with `--toggle-collect='*one_call*'` and `--cache-sim=yes`.
pub fn open_ticks(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let contender = field::paced(folder.path()).into_iter().find(|known| known.name == name);
    let (instance, mut left) = ((contender.expect("no such contender").build)(), 0..1000);
    let mut ballast = vec![0_u8; 1 << 17];
    let mut wait = || {
        thread::sleep(Duration::from_millis(2));
        std::hint::black_box(&mut ballast).fill(1);
        left.next().is_some()
    };
    instance.time_calls(&mut wait, &mut Vec::new());
}
