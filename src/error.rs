//! The one error type.

use std::convert::Infallible;
use std::error::Error as StdError;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use crate::time::{Micros, Rfc3339};

/// Why a call failed. The message names the cause and the remedy.
///
/// Errors from making an ID allocate nothing, and no error holds a password or a key. Where the
/// operating system or a [`CustomStore`](crate::CustomStore) gave an error, that is the
/// [`source`](StdError::source), and the message includes it.
///
/// ```
/// use nivis::{ErrorKind, Generator};
///
/// let error = Generator::without_store(1024).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidOption);
/// assert!(error.to_string().contains("0 to 1023"));
/// ```
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Repr);

/// The class of an [`Error`], for a program to act on.
///
/// ```
/// use nivis::{ErrorKind, Id};
///
/// assert_eq!("-5".parse::<Id>().unwrap_err().kind(), ErrorKind::InvalidId);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text or number is not a valid ID, or does not fit this layout.
    InvalidId,
    /// The text is not a valid layout, or the layout cannot do what was asked.
    InvalidLayout,
    /// A node, option, argument, key or store URL is wrong.
    InvalidOption,
    /// The time is before the layout's epoch or past its end.
    TimeOutOfRange,
    /// This tick has no ID left. See [`Error::retry_after`].
    TickFull,
    /// The store has not extended the lease in time, or has not answered since the clock jumped
    /// forward. The generator recovers by itself.
    LeaseExpired,
    /// Another generator of this process, or of its parent, uses the node. Or the node cannot be
    /// reserved, since it is held or has another label.
    NodeInUse,
    /// Every node of the pool is held or reserved. See [`Error::retry_after`].
    PoolFull,
    /// The store cannot be reached, read or written. A server's failure has an
    /// [`Error::retry_after`] if it may end by itself; a wrong password, for example, has none.
    StoreUnavailable,
    /// The store holds something that this version cannot read.
    StoreUnreadable,
    /// The namespace belongs to another layout.
    LayoutMismatch,
    /// One clock is too far ahead of another: this host's, the store's, or an earlier holder's.
    ClockAhead,
    /// The store works, but something about it needs attention. Only
    /// [`Status::store_error`](crate::Status::store_error) has this kind.
    Warning,
    /// The generator was closed.
    Closed,
    /// The generator was inherited through `fork`.
    Forked,
    /// No process-wide generator is installed.
    NotInstalled,
    /// A process-wide generator is already installed.
    AlreadyInstalled,
    /// The operating system refused a thread or random bytes, or a thread of nivis has ended early.
    System,
}

/// The variants before `Described` arise while making an ID, so they own nothing.
#[derive(Clone, Debug, thiserror::Error)]
enum Repr {
    #[error(
        "all IDs of this tick (the layout's unit of time) are used; retry in {:?}, or raise max_lead, max_wait or node_count",
        .0.duration()
    )]
    TickFull(Micros),
    #[error(
        "all IDs of this tick are used, and the manual clock has not moved; advance its Dial by {:?}",
        .0.duration()
    )]
    DialNotTurned(Micros),
    #[error(
        "the lease has run out, or has not been granted yet; status().store_error() gives the cause, \
         and IDs resume by themselves when the store answers"
    )]
    LeaseExpired,
    #[error(
        "the clock has jumped forward by {:.1} s, so this process may be a restored snapshot with \
         copies; IDs resume by themselves when the store answers, and status().store_error() says why it has not",
        .0.duration().as_secs_f64()
    )]
    ClockJumped(Micros),
    #[error("the layout ends at {0}; use one with a later epoch or more time bits")]
    Ended(Rfc3339),
    #[error("the generator is closed; build a new one")]
    Closed,
    #[error(
        "this process was forked after the generator was built; build a new one here, with a node of its own"
    )]
    Forked,
    #[error("no process-wide generator is installed; call nivis::install first")]
    NotInstalled,
    #[error("{}", (.0.explain)(.0.text.as_str(), .0.format))]
    InvalidId(Box<InvalidId>),
    #[error(transparent)]
    Described(Arc<Described>),
}

/// Refused text, whose message is written only when somebody reads it.
#[derive(Clone, Debug)]
struct InvalidId {
    text: ShortText,
    format: u8,
    explain: fn(&str, u8) -> String,
}

/// Text that needs no allocation of its own. It holds a mistyped ID, or a UUID that was given for one.
#[derive(Clone, Debug)]
struct ShortText {
    bytes: [u8; Self::LONGEST],
    len: u8,
}

impl ShortText {
    const LONGEST: usize = 46;
    const EMPTY: Self = Self { bytes: [0; Self::LONGEST], len: 0 };

    #[inline]
    fn set(&mut self, text: &str) {
        self.bytes[..text.len()].copy_from_slice(text.as_bytes());
        self.len = text.len() as u8;
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }
}

