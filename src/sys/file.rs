//! What a directory store needs of the file system.

#[cfg(not(windows))]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// Whether a deleted file may keep its name, which nobody can then open, until it is closed.
/// Windows does that before version 10, and on file systems other than NTFS.
pub(crate) const DELETION_MAY_WAIT_FOR_CLOSE: bool = cfg!(windows);

/// Whether a file has no other hard link. Only Unix says.
pub(crate) fn has_one_name(_file: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(_file) == 1;
    #[cfg(not(unix))]
    true
}

/// The device and inode, which a copy of the file does not share. Only Unix says.
pub(crate) fn number(_file: &std::fs::Metadata) -> Option<(u64, u64)> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Some((_file.dev(), _file.ino()))
    }
    #[cfg(not(unix))]
    None
}

/// Whether this system has [`exchange`]. A file system, such as NFS, may still refuse it.
pub(crate) const CAN_EXCHANGE: bool = cfg!(target_os = "linux");

/// Gives each of two files the other's name, in one step.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn exchange(one: &std::path::Path, other: &std::path::Path) -> std::io::Result<()> {
    use std::ffi::CString;

    use libc::{AT_FDCWD, RENAME_EXCHANGE, SYS_renameat2, syscall};
    let one = CString::new(one.as_os_str().as_encoded_bytes())?;
    let other = CString::new(other.as_os_str().as_encoded_bytes())?;
    // SAFETY: The call only reads the two paths, which end in a zero byte and outlive it.
    // It is a system call by number, since older C libraries have no function for it.
    let result = unsafe {
        syscall(SYS_renameat2, AT_FDCWD, one.as_ptr(), AT_FDCWD, other.as_ptr(), RENAME_EXCHANGE)
    };
    if result == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn exchange(_: &std::path::Path, _: &std::path::Path) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

#[cfg(not(windows))]
mod unix {
    pub(crate) use std::fs::rename;
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::path::{Path, PathBuf};

    /// Whether `path` leads to the open `file`.
    #[cfg(unix)]
    pub(crate) fn is_at(file: &File, path: &Path) -> io::Result<bool> {
        use std::os::unix::fs::MetadataExt;
        let (there, open) = (path.metadata()?, file.metadata()?);
        Ok((there.dev(), there.ino()) == (open.dev(), open.ino()))
    }

    #[cfg(not(unix))]
    pub(crate) fn is_at(_: &File, _: &Path) -> io::Result<bool> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The file that writers of `record` lock to take turns, and how to open it. Here it is the
    /// record itself, since a lock stops nobody from reading or replacing a file.
    pub(crate) fn turn_file(record: &Path) -> (PathBuf, OpenOptions) {
        // For writing, since NFS gives an exclusive lock only then.
        (record.to_owned(), File::options().write(true).clone())
    }

    /// Makes the name of a new or renamed file or directory survive a power cut.
    pub(crate) fn sync_name(path: &Path) -> io::Result<()> {
        File::open(path.parent().unwrap_or(path))?.sync_all()
    }
}

#[cfg(windows)]
mod windows {
    use std::fs::{self, File, OpenOptions};
    use std::io::{self, ErrorKind};
    use std::os::windows::fs::OpenOptionsExt;
    use std::path::{Path, PathBuf};
    use std::thread;
    use std::time::Duration;

    use same_file::Handle;

    const FILE_SHARE_READ_AND_WRITE: u32 = 1 | 2;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    pub(crate) fn is_at(file: &File, path: &Path) -> io::Result<bool> {
        match Handle::from_path(path) {
            // It is deleted, and waits to be closed.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(false),
            there => Ok(there? == Handle::from_file(file.try_clone()?)?),
        }
    }

    /// Nobody can read a locked file, so this is a file beside the record. It is opened so that
    /// nobody can delete it during a turn.
    pub(crate) fn turn_file(record: &Path) -> (PathBuf, OpenOptions) {
        let mut options = File::options();
        options.write(true).create(true).truncate(false).share_mode(FILE_SHARE_READ_AND_WRITE);
        (record.with_extension("turn"), options)
    }

    pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
        outwaiting_readers(|| fs::rename(from, to))
    }

    /// Windows has no documented way to flush a directory. Flushing a file writes its name too,
    /// and with that all earlier entries of NTFS's journal, such as the creation of its directory.
    pub(crate) fn sync_name(path: &Path) -> io::Result<()> {
        match outwaiting_readers(|| path.is_file().then(|| open_to_flush(path)).transpose())? {
            Some(file) => file.sync_all(),
            None => Ok(()),
        }
    }

    fn open_to_flush(path: &Path) -> io::Result<File> {
        File::options().write(true).open(path)
    }

    /// Another process that has a file open, such as a virus scanner, can make a change to it
    /// fail. Those close it soon, so this tries for half a second.
    fn outwaiting_readers<T>(change: impl Fn() -> io::Result<T>) -> io::Result<T> {
        let is_in_use = |error: &io::Error| {
            error.kind() == ErrorKind::PermissionDenied
                || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
        };
        for _ in 0..100 {
            match change() {
                Err(error) if is_in_use(&error) => thread::sleep(Duration::from_millis(5)),
                result => return result,
            }
        }
        change()
    }
}
