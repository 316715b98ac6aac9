//! The one error type.

use std::error::Error as StdError;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Why a URL was refused or a call failed. It never holds a password.
#[derive(Clone, Debug)]
pub struct Error {
    /// The class of the error.
    pub kind: ErrorKind,
    /// The cause and the remedy.
    pub message: String,
    /// Whether the fault may end by itself.
    pub is_passing: bool,
    /// What the operating system, TLS or a custom store said.
    pub cause: Option<Arc<dyn StdError + Send + Sync>>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The URL, a variable or the server's set-up is wrong.
    Invalid,
    /// The server cannot be reached, read or written.
    Unavailable,
    /// The server works, but may lose records.
    Warning,
    /// The operating system refused something.
    System,
}

impl Error {
    /// A permanent error without a cause.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), is_passing: false, cause: None }
    }

    /// The server is unavailable, but may come back by itself.
    pub fn passing(message: String) -> Self {
        Self { is_passing: true, ..Self::new(ErrorKind::Unavailable, message) }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.cause.as_ref().map(|cause| &**cause as _)
    }
}

/// An error and its causes, which clients often keep out of their own message.
pub fn describe(error: &(dyn StdError + 'static)) -> String {
    let causes =
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

/// Runs `work`. What a panic leaves half done counts as a call with an unknown result.
///
/// # Errors
/// If `work` panics. The message has the panic's text.
pub fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref().copied()).unwrap_or("no text was given");
        Error::passing(format!("a call panicked: {text}"))
    })
}
