//! A restart on a directory, after an end that gave no node back.

use std::fs;
use std::path::PathBuf;

use crate::process::Generating;
use crate::*;

/// With 16 IDs in a tick, the command uses up its lead at once.
const LAYOUT: &str = "time:41,node:18,seq:4,epoch:2026-01-01T00:00:00Z";

fn start(place: &Place, args: &str, clock: &FakeClock) -> Generating {
    Generating::start(&place.url(), &format!("--layout {LAYOUT} {args}"), Some(clock))
}

/// The first ID of the next run, and how many seconds it is ahead.
fn restart(place: &Place, clock: &FakeClock) -> (Id, f64) {
    let id = start(place, "--node 7", clock).next();
    (id, lead_of(id))
}

fn lock_file(place: &Place) -> PathBuf {
    place.folder.path().join("store/default/node-7.lock")
}

#[test]
fn timestamps_are_within_the_lead_and_increase_also_in_a_crash_loop() {
    for args in ["--node 7", "--node 7 --rate 1000", "--rate 1000", ""] {
        let (place, clock) = (Place::new(Kind::Directory), FakeClock::ahead_by(0));
        let mut made =
            start(&place, args, &clock).kill_after(if args.contains("rate") { 50 } else { 30_000 });
        for _ in 0..20 {
            let mut process = start(&place, args, &clock);
            let lead = lead_of(process.next());
            assert!(lead < 1.0, "{args}: {lead}");
            made.extend(process.kill_after(20));
        }
        assert_increasing(&made);
    }
}

#[test]
fn ids_increase_whenever_the_clock_steps() {
    // How far the clock is ahead at the start, later in the run, and at the restart.
    for [first, second, third] in [[0, 0, -2], [0, -3, -3], [0, 3, 0], [0, -3, 0], [3, 0, 0]] {
        let (place, clock) = (Place::new(Kind::Directory), FakeClock::ahead_by(first));
        let mut process = start(&place, "--node 7", &clock);
        (0..17_000).for_each(|_| _ = process.next());
        clock.set(second);
        let last = process.kill_after(6000).pop().unwrap();
        clock.set(third);
        assert!(restart(&place, &clock).0 > last, "{first} {second} {third}");
    }
}

#[test]
fn the_dead_holders_lead_counts_and_not_the_next_ones() {
    let (place, clock) = (Place::new(Kind::Directory), FakeClock::ahead_by(0));
    let builder = Generator::builder(LAYOUT.parse().unwrap()).store(place.store());
    let ids = builder.node(7).max_lead(4 * SECOND).build().unwrap();
    let last = (0..80_000).map(|_| ids.next_id().unwrap()).max().unwrap();
    // These two files are what a kill leaves.
    let files = [lock_file(&place), lock_file(&place).with_extension("")];
    let left = files.each_ref().map(|file| fs::read(file).unwrap());
    drop(ids);
    assert_eq!(
        fs::metadata(lock_file(&place)).unwrap().len(),
        1,
        "a live process removes its note"
    );
    files.iter().zip(left).for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
    let (first, lead) = restart(&place, &clock);
    assert!(first > last && lead < 4.0, "{lead}");
}

#[test]
fn a_holder_whose_lock_file_was_deleted_or_replaced_by_a_copy_may_be_alive() {
    for is_copied in [false, true] {
        let (place, clock) = (Place::new(Kind::Directory), FakeClock::ahead_by(0));
        let mut first = start(&place, "--node 7 --rate 100 --term 60s", &clock);
        first.next();
        first.signal("STOP");
        let note = fs::read(lock_file(&place)).unwrap();
        fs::remove_file(lock_file(&place)).unwrap();
        if is_copied {
            fs::write(lock_file(&place), note).unwrap();
        }
        assert!(restart(&place, &clock).1 > 30.0);
        // The next holder's note covers the first one too.
        assert!(restart(&place, &clock).1 > 30.0);
    }
}

#[test]
fn a_note_holds_only_in_its_boot_and_for_its_record() {
    use crate::process::{nivis, under};
    let (place, clock) = (Place::new(Kind::Directory), FakeClock::ahead_by(0));
    start(&place, "--node 7 --rate 100 --term 60s", &clock).kill_after(1);
    let note = fs::read(lock_file(&place)).unwrap();
    let reboot = r#"mount --bind /proc/version /proc/sys/kernel/random/boot_id && exec "$@""#;
    let generate = nivis(&format!("generate --store {} --layout {LAYOUT} --node 7", place.url()));
    let id = servers::run(&mut under(&["unshare", "-rm", "sh", "-c", reboot, "sh"], &generate));
    assert!(lead_of(id.parse().unwrap()) > 30.0);
    // An earlier release would have left it there.
    fs::write(lock_file(&place), note).unwrap();
    assert!(restart(&place, &clock).0 > id.parse().unwrap());
}
