//! A rolling upgrade: the last release and this build, side by side on one store.

use std::collections::BTreeSet;
use std::process::Command;
use std::thread;

use crate::process::{Generating, nivis, released_nivis};
use crate::*;

for_every_store!(released: ceilings_carry_over_in_both_directions, a_mixed_fleet_has_no_overlap);

const BUILDS: [fn(&str) -> Command; 2] = [released_nivis, nivis];

fn ceilings_carry_over_in_both_directions(place: Place) {
    let mut all = Vec::new();
    // Each run's clock is further behind, so only the record can keep its IDs above the last.
    for (run, nivis) in BUILDS.iter().cycle().take(5).enumerate() {
        let clock = FakeClock::ahead_by(-10 * run as i64);
        let mut command = nivis(&format!("generate --store {} --node 0 --term 1s", place.url()));
        clock.apply(&mut command);
        if run < 2 {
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
    let listings =
        BUILDS.map(|nivis| servers::run(&mut nivis(&format!("nodes --store {}", place.url()))));
    assert_eq!(listings[0], listings[1]);
}

/// Six hosts start one build after the other. Each process renews its lease, and then ends by
/// a kill, or by a kill after a pause in which another could take its node.
fn a_mixed_fleet_has_no_overlap(place: Place) {
    let args = format!("generate --store {} --nodes 0-31 --term 2s --rate 1000", place.url());
    let run = |number: usize| {
        let mut process = Generating::spawn(BUILDS[number % 2](&args));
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
