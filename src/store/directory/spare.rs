//! Writing a record on a full disk, in space that we already have.
//!
//! Beside each record is a file `KEY.spare`. If a new file finds no space, the text overwrites the
//! spare file, and the two files exchange their names in one step. So the record is whole at every
//! moment, the old one is the next spare file, and no block is freed that a log could take.
//!
//! Only the writer whose turn it is may call these functions. Nobody reads a spare file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::sys::file;

/// More than the longest record.
const SIZE: usize = 512;

fn beside(record: &Path) -> PathBuf {
    record.with_extension("spare")
}

/// A backup may have linked to the file, and must not change with it.
fn is_usable(spare: &Path) -> bool {
    fs::symlink_metadata(spare)
        .is_ok_and(|it| it.is_file() && it.len() > 0 && file::has_one_name(&it))
}

/// Makes the spare file if there is none. A write that has space does not need it, so a failure
/// is left to the next write.
pub(super) fn prepare(record: &Path) {
    let spare = beside(record);
    if file::CAN_EXCHANGE && !is_usable(&spare) {
        let _ = fs::remove_file(&spare);
        // Not zeros, for which some file systems set no space aside.
        let _ = File::create_new(&spare).and_then(|mut file| file.write_all(&[b'\n'; SIZE]));
    }
}

/// Whether a write to `record` that has failed with `cause` can use the spare file.
pub(super) fn can_help(record: &Path, cause: &io::Error) -> bool {
    let is_full = matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
    file::CAN_EXCHANGE && is_full && record.exists() && is_usable(&beside(record))
}

/// Gives `record` these bytes. The caller must make the change of names durable.
pub(super) fn write(record: &Path, bytes: &[u8]) -> io::Result<()> {
    let spare = beside(record);
    // The last writer may have died before that. A power cut would then make this file the record again.
    file::sync_name(record)?;
    let mut file = File::options().write(true).open(&spare)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()?;
    file::exchange(&spare, record)
}
