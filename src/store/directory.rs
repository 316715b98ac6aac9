//! The directory store: a file per key, and a lock file that its holder keeps locked.
//!
//! A write goes to `KEY.new`, is synced, and is renamed over `KEY`, so a torn write never
//! reaches a record. A record that fails its checksum was therefore damaged later, and is an
//! error. We never remove a lock file, and it is not empty once its key has had a record.
//! On a full disk, a write takes the way of [`spare`]. A lock file also holds its holder's [`note`].
//!
//! Someone else may remove or replace one. Its holder then has a lock on a file that nobody else
//! can see, so it checks at each read, and after each write, that the file is still in its place.

mod note;
mod spare;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use note::Notes;

use super::StoreDefaults;
use super::record::{self, Contents, Key, Record, Swap};
use crate::error::{Error, ErrorKind};
use crate::sys::clock::Stopwatch;
use crate::sys::file;
use crate::sys::thread;
use crate::sys::unshared_file::UnsharedFile;
use crate::time::{Micros, Reach};

/// Readers lock a file for an instant to see whether it is free; a writer outwaits them.
const LOCK_WAIT: Duration = Duration::from_millis(20);
/// How long a node that could not be locked is passed over, in case its reader was stopped.
const PASS_OVER_FOR: Duration = Duration::from_secs(1);
/// A note's limit is about this much beyond the dead holder's lead. The next holder waits that out,
/// so that its timestamps are within the lead, also in a crash loop.
const BEYOND_THE_LEAD: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(super) struct DirectoryPath(pub(super) PathBuf);

/// What a user most likely means by a relative path.
pub(super) fn absolute(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir()?.join(rest)),
        Err(_) => std::path::absolute(path).ok(),
    }
}

impl fmt::Display for DirectoryPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the directory {}", self.0.display())
    }
}

impl DirectoryPath {
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.0.is_absolute() {
            return Ok(());
        }
        let meant = absolute(&self.0).map(|path| format!(", such as {}", path.display()));
        Err(Error::option(format!(
            "the store's directory needs an absolute path{}",
            meant.unwrap_or_default()
        )))
    }
}

pub(super) const DEFAULTS: StoreDefaults = StoreDefaults {
    default_term: Duration::from_secs(10),
    // A check is a few system calls, and it is how a holder notices that files were deleted.
    check_every: Duration::from_secs(1),
    // A claim fails at once by itself; this is for a disk that hangs.
    claim_limit: Duration::from_secs(30),
    can_forget: false,
    ..StoreDefaults::SERVER
};

pub(crate) struct Directory {
    path: PathBuf,
    locks: BTreeMap<Key, Lock>,
    passed_over: BTreeMap<Key, Stopwatch>,
    /// The keys where a rename of ours may be visible without being durable.
    unsynced: BTreeSet<Key>,
    notes: Option<Notes>,
}

struct Lock {
    file: UnsharedFile,
    /// Set once the file may hold a note of ours.
    noted: Option<note::Records>,
}

impl Lock {
    /// `None` if another process keeps the file locked.
    fn acquire(file: UnsharedFile, path: &Path) -> Result<Option<Self>, Error> {
        let started = Stopwatch::start();
        while !acquired(file.try_lock(), path)? {
            if started.elapsed() > LOCK_WAIT {
                return Ok(None);
            }
            thread::sleep(LOCK_WAIT / 10);
        }
        Ok(Some(Self { file, noted: None }))
    }

    /// Whether `path` still leads to the locked file.
    fn is_at(&self, path: &Path) -> Result<bool, Error> {
        let found = if_found(file::is_at(&self.file, path)).map_err(failed("look at", path))?;
        Ok(found == Some(true))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.noted.is_some() {
            let _ = note::remove(&self.file);
        }
        // Closing is not enough while a child that is being started has the file open. If this fails, the
        // node stays taken until the file is closed everywhere, which is safe.
        let _ = self.file.unlock();
    }
}

