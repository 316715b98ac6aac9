//! The command as a process that writes IDs to a file without end.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::process::Command;

use tempfile::NamedTempFile;

use crate::process::{Build, Process};
use crate::*;

/// The default pool, with four IDs in a tick, so that a slow machine fills many nodes.
pub const NARROW: &str = "time:41,node:10,seq:2";

pub struct Writer {
    process: Process,
    file: NamedTempFile,
}

impl Writer {
    /// Without a `--rate` it asks for more nodes.
    pub fn start(build: Build, url: &str, args: &str) -> Self {
        Self::spawn(build.nivis(&Self::args(url, args)))
    }

    pub fn args(url: &str, more: &str) -> String {
        format!("generate -n 999999999999 --store {url} --layout {NARROW} {more}")
    }

    pub fn spawn(mut command: Command) -> Self {
        let file = NamedTempFile::new().unwrap();
        Self { process: Process(command.stdout(file.reopen().unwrap()).spawn().unwrap()), file }
    }

    pub fn wait_for_more(&self) {
        let size = || self.file.as_file().metadata().unwrap().len();
        let before = size();
        eventually("more IDs", || (size() > before + 5000).then_some(()));
    }

    /// Waits until its latest IDs have several nodes in one tick.
    pub fn wait_for_growth(&self) {
        self.wait_for_more();
        eventually("growth", || {
            let (mut file, mut text) = (File::open(self.file.path()).unwrap(), String::new());
            file.seek(SeekFrom::End(-5000)).unwrap();
            file.read_to_string(&mut text).unwrap();
            let slots = slots_in(text.split_once('\n').unwrap().1);
            slots.windows(3).any(|it| it[0] >> 10 == it[2] >> 10).then_some(())
        });
    }
}

/// The tick and node of each whole line, once.
fn slots_in(text: &str) -> Vec<u64> {
    let whole = text.rsplit_once('\n').map_or("", |(whole, _)| whole);
    let mut slots: Vec<_> = whole.lines().map(|id| id.parse::<u64>().unwrap() >> 2).collect();
    slots.dedup();
    slots
}

/// Kills them, checks that no two have used one node in one tick, and returns the nodes.
#[track_caller]
pub fn assert_apart(writers: Vec<Writer>) -> BTreeSet<u64> {
    let files: Vec<_> = writers.into_iter().map(|it| (drop(it.process), it.file).1).collect();
    let read = |file: &NamedTempFile| slots_in(&fs::read_to_string(file.path()).unwrap());
    let mut slots: Vec<_> = files.iter().flat_map(read).collect();
    slots.sort_unstable();
    let shared = slots.windows(2).filter(|it| it[0] == it[1]).count();
    assert_eq!(shared, 0, "two processes used one node in one tick");
    slots.into_iter().map(|slot| slot % 1024).collect()
}
