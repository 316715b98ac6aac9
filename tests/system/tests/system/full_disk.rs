//! A directory on a file system that a log has filled.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use crate::process::{Build, Generating, Process, nivis, under};
use crate::*;

/// A small tmpfs, in a mount namespace that needs no root.
struct Disk {
    path: PathBuf,
    store: String,
    /// The log is written to for as long as this lives.
    log: Option<Arc<File>>,
    _namespace: Process,
    _mount_point: tempfile::TempDir,
}

impl Disk {
    fn new(options: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("unshare");
        command.args([
            "-rm",
            "sh",
            "-c",
            r#"mount -t tmpfs -o "$0" tmpfs "$1" && echo && exec cat"#,
        ]);
        command.arg(options).arg(folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut namespace = Process(command.spawn().unwrap());
        let is_mounted =
            BufReader::new(namespace.0.stdout.take().unwrap()).lines().next().is_some();
        assert!(is_mounted, "this test needs user and mount namespaces");
        let path =
            PathBuf::from(format!("/proc/{}/root{}", namespace.0.id(), folder.path().display()));
        let store = path.join("leases").display().to_string();
        Self { path, store, log: None, _namespace: namespace, _mount_point: folder }
    }

    /// Takes all blocks or all inodes, and from then on each block that becomes free.
    fn fill(&mut self) {
        let log = self.log.insert(Arc::new(File::create(self.path.join("log")).unwrap()));
        (0..).find(|number| fs::write(self.path.join(format!("{number}.log")), "line").is_err());
        let log = Arc::downgrade(log);
        thread::spawn(move || {
            while let Some(log) = log.upgrade() {
                let _ = (&*log).write_all(&[b'x'; 4096]);
                sleep(SECOND / 500);
            }
        });
    }

    fn ceiling(&self) -> SystemTime {
        Store::dir(&self.store).leases().unwrap()[0].ceiling()
    }
}

#[test]
fn ids_go_on_for_several_terms_and_after_a_kill_and_a_restart() {
    for limit in ["size=256k", "nr_inodes=64"] {
        let mut disk = Disk::new(limit);
        let start = |store: &str| Generating::start(store, "--term 2s --rate 500", None);
        let mut first = start(&disk.store);
        first.next();
        disk.fill();
        let before = first.kill_after(2500);
        let after = start(&disk.store).kill_after(500);
        assert_increasing(&[before, after].concat());
        works(&disk.store);
    }
}

#[test]
fn a_generator_that_finds_no_space_for_more_nodes_goes_on_with_its_own() {
    let mut disk = Disk::new("size=256k");
    let ids = leasing(Store::dir(&disk.store).term(2 * SECOND)).build().unwrap();
    disk.fill();
    let (began, mut batch) = (Instant::now(), vec![ids.next_id().unwrap(); 1 << 16]);
    while began.elapsed() < 5 * SECOND {
        ids.fill(&mut batch).unwrap();
    }
    let second = leasing(Store::dir(&disk.store));
    refused(second, ErrorKind::StoreUnavailable, &[&disk.store, "No space left"]);
    ids.close().unwrap();
}

/// Each run is killed at the next system call of one kind, until a run has no more of them.
#[test]
fn a_crash_at_any_step_of_a_write_lowers_no_ceiling() {
    let mut disk = Disk::new("size=256k");
    works(&disk.store);
    disk.fill();
    let (generate, mut made) = (nivis(&format!("generate --store {}", disk.store)), Vec::new());
    for call in ["write", "ftruncate", "fsync", "renameat2"] {
        let survivor = (1..).find(|number| {
            let kill = format!("inject={call}:signal=KILL:when={number}");
            let mut strace = under(&["strace", "-f", "-o", "/dev/null", "-e", &kill], &generate);
            let output = strace.output().unwrap();
            assert!(matches!(output.status.code(), None | Some(0)), "{output:?}");
            let lines = output.stdout.lines();
            made.extend(lines.map(|line| line.unwrap().parse::<Id>().unwrap()));
            let time = |id: &Id| Layout::DEFAULT.decode(*id).unwrap().time();
            assert!(made.iter().map(time).all(|time| time < disk.ceiling()), "{kill}");
            output.status.success()
        });
        // The claim and the release both make each of these calls.
        assert!(survivor > Some(2), "{call}");
    }
    assert_increasing(&made);
}

mod upgrade {
    use super::*;

    #[test]
    fn the_last_release_reads_what_was_written_on_a_full_disk() {
        let mut disk = Disk::new("size=256k");
        let args = format!("generate --store {} --node 7 -n 100", disk.store);
        let run = |build: Build| -> Vec<Id> {
            servers::run(&mut build.nivis(&args)).lines().map(|id| id.parse().unwrap()).collect()
        };
        let mut made = [run(Build::release()), run(Build::PRESENT)].concat();
        disk.fill();
        made.extend(run(Build::PRESENT));
        disk.log = None;
        // The log may take one of these blocks before it ends.
        (0..4).for_each(|number| fs::remove_file(disk.path.join(format!("{number}.log"))).unwrap());
        made.extend(run(Build::release()));
        assert_increasing(&made);
    }
}
