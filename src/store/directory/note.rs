//! A note in a lock file, which says how far the IDs of a dead holder can have got.
//!
//! A holder that is killed leaves a ceiling up to a term ahead. But its time can only have risen
//! with steady time, since it follows no jump of the clock before its next contact with the store. So at
//! each contact it notes a limit and the machine's steady time, and the next holder can start at that
//! limit plus the time since then. No wall clock is trusted.
//!
//! **Whenever a note is in doubt, the ceiling counts.** A note is not synced, and holds only
//!
//! - in the same boot, so that its clock still runs and no power cut has lost a later note;
//! - for the records that it names, so that no later holder has had the node;
//! - in the same file, so that a free lock shows that the holder is dead.
//!
//! A holder that gives up a lock while it lives removes the note first.

use std::fs::{File, Metadata};
use std::io::{self, Seek, Write};
use std::path::Path;

use super::{checked_text, with_checksum};
use crate::store::record::{self, Key, Record};
use crate::sys::{file, host};
use crate::time::{Micros, Reach};

/// Hashes of the records that a note holds for: those before and after its holder's latest write.
pub(super) type Records = [u64; 2];

/// What one holder notes for all of its nodes.
pub(super) struct Notes {
    boot: String,
    /// The limit, minus the machine's steady time.
    distance: Micros,
    margin: Micros,
    /// The greatest floor of the nodes that it has taken.
    floor: Micros,
    updated_at: Micros,
}

impl Notes {
    /// `None` if this system does not name its boots.
    pub(super) fn new() -> Option<Self> {
        let (boot, updated_at) = (host::boot_name()?, host::since_boot());
        let [distance, margin, floor] = [Micros::ZERO; 3];
        Some(Self { boot, distance, margin, floor, updated_at })
    }

    /// Takes the generator's present limit.
    pub(super) fn update(&mut self, reach: &dyn Fn() -> Reach) {
        // In this order, so that a delay between the two only makes the limit later.
        let (steady, Reach { time, margin }) = (host::since_boot(), reach());
        // A generator that is ahead of its clock still moves on, at three quarters of steady time.
        let earlier = self.distance - (steady - self.updated_at).scaled(1, 4);
        (self.distance, self.margin) =
            (earlier.max(time.max(self.floor) + margin - steady), margin);
        self.updated_at = steady;
    }

    /// The generator is about to get a node whose earlier IDs reach up to `floor`.
    pub(super) fn inherit(&mut self, floor: Micros) {
        self.floor = self.floor.max(floor);
        self.distance = self.distance.max(floor + self.margin - host::since_boot());
    }

    pub(super) fn hash(&self, lock: &Metadata, record: &str) -> u64 {
        record::hash(format!("{} {:?} {record}", self.boot, file::number(lock)).bytes())
    }

    /// Writes the note, or else removes the old one.
    pub(super) fn write(&self, mut lock: &File, [before, after]: Records) -> io::Result<()> {
        // An empty lock file says that its key has never had a record.
        if lock.metadata()?.len() == 0 {
            return Ok(());
        }
        // Always of one length, so that it covers the old note.
        let (distance, written_at) = (self.distance.0, self.updated_at.0);
        let text = with_checksum(&format!("{before:20} {after:20} {distance:20} {written_at:20}"));
        lock.rewind().and_then(|()| lock.write_all(text.as_bytes())).or_else(|_| remove(lock))
    }

    /// A time below the record's ceiling that no ID of its node has reached, if the note shows one.
    /// The lock must have been found free, or be ours.
    pub(super) fn used_until(&self, lock: &Path, key: Key, record: &str) -> Option<Micros> {
        let opened = File::open(lock).ok()?;
        let (hash, bytes) =
            (self.hash(&opened.metadata().ok()?, record), io::read_to_string(opened).ok()?);
        let words: Vec<_> = checked_text(bytes.as_bytes())?.split_whitespace().collect();
        let [before, after, distance, written_at] = words[..] else { return None };
        let [distance, written_at] = [distance, written_at].map(|it| it.parse().ok().map(Micros));
        let (steady, ceiling) = (host::since_boot(), Record::parse(key, record).ok()?.ceiling);
        let holds = [before, after].contains(&&*hash.to_string()) && written_at? <= steady;
        Some((distance? + steady).up_to_millis()).filter(|&time| holds && time < ceiling)
    }
}

/// It leaves the mark that the key has had a record.
pub(super) fn remove(lock: &File) -> io::Result<()> {
    lock.set_len(lock.metadata()?.len().min(1))
}
