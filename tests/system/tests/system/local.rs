//! Where the store `local` is for a systemd service.

use std::fs;
use std::path::PathBuf;

use crate::process::{nivis, under};

/// A home, and two folders of `StateDirectory=`.
struct Service(tempfile::TempDir);

impl Service {
    fn new() -> Self {
        let service = Self(tempfile::tempdir().unwrap());
        ["home", "a", "b"].iter().for_each(|name| fs::create_dir(service.path(name)).unwrap());
        service
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes an ID, or gives the error. `protect` makes the home read-only, as systemd does.
    fn run(&self, protect: bool, state_directories: &[&str]) -> Result<(), String> {
        let mount = if protect { r#"mount --bind -o ro "$HOME" "$HOME" &&"# } else { "" };
        let wrapper = ["unshare", "-rm", "sh", "-c", &format!(r#"{mount} exec "$@""#), "sh"];
        let mut command = under(&wrapper, &nivis("generate --store local"));
        let list = std::env::join_paths(state_directories.iter().map(|name| self.path(name)));
        command.env("HOME", self.path("home")).env("STATE_DIRECTORY", list.unwrap());
        let output = command.output().unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
    }

    /// The folders in which something has been written.
    fn used(&self) -> Vec<&'static str> {
        let is_used = |name: &&str| fs::read_dir(self.path(name)).unwrap().next().is_some();
        ["home", "a", "b"].into_iter().filter(is_used).collect()
    }
}

#[test]
fn a_service_without_a_writable_home_takes_its_state_directory_and_stays_there() {
    let service = Service::new();
    let error = service.run(true, &[]).unwrap_err();
    assert!(error.contains("XDG_STATE_HOME") && error.contains("StateDirectory="), "{error}");
    for (protect, list) in [(true, ["a", "b"]), (true, ["b", "a"]), (false, ["b", "a"])] {
        service.run(protect, &list).unwrap();
        assert_eq!(service.used(), ["a"]);
    }
}

#[test]
fn a_service_shares_its_users_store_and_never_leaves_it_for_a_second_one() {
    let service = Service::new();
    service.run(false, &["a"]).unwrap();
    let error = service.run(true, &["a"]).unwrap_err();
    assert!(error.contains("home/.local/state/nivis") && error.contains("Read-only"), "{error}");
    assert_eq!(service.used(), ["home"]);
}
