//! Where leases are kept. A store only has to read, and to compare and swap, short texts.
//!
//! The directory store is here. The servers are in the crate `nivis-stores`, which knows nothing of IDs.

mod backend;
mod custom;
mod directory;
mod guard;
mod listing;
mod local;
mod namespace_layout;
pub(crate) mod record;
mod text;

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub(crate) use backend::Backend;
use custom::Custom;
pub use custom::{CustomStore, check_store};
use directory::{Directory, DirectoryPath};
pub(crate) use guard::{unavailable, without_panic};
pub use listing::Lease;
use nivis_stores::{FORK_HANDLERS, LONGEST_TIMEOUT, Server};
#[cfg(feature = "config")]
pub(crate) use text::CHOICES;

use crate::error::{Error, quoted};
use crate::layout::Layout;
use crate::sys::fork;
use crate::time::Micros;

/// Where generators lease their node ids, which is what keeps IDs unique across restarts,
/// processes and hosts.
///
/// A `Store` only names the place. Nothing is contacted until a generator is built.
///
/// ```
/// use nivis::{Generator, Layout, Store};
///
/// # let folder = tempfile::tempdir()?;
/// let store = Store::dir(folder.path()).namespace("orders");
/// let first = Generator::builder(Layout::DEFAULT).store(store.clone()).build()?;
/// let second = Generator::builder(Layout::DEFAULT).store(store).build()?;
/// assert_ne!(first.status().node(), second.status().node());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Store {
    address: Address,
    namespace: String,
    term: Option<Duration>,
    first_term: Option<Duration>,
    timeout: Option<Duration>,
    /// For `local`: where the directory of each layout is.
    local_root: Option<PathBuf>,
}

/// Where a store is. It displays without any password.
#[derive(Clone)]
enum Address {
    Directory(DirectoryPath),
    Server(Server),
    Custom(Custom),
}

impl Address {
    fn defaults(&self) -> StoreDefaults {
        match self {
            Self::Directory(_) => directory::DEFAULTS,
            Self::Server(_) => StoreDefaults::SERVER,
            Self::Custom(_) => StoreDefaults { timeout: custom::TIMEOUT, ..StoreDefaults::SERVER },
        }
    }

    /// Whether it is a directory that has not been created yet.
    fn is_missing(&self) -> bool {
        matches!(self, Self::Directory(path) if matches!(path.0.try_exists(), Ok(false)))
    }

