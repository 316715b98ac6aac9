//! The command line as a child process.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use crate::*;

pub fn nivis(args: &str) -> Command {
    let path = Path::new(env!("CARGO_BIN_EXE_holder")).with_file_name("nivis");
    assert!(
        path.exists(),
        "build the command line first, as `cargo test --workspace --all-features` does"
    );
    command_at(&path, args)
}

/// `command`, as the last arguments of a program such as `strace`.
pub fn under(wrapper: &[&str], command: &Command) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    wrapped.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    wrapped
}

fn command_at(path: &Path, args: &str) -> Command {
    let mut command = Command::new(path);
    command.env_clear().args(args.split_whitespace());
    command
}

/// The command line of one version of nivis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Build(Option<&'static str>);

impl Build {
    pub const PRESENT: Self = Self(None);

    /// The latest release, built from the repository's history.
    pub fn release() -> Self {
        static PATH: LazyLock<String> = LazyLock::new(|| {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/release");
            servers::run(Command::new(script).arg("build-previous"))
        });
        Self(Some(&PATH))
    }

    pub fn nivis(self, args: &str) -> Command {
        self.0.map_or_else(|| nivis(args), |path| command_at(Path::new(path), args))
    }
}

/// A process that is killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
        FakeClock::clean_up_after(self.0.id());
    }
}

/// A running `nivis generate`.
pub struct Generating {
    process: Process,
    lines: Lines<BufReader<ChildStdout>>,
    seen: Vec<Id>,
}

impl Generating {
    /// Without a `--rate` it saturates its node.
    pub fn start(url: &str, args: &str, clock: Option<&FakeClock>) -> Self {
        let mut command = nivis(&format!("generate -n 999999999999 --store {url} {args}"));
        if let Some(clock) = clock {
            clock.apply(&mut command);
        }
        Self::spawn(command)
    }

    pub fn spawn(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { process: Process(child), lines, seen: Vec::new() }
    }

    pub fn next(&mut self) -> Id {
        let Some(line) = self.lines.next() else {
            let notes = std::io::read_to_string(self.process.0.stderr.take().unwrap());
            panic!("the process ended: {notes:?}");
        };
        let id = line.unwrap().parse().unwrap();
        self.seen.push(id);
        id
    }

    /// Reads until an ID is as wanted.
    pub fn until(&mut self, wanted: impl Fn(Id) -> bool) -> Id {
        eventually("an ID", || (0..50).map(|_| self.next()).find(|&id| wanted(id)))
    }

    /// Waits until it has failed, and returns what it said.
    pub fn error(mut self) -> String {
        self.lines.by_ref().for_each(drop);
        std::io::read_to_string(self.process.0.stderr.take().unwrap()).unwrap()
    }

    pub fn signal(&self, name: &str) {
        servers::signal(self.process.0.id(), name);
    }

    /// Reads `more` IDs, sends SIGKILL, and returns all that it ever printed.
    pub fn kill_after(mut self, more: usize) -> Vec<Id> {
        (0..more).for_each(|_| _ = self.next());
        drop(self.process);
        self.seen.extend(self.lines.map(|line| line.unwrap().parse::<Id>().unwrap()));
        assert_increasing(&self.seen);
        self.seen
    }
}

#[test]
fn a_real_process_absorbs_a_step_back_repays_it_and_follows_a_step_forward() {
    let clock = FakeClock::ahead_by(0);
    let mut process = Generating::start("none", "--node 1 --rate 1000", Some(&clock));
    process.next();
    clock.set(-1);
    process.until(|id| lead_of(id) < -0.95);
    clock.set(3600);
    process.until(|id| lead_of(id) > 3500.0);
    clock.set(0);
    // With an hour to repay, a stall would hang here, and a repeat fail the check of order.
    assert!(lead_of(process.kill_after(2000).pop().unwrap()) > 3500.0);
}

#[test]
fn ctrl_c_ends_the_command_while_it_claims() {
    use std::os::unix::process::ExitStatusExt;
    let place = Place::new(Kind::Redis);
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    proxy.set(Fault::Silent);
    let mut process = Process(nivis(&format!("generate --store {url}")).spawn().unwrap());
    eventually("the claim to begin", || (proxy.connections().0 > 0).then_some(()));
    servers::signal(process.0.id(), "INT");
    // By the signal, and not with the store's error when the claim has given up.
    assert_eq!(process.0.wait().unwrap().signal(), Some(2));
}
