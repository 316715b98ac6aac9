//! Real engines and the real protocol against a simulated store, under a seeded scheduler. It
//! steps clocks; crashes, pauses, copies and restores holders; loses replies; and has writes land late, or
//! be visible and then vanish. `scripts/sabotage` shows that it catches a broken protocol.

mod fleet;
mod oracle;
mod promise;
mod reserving;
mod store;
mod traces;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use oracle::Oracle;
use reserving::Database;
use store::{Kind, Store};
use traces::Holder;

use super::leased_engine::LeasedEngine;
use super::protocol::{Action, Request};
use crate::clock::{Clock, Dial};
use crate::engine::{Demand, Engine, Setup};
use crate::error::Error;
use crate::layout::{Layout, Pool};
use crate::lockfree::Batch;
use crate::store::record::{Contents, Record, Swap};
use crate::time::{LEAST_RESTORE, Micros, Now};

const START: Micros = Micros::secs(1_800_000_000);
/// Few, so that holders meet; and enough for them to grow.
const NODES: u64 = 6;
const NODES_TO_GROW_IN: u64 = 48;
const PROCESSES: usize = 5;
const LONGEST_TERM: Micros = Micros::millis(200);
/// How far ahead leads and the floors of crashed holders can put a timestamp here. The wrong
/// clocks are wrong by far more.
const FURTHEST_AHEAD: Micros = Micros::secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
enum WrongClocks {
    None,
    TheStores,
    OneHosts,
    /// Only uniqueness and order are promised.
    All,
}

struct Process {
    name: u64,
    setup: Setup,
    dial: Dial,
    holder: Holder,
    generator: LeasedEngine,
    /// What it has read and not yet acted on.
    view: Option<(Contents, Now)>,
    closing: bool,
    last_id: u64,
}

/// How often each thing happened.
type Tally = BTreeMap<&'static str, u64>;

struct World<'a> {
    random: Rng,
    layout: Layout,
    nodes: u64,
    /// Whether claims wait, as they do on a real clock. Most runs of a few seconds must do without.
    waits: bool,
    wrong: WrongClocks,
    time: Micros,
    store: Store,
    in_flight: Vec<Swap>,
    /// A process's memory, which has stood still since it was saved.
    snapshot: Option<Process>,
    database: Option<Database>,
    oracle: Oracle,
    tally: &'a mut Tally,
}

impl<'a> World<'a> {
    fn new(random: Rng, layout: Layout, store: Store, tally: &'a mut Tally) -> Self {
        let (in_flight, snapshot, database, oracle) = Default::default();
        let (wrong, time) = (WrongClocks::None, START);
        Self {
            random,
            layout,
            nodes: NODES,
            waits: true,
            wrong,
            time,
            store,
            in_flight,
            snapshot,
            database,
            oracle,
            tally,
        }
    }

    fn count(&mut self, what: &'static str, happened: bool) {
        *self.tally.entry(what).or_default() += u64::from(happened);
    }

    fn has_right_clock(&self, host: usize) -> bool {
        self.wrong != WrongClocks::All && (self.wrong != WrongClocks::OneHosts || host != 0)
    }

    fn clock_error(&mut self) -> Micros {
        if self.wrong != WrongClocks::All {
            return Micros::secs(self.random.choice([0, 0, 0, 28_800, 31_536_000, -3600]).unwrap());
        }
        let reach = self.random.choice([0, 5, 500, 100_000]).unwrap();
        Micros::millis(self.random.i64(-reach..=reach))
    }

    fn some_wall(&mut self, host: usize) -> Micros {
        self.time + if self.has_right_clock(host) { Micros::ZERO } else { self.clock_error() }
    }

    fn spawn(&mut self, host: usize) -> Process {
        // A block of nodes does not grow.
        let is_block = self.random.u32(0..if self.nodes == NODES { 2 } else { 8 }) == 0;
        let width = if is_block { self.layout.max_node_count().min(2) } else { 1 };
        let term = Micros(self.random.i64(40_000..LONGEST_TERM.0));
        self.spawn_with(host, self.nodes, width, term)
    }

    fn spawn_with(&mut self, host: usize, nodes: u64, width: u64, term: Micros) -> Process {
        let (clock, dial) = Clock::manual(self.some_wall(host).system_time());
        let (layout, max_lead) = (self.layout, Micros::millis(self.random.i64(0..60)));
        let setup = Setup { layout, node_count: width, clock, max_lead };
        let pool = Pool { first: 0, last: nodes - width, step: width, width };
        let generator = self.generator(Engine::new(&setup, None).unwrap());
        let random = (self.store.kind == Kind::Server).then(|| self.random.u64(..));
        let holder = Holder::new(self.request(pool, term, random), generator.engine.now());
        let name = self.random.u64(..);
        self.oracle.started(name);
        Process { name, setup, dial, holder, generator, view: None, closing: false, last_id: 0 }
    }

