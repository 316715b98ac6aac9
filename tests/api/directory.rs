//! The directory store, and leases on a manual clock. `tests/system` has the suite for all stores.

use std::fs;
use std::path::{Path, PathBuf};

use nivis::Store;
use tempfile::TempDir;

use crate::*;

fn leased(folder: &TempDir) -> Builder {
    Generator::builder(Layout::DEFAULT).store(Store::dir(folder.path()))
}

fn ceiling(folder: &TempDir) -> SystemTime {
    Store::dir(folder.path()).leases().unwrap()[0].ceiling()
}

/// Makes every write to node 0 fail, until the file that it returns is removed.
fn stop_writes(folder: &TempDir) -> PathBuf {
    let obstacle = folder.path().join("default/node-0.new/obstacle");
    fs::create_dir(obstacle.parent().unwrap()).unwrap();
    fs::write(&obstacle, "").unwrap();
    obstacle
}

fn is_held(folder: &TempDir) -> bool {
    Store::dir(folder.path()).leases().is_ok_and(|leases| leases[0].is_held())
}

#[test]
fn a_floor_from_an_earlier_run_becomes_an_offset() {
    let folder = starting_at_0("default");
    let last = *drain(&on_manual_clock(leased(&folder)).0).last().unwrap();
    let (clock, dial) = Clock::manual(start() - HOUR);
    let ids = leased(&folder).clock(clock).build().unwrap();
    assert!(ids.try_next_id().unwrap() > last);
    assert_eq!(ids.status().clock_offset(), HOUR + 1001 * MS);
    assert_eq!(ids.status().store_error().unwrap().kind(), ErrorKind::ClockAhead);
    dial.advance(5 * HOUR);
    assert_eq!(next_time(&ids), start() + 4 * HOUR);
    eventually(|| ids.status().store_error().is_none());
}

#[test]
fn a_step_past_the_ceiling_is_followed_once_the_store_has_granted_it() {
    let folder = starting_at_0("default");
    let (ids, dial) = on_manual_clock(leased(&folder));
    let obstacle = stop_writes(&folder);

    dial.set_wall(start() + HOUR);
    dial.advance(10 * SECOND);
    assert_eq!(ids.status().skew_millis(), -3_600_000);
    assert_fails(ids.try_next_id(), ErrorKind::LeaseExpired, &["status()"]);
    assert!(!ids.status().is_ready());

    fs::remove_file(obstacle).unwrap();
    eventually(|| ids.status().is_ready());
    assert_eq!(next_time(&ids), start() + HOUR + 10 * SECOND);
}

#[test]
fn a_small_step_is_left_out_while_the_store_fails_and_a_larger_one_stops_ids() {
    let folder = starting_at_0("default");
    let (ids, dial) = on_manual_clock(leased(&folder));
    stop_writes(&folder);
    // Until a renewal is due, the lease covers a small step with no write.
    dial.advance(2 * SECOND);
    eventually(|| ids.status().store_error().is_some());
    dial.set_wall(start() + 2250 * MS);
    for tenths in 21..60 {
        dial.advance(100 * MS);
        assert_eq!(time_of(&ids, ids.try_next_id().unwrap()), start() + tenths * 100 * MS);
    }
    dial.set_wall(start() + 7 * SECOND);
    assert_fails(ids.try_next_id(), ErrorKind::LeaseExpired, &["jumped"]);
}

#[test]
fn a_forward_glitch_without_an_id_leaves_no_trace_in_the_store() {
    let folder = starting_at_0("default");
    let (ids, dial) = on_manual_clock(leased(&folder));
    dial.set_wall(start() + 8 * HOUR);
    dial.advance(3 * SECOND);
    eventually(|| ids.status().is_ready() && ceiling(&folder) > start() + 11 * SECOND);
    assert_eq!(ceiling(&folder), start() + 13 * SECOND);
    dial.set_wall(start() + 3 * SECOND);
    assert_eq!(next_time(&ids), start() + 3 * SECOND);
}

#[test]
fn a_step_is_followed_when_an_id_is_wanted_or_when_it_lasts() {
    let folder = starting_at_0("default");
    let (ids, dial) = on_manual_clock(leased(&folder));
    dial.set_wall(start() + HOUR);
    eventually(|| next_time(&ids) == start() + HOUR);

    dial.set_wall(start() + 8 * HOUR);
    eventually(|| {
        dial.advance(10 * MS);
        ceiling(&folder) > start() + 8 * HOUR && ids.status().skew_millis() == 0
    });
    assert!(next_time(&ids) > start() + 8 * HOUR);
}

/// What may happen to the lock file of node 0 in a namespace's directory.
const LOST_LOCKS: [fn(&Path); 2] = [
    |path| fs::remove_file(path.join("node-0.lock")).unwrap(),
    // NTFS gives the new file the creation time of the old one.
    |path| {
        fs::rename(path.join("node-0.lock"), path.join("moved")).unwrap();
        fs::write(path.join("node-0.lock"), "\0").unwrap();
    },
];

#[test]
fn holders_end_on_nodes_of_their_own_when_a_lock_or_the_directory_is_replaced() {
    let replace: fn(&Path) = |path| {
        let old = path.with_extension("old");
        fs::rename(path, &old).unwrap();
        fs::create_dir_all(path).unwrap();
        for name in ["layout", "node-0"] {
            fs::copy(old.join(name), path.join(name)).unwrap();
        }
    };
    let mut faults = LOST_LOCKS.to_vec();
    // Windows refuses to move a directory in which a file is open.
    if cfg!(unix) {
        faults.extend([
            |path: &Path| fs::rename(path, path.with_extension("gone")).unwrap(),
            replace,
        ]);
    }
    for fault in faults {
        let folder = starting_at_0("default");
        let (first, first_dial) = on_manual_clock(leased(&folder));
        fault(&folder.path().join("default"));
        let (second, second_dial) = on_manual_clock(leased(&folder));
        let nodes = || [first.status().node(), second.status().node()];
        eventually(|| nodes()[0] != nodes()[1]);
        let settled = nodes();
        for _ in 0..5 {
            for (ids, dial) in [(&first, &first_dial), (&second, &second_dial)] {
                dial.advance(20 * SECOND);
                eventually(|| ids.next_id().is_ok());
            }
        }
        assert_eq!([next_time(&first), next_time(&second)], [start() + 100 * SECOND; 2]);
        assert_eq!(nodes(), settled);
    }
}