impl Directory {
    pub(super) fn new(path: PathBuf) -> Self {
        let (locks, passed_over, unsynced) = Default::default();
        Self { path, locks, passed_over, unsynced, notes: None }
    }

    pub(super) fn read(&mut self, keys: Option<&[Key]>) -> Result<Contents, Error> {
        create_durably(&self.path).map_err(cannot_create(&self.path))?;
        self.sync()?;
        self.lock_replaced_files()?;
        keys.map_or_else(|| self.contents(&self.keys()?), |keys| self.contents(keys))
    }

    pub(super) fn list(&mut self) -> Result<Contents, Error> {
        // A namespace that was never used has no nodes; a missing store is more likely a typo.
        if !self.path.exists() && self.path.parent().is_some_and(Path::is_dir) {
            return Ok(Contents::default());
        }
        self.contents(&self.keys()?)
    }

    pub(super) fn swap(&mut self, swap: &Swap) -> Result<bool, Error> {
        let had_lock = self.locks.contains_key(&swap.key);
        if !had_lock && !self.lock(swap.key)? {
            self.passed_over.insert(swap.key, Stopwatch::start());
            return Ok(false);
        }
        let mut swapped = self.compare_and_write(swap);
        if !self.is_lock_in_place(swap.key)? {
            // Another holder may have written meanwhile, so whatever we wrote must not count.
            swapped = Ok(false);
        }
        if !(if matches!(swapped, Ok(true)) { swap.holds } else { had_lock }) {
            self.locks.remove(&swap.key);
        }
        swapped
    }

    /// Takes how far the generator's IDs can have got, for whoever has its nodes if it is killed.
    /// Call it before each grant. A directory that has not been told uses no such limit of others.
    pub(crate) fn note_reach(&mut self, reach: &dyn Fn() -> Reach) -> Result<(), Error> {
        self.notes = self.notes.take().or_else(Notes::new);
        self.notes.iter_mut().for_each(|notes| notes.update(reach));
        self.locks.keys().try_for_each(|&key| self.write_note(key))
    }

    pub(super) fn unlock_all_but(&mut self, nodes: &[u64]) {
        self.locks.retain(|key, _| matches!(key, Key::Node(node) if nodes.contains(node)));
    }
}

impl Directory {
    fn file(&self, key: Key, suffix: &str) -> PathBuf {
        self.path.join(format!("{key}{suffix}"))
    }

    fn keys(&self) -> Result<Vec<Key>, Error> {
        let mut keys = BTreeSet::new();
        for entry in fs::read_dir(&self.path).map_err(failed("list", &self.path))? {
            let name = entry.map_err(failed("list", &self.path))?.file_name();
            keys.extend(name.to_str().and_then(|name| Key::parse(name.trim_end_matches(".lock"))));
        }
        Ok(keys.into_iter().collect())
    }

    fn contents(&self, keys: &[Key]) -> Result<Contents, Error> {
        let (mut texts, mut alive, mut used_until) =
            (BTreeMap::new(), BTreeSet::new(), BTreeMap::new());
        for &key in keys {
            texts.extend(self.text(key)?.map(|text| (key, text)));
            let Key::Node(node) = key else { continue };
            if self.is_locked_by_another(key)? {
                alive.insert(node);
            } else if let Some(text) = texts.get(&key).filter(|_| !self.locks.contains_key(&key)) {
                used_until.extend(self.used_until(key, text).map(|time| (node, time)));
            }
        }
        Ok(Contents { texts, alive: Some(alive), used_until, ..Contents::default() })
    }

    fn used_until(&self, key: Key, record: &str) -> Option<Micros> {
        self.notes.as_ref()?.used_until(&self.file(key, ".lock"), key, record)
    }