    fn request(&self, pool: Pool, term: Micros, random: Option<u64>) -> Request {
        Request {
            layout: self.layout,
            pool,
            term,
            first_term: term,
            holder: "web-1:42".into(),
            random,
            may_grow: pool.width == 1,
            container: None,
            waits: self.waits,
        }
    }

    fn generator(&mut self, engine: Engine) -> LeasedEngine {
        let mut random = self.random.fork();
        LeasedEngine {
            engine: Arc::new(engine),
            lease: Default::default(),
            extras: Vec::new(),
            random: Box::new(move || Ok(random.u64(..))),
            exclude_storeless: Box::new(|_| Some(Micros::ZERO)),
        }
    }

    fn end(&mut self, process: &Process) {
        self.oracle.ended(process.name);
        self.store.unlock_all_but(process.name, &[]);
    }

    fn restart(&mut self, process: &mut Process, host: usize) {
        self.end(process);
        *process = self.spawn(host);
    }

    /// A second instance of a process's memory.
    fn copy(&mut self, of: &Process) -> Process {
        let then = of.generator.engine.now();
        let (clock, dial) = Clock::manual(START.system_time());
        dial.advance(then.steady.duration());
        dial.set_wall(then.wall.system_time());
        let setup = Setup { clock, ..of.setup.clone() };
        let generator = self.generator(of.generator.engine.copy(&setup));
        let (name, holder) = (self.random.u64(..), of.holder.clone());
        self.oracle.started(name);
        Process {
            name,
            setup,
            dial,
            holder,
            generator,
            view: None,
            closing: false,
            last_id: of.last_id,
        }
    }

    /// The two may overlap in what is already granted.
    fn copy_that_runs_at_once(&mut self, of: &Process) -> Process {
        for node in of.holder.all_nodes() {
            self.oracle.shared(node, self.store.durable.record(node).unwrap().ceiling);
        }
        self.count("copies", true);
        self.copy(of)
    }

    /// A copy of the snapshot, if its lease is over. It may overlap with nobody.
    fn restore_late(&mut self) -> Option<Process> {
        let is_over = |process: &mut Process| {
            let engine = &process.generator.engine;
            self.layout.start_of(engine.word().ceiling()) + self.layout.tick < self.time
                && engine.now().wall + LEAST_RESTORE < self.time
        };
        let snapshot = self.snapshot.take_if(is_over)?;
        let restored = self.copy(&snapshot);
        restored.dial.set_wall(self.time.system_time());
        self.count("late restores", true);
        self.snapshot = self.random.bool().then_some(snapshot);
        Some(restored)
    }

    fn generate(&mut self, process: &mut Process, host: usize) {
        (0..self.random.u32(1..20)).for_each(|_| self.generate_once(process, host));
    }

    fn generate_once(&mut self, process: &mut Process, host: usize) {
        let engine = &process.generator.engine;
        if let Ok(run) = engine.try_next(Batch(self.random.u64(1..40))) {
            assert!(run.first > process.last_id, "a process's IDs fell");
            let block = |id| self.layout.node_of(id) / process.setup.node_count;
            let moved = process.last_id > 0 && block(process.last_id) != block(run.first);
            process.last_id = run.last;
            let time = self.layout.start_of(engine.masks().tick_of(run.first));
            for node in self.layout.node_of(run.first)..=self.layout.node_of(run.last) {
                self.oracle.used(process.name, node, time, Some(&self.store.durable));
            }
            let truthful = self.time - self.layout.tick..self.time + FURTHEST_AHEAD;
            assert!(!self.has_right_clock(host) || truthful.contains(&time), "an untrue timestamp");
            self.count("runs", true);
            self.count("moves", moved);
        }
    }

    /// Any demand at all, since it may be out of date.
    fn review(&mut self, process: &mut Process) {
        let (is_sustained, most_blocks) = (self.random.u32(0..3) == 0, self.random.u64(1..3));
        process.view = None;
        process.holder.review(Demand { is_sustained, most_blocks }, process.generator.engine.now());
    }

