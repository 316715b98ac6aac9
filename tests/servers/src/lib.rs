//! Real servers on free loopback ports and in temporary folders, which end when dropped.
//! A missing program is a panic that says how to install it.

mod balancers;
mod clock;
mod empty_data;
mod kinds;
mod mysql;
mod postgres;
mod proxy;
mod server;
mod tls;

use std::process::Command;
use std::time::{Duration, Instant};

pub use clock::FakeClock;
pub use kinds::PASSWORD;
pub use proxy::{Fault, Proxy};
pub use server::{Server, free_port};
pub use tls::Certificates;

/// Polls until `check` gives a value. The limit is only there to end a failing test.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Sends a signal, such as `STOP`, to a process that the test started.
pub fn signal(pid: u32, name: &str) {
    run(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]));
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| missing(command, &error));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn missing(command: &Command, error: &std::io::Error) -> ! {
    panic!(
        "cannot run {:?}: {error}; scripts/test installs what the tests need",
        command.get_program()
    )
}