    /// Makes the node's note hold for the new record too. It also covers all earlier holders' IDs.
    fn note_a_write(&mut self, swap: &Swap) -> Result<(), Error> {
        let (path, old) = (self.file(swap.key, ".lock"), swap.old.as_deref().unwrap_or_default());
        let is_first_node = self.locks.len() == 1;
        let (Key::Node(_), Some(notes), Some(lock)) =
            (swap.key, &mut self.notes, self.locks.get_mut(&swap.key))
        else {
            return Ok(());
        };
        let metadata = lock.file.metadata().map_err(failed("look at", &path))?;
        let records = [old, &swap.new].map(|record| notes.hash(&metadata, record));
        if swap.old.is_some() && !lock.noted.is_some_and(|ours| ours.contains(&records[0])) {
            let used_until = notes.used_until(&path, swap.key, old);
            if used_until.is_some() && is_first_node {
                thread::sleep(BEYOND_THE_LEAD);
            }
            notes.inherit(used_until.unwrap_or(Record::parse(swap.key, old)?.ceiling));
        }
        lock.noted = Some(records);
        self.write_note(swap.key)
    }

    fn write_note(&self, key: Key) -> Result<(), Error> {
        let (Some(notes), Some(Lock { file, noted: Some(records) })) =
            (&self.notes, self.locks.get(&key))
        else {
            return Ok(());
        };
        notes.write(file, *records).map_err(failed("write", &self.file(key, ".lock")))
    }

    fn text(&self, key: Key) -> Result<Option<String>, Error> {
        let path = self.file(key, "");
        let damaged = |how: &str| {
            let message = format!(
                "{} {how}. To recover, stop every process that uses this directory, wait until the \
                 clock has passed their last ID, and delete that file and its .lock file",
                path.display()
            );
            Error::new(ErrorKind::StoreUnreadable, message)
        };
        // Before the record, which is written first.
        let had_record = fs::metadata(self.file(key, ".lock")).is_ok_and(|lock| lock.len() > 0);
        let mut earlier = None;
        while let Some(bytes) = if_found(fs::read(&path)).map_err(failed("read", &path))? {
            if let Some(text) = checked_text(&bytes) {
                return Ok(Some(text.to_owned()));
            }
            // On a full disk, the file that we opened may have become the spare file, and be in
            // the middle of a write. Damage looks the same twice.
            if earlier.as_ref() == Some(&bytes) {
                return Err(damaged("is cut short or damaged"));
            }
            earlier = Some(bytes);
        }
        if had_record { Err(damaged("has been deleted")) } else { Ok(None) }
    }

    /// A second file is locked meanwhile, so that two writers take turns even if the lock file of
    /// one has been deleted.
    fn compare_and_write(&mut self, swap: &Swap) -> Result<bool, Error> {
        let (path, options) = file::turn_file(&self.file(swap.key, ""));
        let opened = if_found(UnsharedFile::open(&options, &path));
        let _turn = match opened.map_err(failed("open", &path))? {
            None => None,
            Some(file) => match Lock::acquire(file, &path)? {
                Some(lock) if lock.is_at(&path)? => Some(lock),
                _ => return Ok(false),
            },
        };
        if self.text(swap.key)? != swap.old {
            return Ok(false);
        }
        self.note_a_write(swap)?;
        self.write(swap).map(|()| true)
    }

    fn write(&mut self, swap: &Swap) -> Result<(), Error> {
        let (path, draft) = (self.file(swap.key, ""), self.file(swap.key, ".new"));
        // Format 1 allows an empty folder here, beside a reservation.
        if draft.is_dir() {
            fs::remove_dir(&draft).map_err(failed("remove", &draft))?;
        }
        spare::prepare(&path);
        let bytes = with_checksum(&swap.new).into_bytes();
        let written = File::create(&draft).and_then(|mut file| {
            file.write_all(&bytes)?;
            file.sync_all()
        });
        let replaced = match written {
            Ok(()) => file::rename(&draft, &path).map_err(failed("replace", &path)),
            Err(cause) if spare::can_help(&path, &cause) => {
                spare::write(&path, &bytes).map_err(failed("write, on a full disk,", &path))
            }
            Err(cause) => return Err(failed("write", &draft)(cause)),
        };
        self.unsynced.insert(swap.key);
        replaced?;
        self.sync()?;
        let marked = self
            .locks
            .get(&swap.key)
            .map_or(Ok(()), |lock| lock.file.set_len(lock.file.metadata()?.len().max(1)));
        marked.map_err(failed("write", &self.file(swap.key, ".lock")))
    }

