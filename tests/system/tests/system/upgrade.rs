//! A rolling upgrade: the latest release and this build, side by side on one store. It needs
//! the git history, so `scripts/test upgrade` runs it and `scripts/test` does not.

use std::collections::BTreeSet;
use std::thread;

use crate::process::{Build, Generating};
use crate::writer::{Writer, assert_apart};
use crate::*;

for_every_store!(a_mixed_fleet_has_no_overlap, both_builds_grow_side_by_side);

fn builds() -> [Build; 2] {
    [Build::release(), Build::PRESENT]
}

fn both_builds_grow_side_by_side(mut place: Place) {
    let start = |url: &str| builds().map(|build| Writer::start(build, url, "--term 20s"));
    let mut all = Vec::from(start(&place.url()));
    all.iter().for_each(Writer::wait_for_growth);
    place.crash();
    place.restart();
    let late = start(&place.url());
    late.iter().for_each(Writer::wait_for_more);
    late[1].wait_for_growth();
    all.extend(late);
    assert_apart(all);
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