    /// Says whether it is done.
    fn talk(&mut self, process: &mut Process, misfortune: u32) -> bool {
        matches!(self.call_the_store(process, misfortune), Ok(Action::Done))
    }

    /// One read, or one write that has bad luck `misfortune` times in ten. Returns what is left to do.
    fn call_the_store(&mut self, process: &mut Process, misfortune: u32) -> Result<Action, Error> {
        let Some((mut view, now)) = process.view.take() else {
            self.store.unlock_all_but(process.name, &process.holder.all_nodes());
            let view = self.store.read(process.holder.begin_a_read(), process.name, self.time);
            process.view = Some((view, process.generator.engine.now()));
            return Ok(Action::Read);
        };
        let engine = process.generator.engine.clone();
        let sizes = || (engine.node_count(), engine.events().lost_leases.get());
        let before = sizes();
        let action = match process.closing {
            true => process.holder.release(&view, now, process.generator.engine.close()),
            false => process.holder.keep(&view, now, &mut process.generator),
        };
        let (after, word) = (sizes(), engine.word());
        let times =
            self.layout.start_of(word.tick())..self.layout.start_of(word.ceiling_of_added_nodes());
        let added = word.added_nodes().filter(|_| !engine.is_closed());
        added.for_each(|bits| self.oracle.may_use(self.layout.node_of(bits), &times));
        if after.0 != before.0 {
            self.count(if after.0 > before.0 { "growths" } else { "shrinkings" }, true);
            let has_lost_one = after.1 > before.1 && !process.holder.nodes().is_empty();
            self.count("lost extra nodes", has_lost_one);
        }
        let Ok(Action::Write(swap)) = action else { return action };
        let unlucky = self.random.u32(0..10) < misfortune;
        if unlucky && self.store.kind != Kind::Directory && self.random.bool() {
            self.in_flight.push(swap);
        } else if !self.store.write(&swap, process.name) {
            process.holder.refused(&swap);
        } else if !unlucky {
            self.store.make_durable();
            process.holder.acknowledged(&swap, process.generator.engine.now());
            view.texts.insert(swap.key, swap.new);
            process.view = Some((view, now));
        }
        Ok(Action::Read)
    }

    fn pass(&mut self, time: Duration, processes: &[Process]) {
        self.time = self.time + time.into();
        processes.iter().for_each(|process| process.dial.advance(time));
    }

    fn run_one_event(&mut self, processes: &mut [Process], host: usize) {
        let (kind, process) = (self.store.kind, &mut processes[host]);
        match self.random.u32(0..400) {
            0 | 1 => self.restart(process, host),
            2 | 3 => process.closing = true,
            4..8 => process.dial.set_wall(self.some_wall(host).system_time()),
            8 if matches!(self.wrong, WrongClocks::TheStores | WrongClocks::All) => {
                self.store.clock_error = self.clock_error();
                self.count("jumps of the store's clock", kind != Kind::Directory);
            }
            9 if kind == Kind::Server && self.can_be_copied(process, host) => {
                let (copy, other) =
                    (self.copy_that_runs_at_once(process), host % (PROCESSES - 1) + 1);
                self.end(&std::mem::replace(&mut processes[other], copy));
            }
            9 if kind == Kind::Directory => {
                let broken = self.store.break_lock(self.random.u64(0..self.nodes));
                self.count("broken locks", broken);
            }
            10 if kind == Kind::Server && self.random.u32(0..8) == 0 => {
                self.store.restarts += 1;
                self.count("restarts of the store", true);
            }
            11..20 if kind != Kind::Directory => {
                let vanished = self.store.fail_over();
                self.count("vanished writes", vanished);
            }
            20..28 if !self.in_flight.is_empty() => {
                let swap = self.in_flight.swap_remove(self.random.usize(..self.in_flight.len()));
                let landed = self.store.write(&swap, 0);
                self.count("late writes", landed);
            }
            28 if kind == Kind::Server && self.wrong == WrongClocks::None && host != 0 => {
                if let Some(restored) = self.restore_late() {
                    self.end(&std::mem::replace(process, restored));
                } else if self.snapshot.is_none() && self.can_be_copied(process, host) {
                    self.snapshot = Some(self.copy(process));
                }
            }
            // A node that is given back is a minute ahead, so timestamps are not true there.
            29..36 if self.wrong == WrongClocks::All => self.run_the_database(),
            28..80 => {
                let time = Duration::from_micros(self.random.u64(0..20_000));
                self.pass(time, processes);
            }
            80..90 if self.nodes == NODES_TO_GROW_IN => self.review(process),
            90..100
                if kind == Kind::Directory
                    && process.generator.engine.word().added_nodes().count() > 0 =>
            {
                let extra = process.holder.all_nodes().pop().unwrap_or(0);
                self.store.break_lock(extra);
                self.take_over(extra);
            }
            80..180 => self.generate(process, host),
            _ if self.talk(process, 3) && process.closing => self.restart(process, host),
            _ => {}
        }
    }

