//! IDs here read in hex as tick, node, and three digits of sequence. Each model starts in tick 5,
//! on node 7, with a lease up to tick 20.

mod growth;
mod orderings;
mod pulse;
mod runs;
mod word;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use loom::thread::{self, JoinHandle};

use crate::clock::{Clock, Dial, Mode};
use crate::engine::{Caller, Engine, Setup};
use crate::error::ErrorKind;
use crate::lockfree::{Batch, Bounds, IdSource, LocalRun, OneId, Shard, Shards};
use crate::time::{Grant, Micros, Tick};

const TICK: Duration = Duration::from_millis(1);

/// Explores the interleavings with up to three preemptions. `check` names the case that each one
/// turned out to be, and all of `cases` must come up: loom can miss one without a word.
fn model(cases: &[&str], check: impl Fn() -> &'static str + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    // With either of these set from the environment, loom could stop early and still pass.
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.preemption_bound = Some(3);
    let reached = Arc::new(Mutex::new(BTreeSet::new()));
    let noted = reached.clone();
    builder.check(move || {
        let case = check();
        noted.lock().unwrap().insert(case);
    });
    let reached = reached.lock().unwrap();
    assert!(cases.iter().all(|case| reached.contains(case)), "reached only {reached:?}");
}

struct Rig {
    engine: Engine,
    shards: Shards,
    /// One on its own.
    shard: Shard,
    dial: Dial,
    counter: Arc<quanta::Mock>,
}

impl Rig {
    /// The last ID is `0x57000 + sequence`, and the clock is known to be in its tick.
    fn new(mode: Mode, sequence: u64) -> Arc<Self> {
        Self::with_lead(mode, sequence, Micros::ZERO)
    }

    fn with_lead(mode: Mode, sequence: u64, max_lead: Micros) -> Arc<Self> {
        let layout = "time:16,node:4,seq:12,epoch:0".parse().unwrap();
        let (clock, dial) = Clock::manual(at(5).system_time());
        let (counter, mock) = quanta::Clock::mock();
        let clock = Clock { mode, ..clock };
        let mut engine =
            Engine::new(&Setup { layout, node_count: 1, clock, max_lead }, None).unwrap();
        engine.move_to(7, at(5), at(20)).unwrap();
        engine.extend(grant(20, 5));
        match mode {
            Mode::Precise => engine = engine.with_counter(counter),
            Mode::Cached => _ = engine.announce_tick(Micros::MIN),
            _ => {}
        }
        // In a busy tick, step 3 leaves a deadline on the counter.
        if mode == Mode::Precise {
            engine.word().mark_busy(engine.word().last());
        }
        let rest = &mut Batch(0x57000 + sequence - engine.word().last());
        engine.next_by_clocks(rest, Caller::New).unwrap();
        Arc::new(Self {
            engine,
            shards: Shards::new(1),
            shard: Shard::default(),
            dial,
            counter: mock,
        })
    }

    fn pass(&self, ticks: u32) {
        self.dial.advance(ticks * TICK);
        self.counter.increment(ticks * TICK);
    }

    fn ids(&self, count: usize) -> Vec<u64> {
        (0..count).filter_map(|_| self.engine.try_next(OneId).ok()).collect()
    }

    fn sharded_ids(&self, count: usize) -> Vec<u64> {
        (0..count).filter_map(|_| self.engine.try_next(Some(&self.shards)).ok()).collect()
    }

    /// It makes the tick busy first, so that the thread takes runs.
    fn ids_of_runs(&self, count: usize) -> Vec<u64> {
        let word = self.engine.word();
        word.mark_busy(word.last());
        let next = |_| Some(&self.shards).next(word, Bounds::at(Tick(5))).ok();
        (0..count).filter_map(next).collect()
    }

    /// What a thread with no earlier ID cuts from the shard.
    fn cut(&self, want: u64) -> Vec<u64> {
        let run = self.shard.next_run(self.engine.word(), Bounds::at(Tick(5)), want, 0);
        run.map_or(Vec::new(), |run| (run.first..=run.last).collect())
    }

    fn batch(&self, want: u64) -> Vec<u64> {
        self.engine.try_next(Batch(want)).map_or(Vec::new(), |run| (run.first..=run.last).collect())
    }

    /// A local run that has one ID left.
    fn local_run(&self) -> LocalRun {
        let mut run = LocalRun::EMPTY;
        self.engine.word().mark_busy(self.engine.word().last());
        (0..2).for_each(|_| _ = (&mut run).next(self.engine.word(), Bounds::at(Tick(5))).unwrap());
        run
    }

    fn refusal(&self) -> ErrorKind {
        self.engine.try_next(OneId).unwrap_err().kind()
    }
}

fn at(tick: i64) -> Micros {
    Micros::millis(tick)
}

/// A lease up to the tick `ceiling`, for a wall clock that started in the tick `start`.
fn grant(ceiling: i64, start: i64) -> Grant {
    Grant { ceiling: at(ceiling), wall_minus_steady: at(start), jump_limit: at(start + 10) }
}

fn tick_of(id: u64) -> u64 {
    id >> 16
}

fn node_of(id: u64) -> u64 {
    id >> 12 & 0xf
}

fn spawn<S: 'static, T: 'static>(
    shared: &Arc<S>,
    work: impl FnOnce(&S) -> T + 'static,
) -> JoinHandle<T> {
    let shared = shared.clone();
    thread::spawn(move || work(&shared))
}

/// Runs the two at once, each on a thread of its own, so that neither has a run from before.
fn race<A: 'static, B: 'static>(
    rig: &Arc<Rig>,
    first: impl FnOnce(&Rig) -> A + 'static,
    second: impl FnOnce(&Rig) -> B + 'static,
) -> (A, B) {
    let (first, second) = (spawn(rig, first), spawn(rig, second));
    (first.join().unwrap(), second.join().unwrap())
}

/// Each thread's IDs increase, and no two threads share one. Returns all, sorted.
#[track_caller]
fn unique_and_ordered(threads: &[&[u64]]) -> Vec<u64> {
    assert!(threads.iter().all(|ids| ids.is_sorted_by(|a, b| a < b)), "out of order: {threads:x?}");
    let mut all = threads.concat();
    all.sort_unstable();
    assert!(all.is_sorted_by(|a, b| a < b), "a duplicate: {threads:x?}");
    all
}

/// Which of two threads got the smaller ID.
fn winner(first: &[u64], second: &[u64]) -> &'static str {
    if first < second { "first" } else { "second" }
}

const EITHER: &[&str] = &["first", "second"];
