//! A fleet of eight processes under every fault at once: on four nodes, or growing in a larger pool.
//!
//! `DRILL_SEED` picks the faults. `DRILL_IDS` makes each store's drill go on until it has made
//! that many IDs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::Process;
use crate::replicated::Replicated;
use crate::*;

for_every_store!(no_two_processes_use_one_node_in_one_tick);

#[test]
fn with_postgres_failovers() {
    drill("PostgreSQL with a standby", Replicated::new(Kind::Postgres));
}

#[test]
fn with_sentinel_failovers() {
    drill("Redis with Sentinel", Replicated::new(Kind::Redis));
}

#[test]
fn with_etcd_losing_its_leader() {
    drill("etcd with three members", Replicated::new(Kind::Etcd));
}

#[test]
fn with_zookeeper_losing_its_leader() {
    drill("ZooKeeper with three members", Replicated::new(Kind::ZooKeeper));
}

#[test]
fn growing_in_a_directory() {
    drill_of(GROWING, "Directory, growing", Place::new(Kind::Directory));
}

#[test]
fn growing_with_postgres_failovers() {
    drill_of(GROWING, "PostgreSQL with a standby, growing", Replicated::new(Kind::Postgres));
}

fn no_two_processes_use_one_node_in_one_tick(place: Place) {
    drill(&format!("{:?}", place.kind), place);
}

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    nodes: u64,
    sequence_bits: u32,
}

const CROWDED: Shape = Shape { nodes: 4, sequence_bits: 12 };
/// Each process needs several nodes, and the pool has too few for all of them.
const GROWING: Shape = Shape { nodes: 32, sequence_bits: 6 };

/// A store that the drill can break.
trait Target {
    /// A proxy before each server, and the URL that leads through them.
    fn connect(&self, seed: u64) -> (Vec<Proxy>, String);

    /// Has it fail, stay away for about `outage`, and come back.
    fn fail(&mut self, outage: Duration);

    /// Whether it keeps every write that it acknowledged. If not, clocks must be right.
    fn is_durable(&self) -> bool {
        true
    }
}

impl Target for Place {
    fn connect(&self, seed: u64) -> (Vec<Proxy>, String) {
        let (proxy, url) = self.proxied(seed);
        (Vec::from_iter(proxy), url)
    }

    fn fail(&mut self, outage: Duration) {
        self.crash();
        sleep(outage);
        self.restart();
    }
}

impl Target for Replicated {
    fn connect(&self, seed: u64) -> (Vec<Proxy>, String) {
        let proxies: Vec<_> = self.ports().into_iter().map(|port| Proxy::to(port, seed)).collect();
        let url = self.url_at(proxies.iter().map(|proxy| proxy.port));
        (proxies, url)
    }

    fn fail(&mut self, outage: Duration) {
        self.fail_over(outage);
    }

    fn is_durable(&self) -> bool {
        self.kind != Kind::Redis
    }
}

const TERM: Duration = Duration::from_millis(1500);

/// Where one process after another runs.
struct Host {
    process: Option<Process>,
    proxies: Vec<Proxy>,
    url: String,
    clock: FakeClock,
    shape: Shape,
    /// One for each process so far.
    logs: Vec<PathBuf>,
}

impl Host {
    /// Kills the process, which must not have ended by itself, and starts another.
    fn respawn(&mut self, folder: &Path, number: usize) {
        self.stop();
        self.logs.push(folder.join(format!("host-{number}-{}", self.logs.len())));
        let mut command = Command::new(env!("CARGO_BIN_EXE_holder"));
        command
            .args([&self.url, &TERM.as_millis().to_string()])
            .args([self.shape.nodes.to_string(), self.shape.sequence_bits.to_string()])
            .stdout(File::create(self.logs.last().unwrap()).unwrap())
            .stderr(File::create(self.logs.last().unwrap().with_extension("notes")).unwrap());
        self.process = Some(Process(self.clock.apply(&mut command).spawn().unwrap()));
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let notes = fs::read_to_string(self.logs.last().unwrap().with_extension("notes"));
            let notes = notes.unwrap();
            let panic = notes.split_once("panicked").unwrap_or_default().1;
            assert_eq!(process.0.try_wait().unwrap(), None, "a holder failed{panic}");
        }
    }

    fn signal(&self, name: &str) {
        servers::signal(self.process.as_ref().unwrap().0.id(), name);
    }

    fn set(&self, fault: Fault) {
        self.proxies.iter().for_each(|proxy| proxy.set(fault));
    }

    /// How many IDs each of its processes has made.
    fn made(&self) -> Vec<u64> {
        let total =
            |log: String| log.lines().rev().find_map(|line| line.split_once(' ')?.1.parse().ok());
        self.logs.iter().map(|log| total(fs::read_to_string(log).unwrap()).unwrap_or(0)).collect()
    }
}

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(0, |value| value.parse().unwrap())
}

fn drill(name: &str, store: impl Target) {
    drill_of(CROWDED, name, store);
}

