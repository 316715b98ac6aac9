//! A rolling upgrade: the latest release and this build, side by side on one store.

use std::collections::BTreeSet;
use std::thread;

use crate::process::{Build, Generating};
use crate::*;

for_every_store!(
    ceilings_carry_over_in_both_directions,
    a_mixed_fleet_has_no_overlap,
    no_build_leases_a_reserved_node
);

fn builds() -> [Build; 2] {
    [Build::release(), Build::PRESENT]
}

fn ceilings_carry_over_in_both_directions(place: Place) {
    let (builds, mut all) = (builds(), Vec::new());
    // Each run's clock is further behind, so only the record can keep its IDs above the last.
    for (run, build) in builds.iter().cycle().take(2 * builds.len() + 1).enumerate() {
        let clock = FakeClock::ahead_by(-5 * run as i64);
        let mut command =
            build.nivis(&format!("generate --store {} --node 0 --term 1s", place.url()));
        clock.apply(&mut command);
        if run < builds.len() {
            let lines = servers::run(command.args(["-n", "10000"]));
            all.extend(lines.lines().map(|line| line.parse::<Id>().unwrap()));
        } else {
            command.args(["--rate", "10000"]);
            all.extend(Generating::spawn(command).kill_after(5000));
            let is_free = || !place.store().leases().unwrap()[0].is_held();
            eventually("the lease to run out", || is_free().then_some(()));
            // etcd tells a host that is behind its time in whole seconds only.
            sleep(SECOND);
        }
    }
    assert_increasing(&all);
    let list =
        |build: &Build| servers::run(&mut build.nivis(&format!("nodes --store {}", place.url())));
    assert_eq!(builds.iter().map(list).collect::<BTreeSet<_>>().len(), 1);
}

/// Six hosts start one build after the other. Each process renews its lease, and then ends by
/// a kill, or by a kill after a pause in which another could take its node.
fn a_mixed_fleet_has_no_overlap(place: Place) {
    let args = format!("generate --store {} --nodes 0-15 --term 2s --rate 1000", place.url());
    let builds = builds();
    let run = |number: usize| {
        let mut process = Generating::spawn(builds[number % builds.len()].nivis(&args));
        process.next();
        if number.is_multiple_of(3) {
            process.signal("STOP");
            sleep(3 * SECOND);
            process.signal("CONT");
        }
        process.kill_after(1500)
    };
    let fleet: Vec<_> = thread::scope(|scope| {
        let host = |host| scope.spawn(move || (host..host + 4).map(run).collect::<Vec<_>>());
        let hosts: Vec<_> = (0..6).map(host).collect();
        hosts.into_iter().flat_map(|host| host.join().unwrap()).collect()
    });
    assert_no_overlap(&fleet);
    // Nodes did pass from one process to another.
    let first_nodes: BTreeSet<_> = fleet.iter().map(|ids| node_of(ids[0])).collect();
    assert!(first_nodes.len() < fleet.len());
}

fn no_build_leases_a_reserved_node(place: Place) {
    let store = place.store();
    store.reserve(Layout::DEFAULT, 0..=0, "db").unwrap();
    let before = store.leases().unwrap().remove(0);
    for build in builds() {
        let generate = |nodes| {
            build.nivis(&format!("generate --store {} {nodes}", place.url())).output().unwrap()
        };
        let pinned = generate("--node 0");
        assert!(!pinned.status.success() && pinned.stdout.is_empty(), "{build:?}: {pinned:?}");
        let pooled = generate("--nodes 0-1");
        assert_eq!(node_of(String::from_utf8_lossy(&pooled.stdout).trim().parse().unwrap()), 1);
        assert_eq!(store.leases().unwrap()[0], before);
    }
    store.unreserve(Layout::DEFAULT, 0..=0).unwrap();
    for build in builds() {
        let id =
            servers::run(&mut build.nivis(&format!("generate --store {} --node 0", place.url())));
        assert!(lead_of(id.parse().unwrap()) > 0.0);
    }
}
