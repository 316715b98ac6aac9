//! Making a database's first files takes longer than most tests, so a test program does it once.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

/// An archive of the folder `data`. It is in memory, so it ends with the program.
pub(crate) struct EmptyData(OnceLock<Vec<u8>>);

impl EmptyData {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Gives `folder` a folder `data`: the first time by `make`, and later as a copy of that one.
    pub(crate) fn put_into(&self, folder: &Path, make: impl FnOnce() -> String) {
        let tar = || {
            let mut tar = Command::new("tar");
            tar.current_dir(folder);
            tar
        };
        let archive = self.0.get_or_init(|| {
            make();
            let packed = tar().args(["-cf", "-", "data"]).output().unwrap();
            assert!(packed.status.success());
            packed.stdout
        });
        if !folder.join("data").exists() {
            let mut unpack = tar().args(["-xpf", "-"]).stdin(Stdio::piped()).spawn().unwrap();
            unpack.stdin.take().unwrap().write_all(archive).unwrap();
            assert!(unpack.wait().unwrap().success());
        }
    }
}