#[test]
fn a_holder_locks_its_node_again_when_the_lock_file_is_deleted() {
    for fault in LOST_LOCKS {
        let folder = starting_at_0("default");
        let (ids, _) = on_manual_clock(leased(&folder));
        fault(&folder.path().join("default"));
        eventually(|| is_held(&folder));
        assert_eq!((ids.status().node(), next_time(&ids)), (0, start()));
    }
}

#[test]
fn a_writer_waits_for_its_turn_even_if_it_holds_the_node() {
    let folder = starting_at_0("default");
    let (ids, dial) = on_manual_clock(leased(&folder).node(0));
    let name = if cfg!(windows) { "default/node-0.turn" } else { "default/node-0" };
    let turn = fs::File::options().write(true).open(folder.path().join(name)).unwrap();
    turn.lock().unwrap();
    let before = ceiling(&folder);
    dial.advance(20 * SECOND);
    assert_fails(ids.next_id(), ErrorKind::LeaseExpired, &[]);
    assert_eq!(ceiling(&folder), before);
    drop(turn);
    eventually(|| ids.next_id().is_ok());
}

#[test]
fn a_write_gets_past_a_reader_of_the_record() {
    let folder = starting_at_0("default");
    let ids = leased(&folder).node(0).build().unwrap();
    let reader = fs::File::open(folder.path().join("default/node-0")).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| (std::thread::sleep(30 * MS), drop(reader)));
        ids.close().unwrap();
    });
}

#[test]
fn a_torn_write_is_survived() {
    let folder = starting_at_0("default");
    let before = leased(&folder).node(0).build().unwrap().next_id().unwrap();
    fs::write(folder.path().join("default/node-0.new"), "format=1 ceil").unwrap();
    let ids = leased(&folder).node(0).build().unwrap();
    assert!(ids.next_id().unwrap() > before && ids.status().node() == 0);
}

#[test]
fn a_truncated_garbled_or_deleted_file_is_an_error_that_names_it() {
    let folder = starting_at_0("default");
    drop(leased(&folder).node(0).build().unwrap());
    fs::write(folder.path().join("default/layout.lock"), "\0").unwrap();
    for name in ["node-0", "layout"] {
        let path = folder.path().join("default").join(name);
        let whole = fs::read(&path).unwrap();
        let refused = || {
            assert_fails(
                leased(&folder).node(0).build(),
                ErrorKind::StoreUnreadable,
                &[path.to_str().unwrap()],
            )
        };
        for at in 0..whole.len() {
            let mut garbled = whole.clone();
            garbled[at] ^= 1;
            for bytes in [&whole[..at], &garbled] {
                fs::write(&path, bytes).unwrap();
                refused();
            }
        }
        fs::remove_file(&path).unwrap();
        refused();
        fs::write(&path, whole).unwrap();
    }
    assert_eq!(leased(&folder).node(0).build().unwrap().status().node(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_without_space_takes_the_spare_file_and_changes_no_linked_backup() {
    let folder = starting_at_0("default");
    let next_run = || leased(&folder).node(0).build().unwrap().next_id().unwrap();
    let (first, file) = (next_run(), |name| folder.path().join("default").join(name));
    std::os::unix::fs::symlink("/dev/full", file("node-0.new")).unwrap();
    fs::write(file("node-0.spare"), "format=1 ceil").unwrap();
    assert!(first < next_run());

    fs::hard_link(file("node-0"), file("backup")).unwrap();
    let backup = fs::read(file("backup")).unwrap();
    next_run();
    assert_eq!(fs::read(file("backup")).unwrap(), backup);
}

#[test]
fn a_wrong_namespace_term_or_path_is_refused() {
    let folder = starting_at_0("default");
    let store = || Store::dir(folder.path());
    for (store, word) in [
        (store().namespace("../up"), "namespace"),
        (store().namespace(""), "namespace"),
        (store().term(3 * MS), "four ticks"),
        (store().term(Duration::MAX), "a day"),
        (store().timeout(Duration::ZERO), "time limit"),
        (store().timeout(Duration::MAX), "10 minutes"),
        (Store::dir(""), "absolute path"),
        (Store::dir("leases"), &std::env::current_dir().unwrap().join("leases").to_string_lossy()),
    ] {
        assert_fails(
            Generator::builder(Layout::DEFAULT).store(store).build(),
            ErrorKind::InvalidOption,
            &[word],
        );
    }
}

#[test]
fn the_last_clone_or_handle_releases_the_node() {
    let folder = starting_at_0("default");
    let held = || Store::dir(folder.path()).leases().unwrap()[0].is_held();
    let handle = leased(&folder).clock(Clock::cached()).build().unwrap().local();
    assert!(held());
    drop(handle);
    assert!(!held());
}

#[test]
fn a_label_that_a_record_cannot_hold_is_refused() {
    for label in ["", "two words", "line\nbreak", "größe", &"x".repeat(257)] {
        assert_fails(
            leased(&starting_at_0("default")).holder(label).build(),
            ErrorKind::InvalidOption,
            &["1 to 256"],
        );
    }
}
