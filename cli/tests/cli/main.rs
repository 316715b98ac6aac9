//! The command line, run as a user would. `tests/system` has what needs a server or a fake clock.

mod backfill;
mod columns;
mod decode;
mod defaults;
mod fields;
mod generate;
mod layout;
mod nodes;
mod public;
mod range;
#[cfg(unix)]
mod serve;

use std::io::Write;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// Two of Twitter's IDs, from one millisecond.
const A: &str = "1541815603606036480";
const B: &str = "1541815603606036481";
const TWITTER: &str = "decode --layout twitter --json";
const KEY: &str = "1b1a1918131211100b0a090803020100";

/// The text with the two IDs in place of `{A}` and `{B}`.
fn with_ids(text: &str) -> String {
    text.replace("{A}", A).replace("{B}", B)
}

fn node_of(out: &str) -> u64 {
    let id = out.lines().next().unwrap().parse().unwrap();
    nivis::Layout::DEFAULT.decode(id).unwrap().node()
}

fn ids_in(json: &str) -> Vec<String> {
    json.lines()
        .map(|line| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["id"]
                .as_str()
                .unwrap()
                .to_owned()
        })
        .collect()
}

/// A user with an empty state folder.
struct User {
    home: TempDir,
    env: Vec<(&'static str, &'static str)>,
}

#[derive(Debug)]
struct Outcome {
    code: i32,
    out: String,
    err: String,
}

fn user() -> User {
    User { home: tempfile::tempdir().unwrap(), env: Vec::new() }
}

impl User {
    fn with(mut self, name: &'static str, value: &'static str) -> Self {
        self.env.push((name, value));
        self
    }

    /// Arguments are separated by spaces; a `~` is a space within one. `{HOME}` is the user's folder,
    /// also in variables.
    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nivis"));
        let at_home = |text: &str| text.replace("{HOME}", self.home.path().to_str().unwrap());
        command
            .env_clear()
            .env("XDG_STATE_HOME", self.home.path())
            .envs(self.env.iter().map(|(name, value)| (name, at_home(value))))
            .current_dir(&self.home);
        command.args(args.split_whitespace().map(|arg| at_home(&arg.replace('~', " "))));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, args: &str) -> Outcome {
        self.pipe(args, "")
    }

    fn pipe(&self, args: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.command(args).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        // The command may stop reading.
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), out, err }
    }
}

impl Outcome {
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    /// Checks the exit status, and that standard error has these words.
    #[track_caller]
    fn says(self, code: i32, words: &[&str]) -> Self {
        assert!(
            self.code == code && words.iter().all(|word| self.err.contains(word)),
            "{words:?} {self:?}"
        );
        self
    }
}
