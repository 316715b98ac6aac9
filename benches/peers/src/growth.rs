//! Each crate with its defaults, in the usual layout, where one node holds 4,096 IDs a millisecond.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use nivis::{Generator, Id};
use servers::Server;

use crate::contender::{Contender, Instance};
use crate::table::{self, figure};
use crate::{chart, duplicates, field, median, together, unix_millis};

/// An ID's time counts as true within two ticks, and one more for reading the clock.
const TRUE_MILLIS: i64 = 3;
const MINUTE: Duration = Duration::from_secs(60);

/// Nanoseconds for each ID, and whether the last timestamps were true.
fn race(contender: &Contender, ids: &dyn Instance, threads: usize, span: Duration) -> (f64, bool) {
    let laps = together(threads, || (ids.race(span), unix_millis()));
    let time = laps.iter().map(|(lap, _)| lap.ended).max().unwrap()
        - laps.iter().map(|(lap, _)| lap.began).min().unwrap();
    // Sonyflake's tick is 10 ms, and it may be one ahead.
    let slack = if contender.name == "sonyflake" { 10 } else { TRUE_MILLIS };
    let is_true = laps.iter().all(|(lap, now)| (contender.millis)(lap.last) <= Some(now + slack));
    (time.as_nanos() as f64 / laps.iter().map(|(lap, _)| lap.count).sum::<u64>() as f64, is_true)
}

/// Nanoseconds for each of a thousand IDs, after a pause.
fn burst(ids: &dyn Instance) -> f64 {
    let one = |_| {
        thread::sleep(Duration::from_millis(2));
        ids.burst(1000).as_nanos() as f64 / 1e3
    };
    median((0..21).map(one))
}

/// Each is under load for a while first, so that a lead is not taken for speed.
pub fn defaults() {
    let folder = tempfile::tempdir().unwrap();
    let field = field::defaults(folder.path());
    let mut rounds = vec![Vec::new(); field.len()];
    for _ in 0..3 {
        for (contender, rounds) in field.iter().zip(&mut rounds) {
            let ids = (contender.build)();
            let burst = burst(&*ids);
            let has_a_lead = contender.name.starts_with("nivis");
            ids.race(Duration::from_millis(if has_a_lead { 3000 } else { 100 }));
            let [one, two] = [1, 2].map(|n| race(contender, &*ids, n, Duration::from_millis(500)));
            rounds.push(([burst, one.0, two.0], one.1 && two.1));
        }
    }
    let columns =
        ["ns for each ID", "Burst of 1,000", "1 thread", "2 threads", "Timestamps", "Duplicates"];
    table::header("Each crate's defaults", columns);
    let mut bars = Vec::new();
    for (contender, rounds) in field.iter().zip(rounds) {
        let times = [0, 1, 2].map(|at| median(rounds.iter().map(|round| round.0[at])));
        let is_true = rounds.iter().all(|round| round.1);
        // The chart is of defaults, and of speed that is not borrowed time.
        if is_true && contender.name != "nivis, cached" {
            bars.push((contender.name, [1, 2].map(|at| Some(1e3 / times[at]))));
        }
        let (times, truth) = (times.map(figure), if is_true { "true" } else { "ahead" });
        let repeats = crate::throughput::repeats(contender, 2).to_string();
        table::row(
            [contender.name.to_owned()].into_iter().chain(times).chain([truth.into(), repeats]),
        );
    }
    chart::write_bars("defaults", &bars, [1, 2]);
}

/// A minute from a cold start, between two runs of the best peer whose timestamps are true.
pub fn minute() {
    let (folder, postgres) = (tempfile::tempdir().unwrap(), Server::postgres(&["fsync=on"], None));
    let peers = field::peers();
    let best_peer = |threads| {
        let runs =
            peers.iter().map(|it| race(it, &*(it.build)(), threads, Duration::from_millis(250)));
        1e3 / runs.filter(|run| run.1).map(|run| run.0).fold(f64::MAX, f64::min)
    };
    let columns =
        ["Store (threads)", "Million IDs/s", "Times the best peer", "In the first second"];
    let more = ["Nodes", "Furthest ahead", "True from"];
    table::header("A minute under load", columns.into_iter().chain(more));
    let stores = [
        ("Directory", folder.path().display().to_string()),
        ("PostgreSQL", postgres.postgres_url()),
    ];
    for ((name, store), threads) in stores.iter().flat_map(|store| [(store, 1), (store, 2)]) {
        let (before, run, after) =
            (best_peer(threads), sustain(store, threads), best_peer(threads));
        table::row([
            format!("{name} ({threads})"),
            figure(run.rate),
            figure(run.rate / before.max(after)),
            figure(run.first_rate),
            run.nodes.to_string(),
            format!("{} ms", run.furthest_ahead),
            format!("{:.1} s", run.true_from.as_secs_f64()),
        ]);
    }
}

#[derive(Default)]
struct Run {
    /// These two are in millions a second.
    rate: f64,
    first_rate: f64,
    nodes: u64,
    furthest_ahead: i64,
    true_from: Duration,
}

fn sustain(store: &str, threads: usize) -> Run {
    let began = Instant::now();
    let ids = Generator::open(store).unwrap();
    let (count, stop, mut run) = (AtomicU64::new(0), AtomicBool::new(false), Run::default());
    // It checks that IDs increase. It keeps those of one tick in 256, to compare with the other thread's.
    let draw = || {
        let (mut last, mut kept) = (Id::MIN, Vec::new());
        while !stop.load(Ordering::Relaxed) {
            for _ in 0..8192 {
                let id = black_box(ids.next_id().unwrap());
                assert!(std::mem::replace(&mut last, id) < id);
                if id.as_u64() >> 22 & 255 == 0 {
                    kept.push(id);
                }
            }
            count.fetch_add(8192, Ordering::Relaxed);
        }
        kept
    };
    let rate = || count.load(Ordering::Relaxed) as f64 / began.elapsed().as_secs_f64() / 1e6;
    let kept = thread::scope(|scope| {
        let drawing = scope.spawn(|| together(threads, draw).concat());
        while began.elapsed() < MINUTE {
            thread::sleep(Duration::from_millis(50));
            let status = ids.status();
            run.nodes = run.nodes.max(status.node_count());
            run.furthest_ahead = run.furthest_ahead.max(status.skew_millis());
            if status.skew_millis() > TRUE_MILLIS {
                run.true_from = began.elapsed();
            }
            if began.elapsed().as_secs() < 1 {
                run.first_rate = rate();
            }
        }
        run.rate = rate();
        stop.store(true, Ordering::Relaxed);
        drawing.join().unwrap()
    });
    assert_eq!(duplicates(kept), 0);
    run
}
