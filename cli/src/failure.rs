//! How a command fails, and with which exit status.

use std::io;
use std::process::ExitCode;

use nivis::ErrorKind;

use crate::output::note;

#[derive(Debug)]
pub enum Failure {
    /// Exit 2.
    Usage(String),
    /// Exit 1.
    Failed(String),
    /// Whoever read standard output has had enough, as `head` does. Exit 0.
    PipeClosed,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::Usage(message) => (message, 2),
            Self::Failed(message) => (message, 1),
            Self::PipeClosed => return ExitCode::SUCCESS,
        };
        note(message);
        ExitCode::from(code)
    }
}

impl From<nivis::Error> for Failure {
    fn from(error: nivis::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidOption | ErrorKind::InvalidLayout => Self::Usage(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// For errors of standard output; others are given their own message.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::PipeClosed,
            _ => Self::Failed(format!("cannot write to standard output: {error}")),
        }
    }
}

/// Prints help, the version or a usage error. clap quotes an argument that is out of place,
/// which may be a store's URL, so a message that could hold a password is replaced.
pub fn report_misuse(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    let secret = (text.contains("://") && text.contains('@'))
        || text.contains("password=")
        || text.contains("pass=");
    if secret && error.use_stderr() {
        note("a URL was given where none is expected; give it after --store, and see --help");
    } else {
        // There is nowhere left to say that printing failed.
        let _ = error.print();
    }
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}
