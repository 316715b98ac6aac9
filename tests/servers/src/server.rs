//! One server process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tempfile::TempDir;

use crate::{FakeClock, eventually, missing, signal};

pub struct Server {
    /// On 127.0.0.1.
    pub port: u16,
    pub(crate) folder: TempDir,
    pub(crate) command: Command,
    /// What the log says once the server takes requests.
    pub(crate) ready: &'static str,
    /// A question whose answer is to say that, instead of the log.
    pub(crate) probe: Option<&'static str>,
    /// The signal that ends it at once, with all its processes.
    pub(crate) fatal: &'static str,
    pub(crate) child: Option<Child>,
}

/// Below the range of outgoing ports, so that nothing takes it while its server restarts.
pub fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    eventually("a free port", || {
        let port =
            15_000 + (std::process::id() * 499 + NEXT.fetch_add(1, Ordering::Relaxed)) % 15_000;
        TcpListener::bind(("127.0.0.1", port as u16)).ok().map(|_| port as u16)
    })
}

impl Server {
    pub(crate) fn new(port: u16, folder: TempDir, command: Command, ready: &'static str) -> Self {
        Self { port, folder, command, ready, probe: None, fatal: "KILL", child: None }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What it has printed since it last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder().join("log")).unwrap_or_default()
    }

    /// Starts it again, on the same port and data.
    pub fn start(&mut self) {
        self.spawn();
        self.await_ready();
    }

    /// Starts it again, with a wall clock that the test can step.
    pub fn restart_on(&mut self, clock: &FakeClock) {
        self.kill();
        clock.apply(&mut self.command);
        self.start();
    }

    pub(crate) fn started(mut self) -> Self {
        self.start();
        self
    }

    pub(crate) fn spawn(&mut self) {
        let log = File::create(self.folder().join("log")).unwrap();
        let command = self
            .command
            .current_dir(self.folder.path())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        self.child = Some(command.spawn().unwrap_or_else(|error| missing(command, &error)));
    }

    pub(crate) fn await_ready(&mut self) {
        eventually(self.ready, || {
            let log = self.log();
            let exit = self.child.as_mut().unwrap().try_wait().unwrap();
            assert!(exit.is_none(), "{:?} ended:\n{log}", self.command);
            self.probe
                .map_or(Some(log), |probe| self.ask(probe))?
                .contains(self.ready)
                .then_some(())
        });
    }

    /// Sends `question` on a new connection, and reads until the server closes it.
    pub fn ask(&self, question: &str) -> Option<String> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).ok()?;
        stream.set_read_timeout(Some(Duration::from_secs(2))).ok()?;
        stream.write_all(question.as_bytes()).ok()?;
        io::read_to_string(stream).ok()
    }

    /// Ends it as a crash would.
    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take()
            && child.try_wait().unwrap().is_none()
        {
            signal(child.id(), self.fatal);
            child.wait().unwrap();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