fn drill_of(shape: Shape, name: &str, mut store: impl Target) {
    let mut random = fastrand::Rng::with_seed(setting("DRILL_SEED"));
    let folder = tempfile::tempdir().unwrap();
    let mut hosts = [(); 8].map(|()| {
        let (proxies, url) = store.connect(random.u64(..));
        Host {
            process: None,
            proxies,
            url,
            clock: FakeClock::ahead_by(if store.is_durable() { random.i64(-1..=1) } else { 0 }),
            shape,
            logs: Vec::new(),
        }
    });
    for (number, host) in hosts.iter_mut().enumerate() {
        host.respawn(folder.path(), number);
        host.set(Fault::Flaky);
    }
    let made = |hosts: &[Host]| hosts.iter().flat_map(Host::made).sum::<u64>();
    let mut rounds = 0;
    while rounds < 2 || made(&hosts) < setting("DRILL_IDS") {
        if shape == GROWING {
            // A failure of the store stops growth for some seconds, so each round waits for it.
            let before = check(&hosts).2;
            eventually("growth", || (sleep(SECOND), (check(&hosts).2 > before).then_some(())).1);
        }
        round_of_faults(&mut hosts, &mut store, folder.path(), &mut random);
        rounds += 1;
    }

    for host in &hosts {
        host.set(Fault::None);
        host.clock.set(0);
    }
    let before = hosts.each_ref().map(Host::made);
    for (host, before) in hosts.iter().zip(before) {
        eventually("every process to make IDs again", || (host.made() > before).then_some(()));
    }
    hosts.iter_mut().for_each(Host::stop);
    let (ticks, moves, extra) = check(&hosts);
    let processes: usize = hosts.iter().map(|host| host.logs.len()).sum();
    println!(
        "{name}: {} IDs, {ticks} node-ticks, {processes} processes, {rounds} rounds, {moves} node changes, \
         {extra} node-ticks of extra nodes",
        made(&hosts)
    );
    let (share, longest) = availability(&hosts);
    println!("{name}: {:.1}% of calls succeeded, the longest took {longest} ms", 100.0 * share);
}

/// The share of requests that got their IDs, and the longest one in milliseconds.
fn availability(hosts: &[Host]) -> (f64, u64) {
    let (mut served, mut failed, mut longest) = (0, 0, 0);
    for log in hosts.iter().flat_map(|host| &host.logs) {
        let notes = fs::read_to_string(log.with_extension("notes")).unwrap();
        let last = notes.lines().last().unwrap_or("0 0 0");
        let figures: Vec<u64> = last.split(' ').map(|figure| figure.parse().unwrap()).collect();
        (served, failed) = (served + figures[0], failed + figures[1]);
        longest = longest.max(figures[2]);
    }
    (served as f64 / (served + failed) as f64, longest)
}

/// Every fault once, in random order. Each strikes a host that is making IDs, and lasts long
/// enough for another to take its node.
fn round_of_faults(
    hosts: &mut [Host],
    store: &mut impl Target,
    folder: &Path,
    random: &mut fastrand::Rng,
) {
    let mut faults = ["kill", "stop", "cut", "step", "leap", "store"];
    random.shuffle(&mut faults);
    for fault in faults {
        let sizes = |hosts: &[Host]| {
            hosts
                .iter()
                .map(|host| host.logs.last().unwrap().metadata().unwrap().len())
                .collect::<Vec<_>>()
        };
        let before = sizes(hosts);
        let number = eventually("a host at work", || {
            let busy = sizes(hosts)
                .into_iter()
                .zip(&before)
                .enumerate()
                .filter(|(_, (now, before))| now > before);
            random.choice(busy.map(|(number, _)| number).collect::<Vec<_>>())
        });
        let host = &mut hosts[number];
        match fault {
            "kill" => host.respawn(folder, number),
            "stop" => {
                host.signal("STOP");
                sleep(2 * TERM);
                host.signal("CONT");
            }
            "cut" => {
                host.set(if random.bool() { Fault::Cut } else { Fault::Silent });
                sleep(2 * TERM);
                host.set(Fault::Flaky);
            }
            "step" | "leap" if !store.is_durable() => {}
            "step" => host.clock.set(random.i64(-3..=3)),
            "leap" => {
                host.clock.set(if random.bool() { 3600 } else { -3600 });
                sleep(TERM);
                host.clock.set(0);
            }
            _ => store.fail(TERM.mul_f64(random.f64() * 1.5)),
        }
        sleep(TERM / 3);
    }
}

/// Returns how many pairs of node and tick were used, how often a generator changed node from one tick
/// to the next, and how often it went on to another node within a tick.
fn check(hosts: &[Host]) -> (usize, usize, usize) {
    let (mut users, mut moves, mut extra) = (HashMap::new(), 0, 0);
    let slot_of = |line: &str| {
        Some(line.split_once(' ')?.0.parse::<u64>().unwrap() >> hosts[0].shape.sequence_bits)
    };
    for log in hosts.iter().flat_map(|host| &host.logs) {
        for turn in fs::read_to_string(log).unwrap().split("open\n") {
            let slots: Vec<_> = turn.lines().filter_map(slot_of).collect();
            let firsts: Vec<_> =
                slots.chunk_by(|a, b| a >> 10 == b >> 10).map(|it| it[0]).collect();
            moves += firsts.windows(2).filter(|pair| pair[0] % 1024 != pair[1] % 1024).count();
            extra += slots.len() - firsts.len();
            for slot in slots {
                let other = users.insert(slot, log);
                assert!(
                    other.is_none(),
                    "{log:?} and {other:?} both used the node and tick {slot}"
                );
            }
        }
    }
    (users.len(), moves, extra)
}