    fn sync(&mut self) -> Result<(), Error> {
        while let Some(&key) = self.unsynced.first() {
            file::sync_name(&self.file(key, "")).map_err(failed("sync", &self.path))?;
            self.unsynced.remove(&key);
        }
        Ok(())
    }

    fn lock(&mut self, key: Key) -> Result<bool, Error> {
        let path = self.file(key, ".lock");
        let file =
            UnsharedFile::open(File::options().write(true).create(true).truncate(false), &path);
        let lock = Lock::acquire(file.map_err(failed("open", &path))?, &path)?;
        Ok(lock.map(|lock| self.locks.insert(key, lock)).is_some())
    }

    fn is_lock_in_place(&self, key: Key) -> Result<bool, Error> {
        self.locks.get(&key).map_or(Ok(false), |lock| lock.is_at(&self.file(key, ".lock")))
    }

    /// Locks each new file that stands where one of ours did. If another process was first, the
    /// node is now its own.
    fn lock_replaced_files(&mut self) -> Result<(), Error> {
        for key in self.locks.keys().copied().collect::<Vec<_>>() {
            if self.is_lock_in_place(key)? {
                continue;
            }
            if file::DELETION_MAY_WAIT_FOR_CLOSE {
                self.locks.remove(&key);
            }
            if !self.lock(key)? {
                self.locks.remove(&key);
            }
        }
        Ok(())
    }

    fn is_locked_by_another(&self, key: Key) -> Result<bool, Error> {
        if self.locks.contains_key(&key) {
            return Ok(false);
        }
        let path = self.file(key, ".lock");
        let file = UnsharedFile::open(File::options().read(true), &path);
        let Some(file) = if_found(file).map_err(failed("open", &path))? else {
            return Ok(false);
        };
        let probe = Lock { file, noted: None };
        let passed_over =
            self.passed_over.get(&key).is_some_and(|since| since.elapsed() < PASS_OVER_FOR);
        Ok(passed_over || !acquired(probe.file.try_lock_shared(), &path)?)
    }
}

/// A file's bytes: the text, and on a second line its 64-bit FNV-1a hash.
fn with_checksum(text: &str) -> String {
    format!("{text}\nfnv1a={:016x}\n", record::hash(text.bytes()))
}

/// The text of such bytes, if its hash is right.
fn checked_text(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?.lines().next()?;
    (with_checksum(text).as_bytes() == bytes).then_some(text)
}

fn acquired(attempt: Result<(), TryLockError>, path: &Path) -> Result<bool, Error> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(failed("lock", path)(cause)),
    }
}

/// Creates a directory and its parents so that they survive a power cut.
pub(super) fn create_durably(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
    create_durably(parent)?;
    fs::create_dir_all(path)?;
    file::sync_name(path)
}

/// Whether this process will never be able to create a path that has failed with `cause`.
pub(super) fn is_forbidden(cause: &io::Error) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied, ReadOnlyFilesystem};
    matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem | NotADirectory | NotFound)
}

fn cannot_create(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        if !is_forbidden(&cause) {
            return failed("create", path)(cause);
        }
        let message = format!(
            "cannot create {}: {cause}. Let this user write there, or set the store to another \
             absolute path. For the store local, set XDG_STATE_HOME, or StateDirectory= in a systemd unit",
            path.display()
        );
        disk_error(message, cause)
    }
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| disk_error(format!("cannot {verb} {}: {cause}", path.display()), cause)
}

fn disk_error(message: String, cause: io::Error) -> Error {
    Error::described(ErrorKind::StoreUnavailable, message, None, Some(Arc::new(cause)))
}