#[derive(Debug)]
struct Described {
    kind: ErrorKind,
    message: String,
    retry_after: Option<Duration>,
    /// The cause is only ever read, so a panic cannot leave the cause half changed.
    cause: Option<AssertUnwindSafe<Cause>>,
}

/// An error's source. A source must not be able to show a password.
type Cause = Arc<dyn StdError + Send + Sync>;

impl fmt::Display for Described {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl StdError for Described {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.cause.as_ref().map(|cause| &*cause.0 as _)
    }
}

/// A renewal is one or two round trips, which take about this long on a local network.
const RENEWAL_TIME: Duration = Duration::from_millis(2);

impl Error {
    pub(crate) const LEASE_EXPIRED: Self = Self(Repr::LeaseExpired);
    pub(crate) const CLOSED: Self = Self(Repr::Closed);
    pub(crate) const FORKED: Self = Self(Repr::Forked);
    pub(crate) const NOT_INSTALLED: Self = Self(Repr::NotInstalled);

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        match &self.0 {
            Repr::TickFull(_) | Repr::DialNotTurned(_) => ErrorKind::TickFull,
            Repr::LeaseExpired | Repr::ClockJumped(_) => ErrorKind::LeaseExpired,
            Repr::Ended(_) => ErrorKind::TimeOutOfRange,
            Repr::Closed => ErrorKind::Closed,
            Repr::Forked => ErrorKind::Forked,
            Repr::NotInstalled => ErrorKind::NotInstalled,
            Repr::InvalidId(_) => ErrorKind::InvalidId,
            Repr::Described(described) => described.kind,
        }
    }

    /// How long until the same call may succeed; `None` if no such time is known.
    ///
    /// ```
    /// # let ids = nivis::Generator::without_store(7)?;
    /// if let Err(error) = ids.try_next_id() {
    ///     match error.retry_after() {
    ///         Some(pause) => std::thread::sleep(pause),
    ///         None => return Err(error),
    ///     }
    /// }
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn retry_after(&self) -> Option<Duration> {
        match &self.0 {
            Repr::TickFull(wait) | Repr::DialNotTurned(wait) => Some(wait.duration()),
            Repr::LeaseExpired | Repr::ClockJumped(_) => Some(RENEWAL_TIME),
            Repr::Described(described) => described.retry_after,
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::described(kind, message.into(), None, None)
    }

    /// `explain` gets the text and the format.
    #[inline]
    pub(crate) fn invalid_id(text: &str, format: u8, explain: fn(&str, u8) -> String) -> Self {
        if text.len() > ShortText::LONGEST {
            return Self::new(ErrorKind::InvalidId, explain(text, format));
        }
        // Filled in place: a copy would have to wait for these writes.
        let mut invalid = Box::new(InvalidId { text: ShortText::EMPTY, format, explain });
        invalid.text.set(text);
        Self(Repr::InvalidId(invalid))
    }

    #[cold]
    pub(crate) fn option(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidOption, message)
    }

    #[cold]
    pub(crate) fn system(what: &str, cause: impl StdError + Send + Sync + 'static) -> Self {
        let message = format!("the operating system refused {what}: {cause}");
        Self::described(ErrorKind::System, message, None, Some(Arc::new(cause)))
    }

    #[cold]
    pub(crate) fn described(
        kind: ErrorKind,
        message: String,
        retry_after: Option<Duration>,
        cause: Option<Cause>,
    ) -> Self {
        let cause = cause.map(AssertUnwindSafe);
        Self(Repr::Described(Arc::new(Described { kind, message, retry_after, cause })))
    }

    pub(crate) fn tick_full(retry_after: Micros) -> Self {
        Self(Repr::TickFull(retry_after))
    }

    pub(crate) fn dial_not_turned(by: Micros) -> Self {
        Self(Repr::DialNotTurned(by))
    }

    pub(crate) fn clock_jumped(by: Micros) -> Self {
        Self(Repr::ClockJumped(by))
    }

    pub(crate) fn ended(at: Micros) -> Self {
        Self(Repr::Ended(Rfc3339(at)))
    }
}

#[cfg(feature = "store")]
impl Error {
    #[cold]
    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Warning, message)
    }

    /// This error, saying which store or setting it is about.
    #[cold]
    pub(crate) fn about(&self, subject: impl fmt::Display) -> Self {
        Self::described(
            self.kind(),
            format!("{subject}: {self}"),
            self.retry_after(),
            self.shared_source(),
        )
    }

    pub(crate) fn shared_source(&self) -> Option<Cause> {
        let Repr::Described(described) = &self.0 else { return None };
        described.cause.as_ref().map(|cause| cause.0.clone())
    }
}

/// Lets [`Builder::store`](crate::Builder::store) take a `Store` as well as a store's name.
impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

/// Shows the message, since `unwrap` and `main` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

/// Quotes a user's text for a message, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(72) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
