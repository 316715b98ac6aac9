//! The generator against the mutex baseline, for work on the hot path. The published ratios
//! come from `benches/peers`, which interleaves its runs.

#[path = "support/mutex.rs"]
mod mutex;

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, Throughput};
use mutex::{CounterClock, MutexGenerator, SystemClock};
use nivis::{Builder, Clock, Generator, Id, Layout};

/// A sequence too wide to fill, so that the code is timed and not the layout's cap.
const WIDE: &str = "time:38,node:3,seq:22";

/// Runs `work` on each of `threads` threads at once, and gives the results and the time taken.
fn together<T: Send>(threads: u64, work: impl Fn() -> T + Sync) -> (Vec<T>, Duration) {
    let barrier = Barrier::new(threads as usize);
    let timed = || {
        barrier.wait();
        (Instant::now(), work(), Instant::now())
    };
    let done: Vec<_> = thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(timed)).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let span =
        done.iter().map(|run| run.2).max().unwrap() - done.iter().map(|run| run.0).min().unwrap();
    (done.into_iter().map(|run| run.1).collect(), span)
}

/// Checks that the IDs are unique, then times them. `drawer` is called once on each thread.
fn bench<D: FnMut() -> u64>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    drawer: impl Fn() -> D + Sync,
) {
    for threads in [1, 2, 8] {
        let mut all =
            together(threads, || std::iter::repeat_with(drawer()).take(50_000).collect::<Vec<_>>())
                .0
                .concat();
        all.sort_unstable();
        assert!(all.is_sorted_by(|a, b| a < b), "{name} repeated an ID");
        group.bench_function(BenchmarkId::new(name, threads), |bencher| {
            bencher.iter_custom(|count| {
                let draw = || {
                    std::iter::repeat_with(drawer())
                        .take(count.div_ceil(threads) as usize)
                        .for_each(|id| _ = black_box(id))
                };
                together(threads, draw).1
            });
        });
    }
}

fn bench_shared(group: &mut BenchmarkGroup<'_, WallTime>, name: &str, builder: Builder) {
    let ids = builder.build().unwrap();
    bench(group, name, || || ids.next_id().unwrap().as_u64());
}

fn main() {
    let criterion = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(300));
    let mut criterion = criterion.measurement_time(Duration::from_secs(1)).configure_from_args();
    let wide = Generator::builder(WIDE.parse().unwrap()).without_store().node(1);

    let mut group = criterion.benchmark_group("wide");
    group.throughput(Throughput::Elements(1));
    let (classic, on_counter) = (
        MutexGenerator::<_, 3, 22>::new(SystemClock),
        MutexGenerator::<_, 3, 22>::new(CounterClock::default()),
    );
    bench(&mut group, "mutex", || || classic.next_id());
    bench(&mut group, "mutex on our clock", || || on_counter.next_id());
    bench_shared(&mut group, "shared", wide.clone());
    bench_shared(&mut group, "shared, cached", wide.clone().clock(Clock::cached()));
    bench_shared(&mut group, "sharded", wide.clone().sharded());
    let ids = wide.clock(Clock::cached()).build().unwrap();
    bench(&mut group, "local, cached", || {
        let mut local = ids.local();
        move || local.next_id().unwrap().as_u64()
    });
    let mut batch = [Id::MIN; 1024];
    group.throughput(Throughput::Elements(1024));
    group.bench_function("fill", |bencher| {
        bencher.iter(|| ids.fill(black_box(&mut batch)).unwrap())
    });
    group.finish();

    // 4,096,000 a second is all that this layout holds.
    let mut group = criterion.benchmark_group("capped");
    group.throughput(Throughput::Elements(1));
    bench_shared(&mut group, "shared", Generator::builder(Layout::DEFAULT).without_store().node(1));
    group.finish();
    criterion.final_summary();
}