    /// Another process gets a free node, makes an ID at its floor, and ends.
    fn take_over(&mut self, node: u64) {
        let name = self.random.u64(..);
        let (view, tick) = (self.store.read(None, name, self.time), self.layout.tick);
        let Some(old) = view.record(node).ok().filter(|old| old.reservation().is_none()) else {
            return;
        };
        let time = self.layout.start_of(self.layout.tick_from(old.ceiling));
        let swap = view.replace(node, Record { ceiling: time + tick, token: None, ..old }).0;
        if self.store.write(&swap, name) {
            self.store.make_durable();
            self.oracle.started(name);
            self.oracle.used(name, node, time, None);
            self.oracle.taken_over(node, time);
        }
    }

    /// A snapshot is taken of a process that holds its node, on a host that is like the others.
    fn can_be_copied(&mut self, process: &mut Process, host: usize) -> bool {
        process.view = None;
        host != 0 && !process.closing && (0..20).any(|_| self.talk(process, 0))
    }

    /// A term and a minute after the last holder has died, a newcomer can have any node.
    fn check_that_every_node_frees(&mut self, processes: &[Process]) {
        processes.iter().for_each(|process| self.end(process));
        self.store.clock_error = Micros::ZERO;
        let later = self.time + LONGEST_TERM + Micros::secs(60);
        let contents = self.store.read(None, 0, later);
        for node in 0..self.nodes {
            let record = contents.record(node).unwrap();
            let held = contents.held_for(node, &record, later, LONGEST_TERM).is_some();
            assert!(!held && record.ceiling <= later, "node {node} never frees");
        }
    }
}

fn simulate(seed: u64, tally: &mut Tally) {
    use WrongClocks::{All, None, OneHosts, TheStores};
    let mut random = Rng::with_seed(seed);
    let layouts = [
        "time:41,node:4,seq:4",
        "time:41,node:4,seq:4",
        "time:39,seq:4,node:4,tick:10ms",
        "node:4,time:41,seq:4",
        "time:41,node:6,seq:3",
        "time:41,node:6,seq:3",
    ];
    let layout: Layout = random.choice(layouts).unwrap().parse().unwrap();
    let nodes = if layout.max_node() < NODES_TO_GROW_IN { NODES } else { NODES_TO_GROW_IN };
    // A directory's users share one clock.
    let settings = [
        (Kind::Directory, None),
        (Kind::Directory, All),
        (Kind::Server, None),
        (Kind::Server, TheStores),
        (Kind::Server, OneHosts),
        (Kind::Server, All),
    ];
    let (kind, wrong) = settings[seed as usize % settings.len()];
    let mut store = Store::new(kind);
    if kind == Kind::Server && random.u32(0..4) > 0 {
        // Holders then move to the main lane during the run.
        store = store.with_a_change(&layout, START + Micros::millis(random.i64(0..3000)));
    }
    let waits = random.u32(0..8) == 0 || traces::are_wanted();
    let mut world = World { wrong, nodes, waits, ..World::new(random, layout, store, tally) };
    let mut processes: Vec<_> = (0..PROCESSES).map(|host| world.spawn(host)).collect();
    let mut paused = 0;
    for _ in 0..4000 {
        let host = (paused + world.random.usize(1..PROCESSES)) % PROCESSES;
        if world.random.u32(0..100) == 0 {
            paused = host;
        } else {
            world.run_one_event(&mut processes, host);
        }
    }
    if wrong != All {
        world.check_that_every_node_frees(&processes);
    }
}

fn seeds(usually: u64) -> u64 {
    std::env::var("SIMULATION_SEEDS").map_or(usually, |seeds| seeds.parse().unwrap())
}

#[test]
fn the_promises_hold_under_every_fault() {
    let mut tally = Tally::new();
    for seed in 0..seeds(400) {
        println!("seed {seed}");
        simulate(seed, &mut tally);
    }
    // The faults did happen, and IDs were made in spite of them.
    assert!(tally.len() == 13 && tally.values().all(|&count| count > 30), "{tally:?}");
    assert!(tally["runs"] > 100_000, "{tally:?}");
}