    /// Refuses an address that could never work, and prepares the process for the others.
    fn check(&self) -> Result<(), Error> {
        static WATCHING: AtomicBool = AtomicBool::new(false);
        match (self, FORK_HANDLERS) {
            (Self::Directory(path), _) => path.check(),
            (Self::Server(_), Some(handlers)) => fork::watch(&WATCHING, handlers)
                .map_err(|cause| Error::system("a fork handler", cause)),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Directory(path) => path.fmt(f),
            Self::Server(server) => server.fmt(f),
            Self::Custom(_) => f.write_str("the custom store"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct StoreDefaults {
    default_term: Duration,
    /// How often a holder checks its records, if a fifth of the term is too seldom.
    check_every: Duration,
    /// The time limit of one call, unless the user gives one.
    timeout: Duration,
    /// How long `build` waits at most, even while the store makes progress.
    claim_limit: Duration,
    /// Whether it can lose records while their holders go on. Nodes are then chosen at random, and
    /// in lanes.
    can_forget: bool,
}

impl StoreDefaults {
    const SERVER: Self = Self {
        default_term: SERVER_TERM,
        check_every: Duration::MAX,
        timeout: DEFAULT_TIMEOUT,
        claim_limit: Duration::from_secs(180),
        can_forget: true,
    };
}

/// For one call to one address, connecting included. Far above a healthy store's commit, and short
/// enough to try a few hosts while a service starts.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(10);

/// The default on a server. It rides out a failover or a restart.
pub(crate) const SERVER_TERM: Duration = Duration::from_secs(300);

const DEFAULT_NAMESPACE: &str = "default";

/// Longer than any outage worth riding out, and short enough that a dead holder's node returns.
const LONGEST_TERM: Duration = Duration::from_secs(86_400);

impl Store {
    /// A directory, which is created if it is missing. IDs are unique among the processes of one
    /// machine, and across its restarts.
    ///
    /// The path must be absolute, or each use of the store fails: processes that start in two
    /// folders would have two stores.
    pub fn dir(path: impl Into<PathBuf>) -> Self {
        Self::at(Address::Directory(DirectoryPath(path.into())))
    }

    /// A store of your own; see [`CustomStore`] for an example. Its default term is 5 minutes.
    pub fn custom(store: impl CustomStore) -> Self {
        Self::at(Address::Custom(Custom::new(store)))
    }

    fn at(address: Address) -> Self {
        Self {
            address,
            namespace: DEFAULT_NAMESPACE.to_owned(),
            term: None,
            first_term: None,
            timeout: None,
            local_root: None,
        }
    }

    /// Keeps these leases apart from others in the same store. The default is `default`.
    ///
    /// IDs are unique within a namespace, not across two. Within one process, generators without
    /// a store count as part of `default`: a lease there avoids their nodes, and they cannot be
    /// built on a node that is leased there. A name has up to 64 letters, digits,
    /// `-`, `_` and `.`, and does not start with `.`.
    #[must_use]
    pub fn namespace(self, name: impl Into<String>) -> Self {
        Self { namespace: name.into(), ..self }
    }

    /// How far ahead a lease reaches: from four ticks to a day. The default is 10 seconds for
    /// a directory and 5 minutes for a server.
    ///
    /// An outage of up to four fifths of it goes unnoticed. On a server, a killed holder's node
    /// stays taken for as long. A generator that starts ahead of its clock has a shorter lease at
    /// first: a quarter of the time that it has been running.
    #[must_use]
    pub fn term(self, term: Duration) -> Self {
        Self { term: Some(term), ..self }
    }

    /// Starts each lease with this term, which then grows by the generator's age up to the full
    /// [term](Self::term). It is for workers that may end soon without a release: such a one keeps
    /// its node for about as long again as it has lived. It is at least four ticks.
    ///
    /// ```
    /// # let store = nivis::Store::dir("/var/lib/nivis");
    /// let for_workers = store.first_term(std::time::Duration::from_secs(2));
    /// ```
    #[must_use]
    pub fn first_term(self, term: Duration) -> Self {
        Self { first_term: Some(term), ..self }
    }

    /// The time limit of one call to a server, connecting included: from 10 ms to 10 minutes.
    /// `connect_timeout` in the URL sets it too.
    ///
    /// Without one, a call gets two seconds (ten with a [`CustomStore`]), and twice as long after
    /// each that was not answered in time: up to 32 seconds or, once there is a lease, an eighth of
    /// the term. The longest waits of `build` and `close` grow with a limit above two seconds.
    ///
    /// After a failure nivis tries the host's next address, and then the URL's next host. It keeps
    /// one connection (two with Sentinel), and pauses longer after each failure, up to 10 seconds.
    ///
    /// ```
    /// # let store = nivis::Store::dir("/var/lib/nivis");
    /// let patient = store.timeout(std::time::Duration::from_secs(20));
    /// ```
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub(crate) fn call_timeout(&self) -> Duration {
        self.timeout.unwrap_or(self.address.defaults().timeout)
    }

    /// Whether the user has given the time limit, so that it must not grow.
    pub(crate) fn has_fixed_timeout(&self) -> bool {
        self.timeout.is_some()
    }

    /// A wait that fits the default time limit, made longer in step with the user's.
    pub(crate) fn stretched(&self, wait: Duration) -> Duration {
        wait.mul_f64(self.timeout.unwrap_or_default().div_duration_f64(DEFAULT_TIMEOUT).max(1.0))
    }

    pub(crate) fn claim_limit(&self) -> Duration {
        self.stretched(self.address.defaults().claim_limit)
    }

    pub(crate) fn can_forget(&self) -> bool {
        self.address.defaults().can_forget
    }

    /// Refuses a wrong address, time limit or namespace, and returns the namespace.
    pub(crate) fn check(&self) -> Result<&str, Error> {
        crate::sys::thread::require()?;
        self.address.check()?;
        let timeout = self.call_timeout();
        if !(SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(&timeout) {
            let message =
                format!("the store's time limit is {timeout:?}; give one from 10 ms to 10 minutes");
            return Err(Error::option(message));
        }
        let name = self.namespace.as_str();
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        if plain && (1..=64).contains(&name.len()) && !name.starts_with('.') {
            return Ok(name);
        }
        Err(Error::option(format!(
            "the namespace {} must be 1 to 64 letters, digits, '-', '_' or '.', and not start with '.'",
            quoted(name)
        )))
    }

    pub(crate) fn term_for(&self, layout: &Layout) -> Result<Micros, Error> {
        let shortest = 4 * layout.tick();
        let term = self.term.unwrap_or(self.address.defaults().default_term.max(shortest));
        if !(shortest..=LONGEST_TERM).contains(&term) {
            let message =
                format!("the term is {term:?}; give one from four ticks ({shortest:?}) to a day");
            return Err(Error::option(message));
        }
        Ok(term.into())
    }

    pub(crate) fn first_term_for(&self, layout: &Layout) -> Micros {
        self.first_term.unwrap_or(LONGEST_TERM).max(4 * layout.tick()).into()
    }

    /// The term that other generators are taken to have.
    pub(crate) fn usual_term(&self) -> Micros {
        self.term.unwrap_or(self.address.defaults().default_term).into()
    }

    pub(crate) fn check_every(&self, term: Micros) -> Duration {
        self.address.defaults().check_every.min(term.duration() / 5)
    }

    /// Whether it shares its IDs with generators that have no store.
    pub(crate) fn has_default_namespace(&self) -> bool {
        self.namespace == DEFAULT_NAMESPACE
    }

    /// [`Self::check`] has passed.
    pub(crate) fn backend(&self) -> Backend {
        let (namespace, timeout) = (&self.namespace, self.call_timeout());
        match &self.address {
            Address::Directory(path) => Backend::Directory(Directory::new(path.0.join(namespace))),
            Address::Server(server) => Backend::Records(server.session(namespace, timeout)),
            Address::Custom(custom) => Backend::Records(custom.session(namespace, timeout)),
        }
    }
}

/// Where it is and its namespace, without any password.
impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, namespace {}", self.address, self.namespace)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("at", &self.address.to_string())
            .field("namespace", &self.namespace)
            .field("term", &self.term)
            .field("timeout", &self.timeout)
            .finish()
    }
}
