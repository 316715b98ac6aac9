//! A store of the user's own.

mod check;

use std::error::Error as StdError;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use check::check_store;

use nivis_stores::{ErrorKind, Records, Session, Swap, describe};

use super::guard::LimitedCalls;

type Cause = Box<dyn StdError + Send + Sync>;

/// A place of your own to keep leases, for [`Store::custom`](crate::Store::custom). It holds short
/// texts, each under a namespace and a key, and need not know what they mean.
///
/// IDs never repeat as long as it keeps these rules. [`check_store`] tests all but the second.
///
/// 1. **A swap is atomic.** Of several that expect the same text, at most one succeeds.
/// 2. **A swap that returned `true` is never lost,** not by a crash and not by a failover.
///    Records never expire, and nothing else changes or deletes them.
/// 3. **A read shows every swap that returned `true` before it began.** So do not read a replica.
/// 4. **Texts are exact.** Letter case and trailing spaces count, in namespaces and keys too.
///    Namespaces and keys have up to 64 bytes, and texts up to 1,024, all of printable ASCII.
///
/// The methods are called on threads of nivis, never in an async runtime, and may block. nivis
/// stops waiting for one after the [time limit](crate::Store::timeout), but cannot interrupt it, and
/// makes no call while four are left behind. An error is tried again, and it is shown to users, so
/// it must hold no password. A panic counts as an error.
///
/// `examples/sqlx-store` leases through an application's own connection pool. This one keeps the
/// rules within one process only:
///
/// ```
/// use nivis::{CustomStore, Generator, Layout, Store};
/// use std::{collections::BTreeMap, error::Error, sync::Mutex};
///
/// type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;
///
/// #[derive(Default)]
/// struct InMemory(Mutex<BTreeMap<String, BTreeMap<String, String>>>);
///
/// impl CustomStore for InMemory {
///     fn read(&self, namespace: &str, _: Option<&[String]>) -> Outcome<Vec<(String, String)>> {
///         Ok(self.0.lock().unwrap().get(namespace).cloned().into_iter().flatten().collect())
///     }
///
///     fn compare_and_swap(&self, namespace: &str, key: &str, old: Option<&str>, new: &str) -> Outcome<bool> {
///         let mut namespaces = self.0.lock().unwrap();
///         let records = namespaces.entry(namespace.into()).or_default();
///         let matches = records.get(key).map(String::as_str) == old;
///         if matches {
///             records.insert(key.into(), new.into());
///         }
///         Ok(matches)
///     }
/// }
///
/// nivis::check_store(&InMemory::default())?;
/// let ids = Generator::builder(Layout::DEFAULT).store(Store::custom(InMemory::default())).build()?;
/// assert!(ids.status().is_ready());
/// # Ok::<(), nivis::Error>(())
/// ```
pub trait CustomStore: Send + Sync + 'static {
    /// The key and text of each record of the namespace, in any order. If `keys` is given, the
    /// others may be left out, which is faster when many processes start together.
    ///
    /// # Errors
    /// If the store cannot be read. A namespace that was never written to is empty, and no error.
    fn read(
        &self,
        namespace: &str,
        keys: Option<&[String]>,
    ) -> Result<Vec<(String, String)>, Cause>;

    /// Sets the record to `new` if it now has exactly the text `old`, or, where `old` is `None`,
    /// if it does not exist. `true` means that the write is made and durable, and `false` that it
    /// was not made and never will be.
    ///
    /// # Errors
    /// Whenever the result is not known, as after a timeout. Do not try again inside this call.
    fn compare_and_swap(
        &self,
        namespace: &str,
        key: &str,
        old: Option<&str>,
        new: &str,
    ) -> Result<bool, Cause>;

    /// The store's own time, if it has a clock. With one, a host whose clock is wrong is noticed,
    /// and cannot take nodes that are in use or leave them far ahead. IDs are unique without one too.
    ///
    /// # Errors
    /// If the store cannot be asked.
    fn now(&self) -> Result<Option<SystemTime>, Cause> {
        Ok(None)
    }

    /// A text that changes whenever the store may have lost writes, and seldom otherwise: the server's start
    /// time, for example. It is read after the records, and all users of the namespace must give the same text.
    ///
    /// With an identity, a store that breaks rule 2 in a failover or a restore gets
    /// [the same protection](crate::manual::stores#when-a-store-forgets) as the built-in stores.
    ///
    /// # Errors
    /// If the store cannot be asked.
    fn identity(&self, namespace: &str) -> Result<Option<String>, Cause> {
        let _ = namespace;
        Ok(None)
    }

    /// Whether an error of this store is permanent, as with a wrong password.
    /// `build` then fails at once, without a [`retry_after`](crate::Error::retry_after). A generator that
    /// is running goes on trying, since a person may mend the cause.
    fn is_permanent(&self, error: &(dyn StdError + 'static)) -> bool {
        let _ = error;
        false
    }
}

/// Longer than a server's, since a call may have to wait for a pool of the application.
pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// A panic of the user's code is caught and reported, so no state of ours is left half changed.
#[derive(Clone)]
pub(super) struct Custom(Arc<AssertUnwindSafe<Box<dyn CustomStore>>>);

impl Custom {
    pub(super) fn new(store: impl CustomStore) -> Self {
        Self(Arc::new(AssertUnwindSafe(Box::new(store))))
    }

    pub(super) fn session(&self, namespace: &str, timeout: Duration) -> Box<dyn Session> {
        let (store, namespace, calls) = (self.clone(), namespace.into(), LimitedCalls::default());
        Box::new(CustomSession { store, namespace, timeout, calls })
    }
}

fn failure_of(store: &dyn CustomStore, cause: Cause) -> nivis_stores::Error {
    let (message, is_passing) = (describe(&*cause), !store.is_permanent(&*cause));
    nivis_stores::Error {
        kind: ErrorKind::Unavailable,
        message,
        is_passing,
        cause: Some(cause.into()),
    }
}

struct CustomSession {
    store: Custom,
    namespace: Arc<str>,
    timeout: Duration,
    calls: LimitedCalls,
}

impl CustomSession {
    fn call<T: Send + 'static>(
        &mut self,
        call: impl FnOnce(&dyn CustomStore, &str) -> Result<T, Cause> + Send + 'static,
    ) -> Result<T, nivis_stores::Error> {
        let (custom, namespace) = (self.store.clone(), self.namespace.clone());
        self.calls.run(self.timeout, move || {
            let store = &*custom.0.0;
            call(store, &namespace).map_err(|cause| failure_of(store, cause))
        })?
    }
}

impl Session for CustomSession {
    fn read(&mut self, keys: Option<&[String]>) -> Result<Records, nivis_stores::Error> {
        let keys = keys.map(<[String]>::to_vec);
        self.call(move |store, namespace| {
            let records = Records::of(store.read(namespace, keys.as_deref())?);
            let (clock, identity) =
                (store.now()?.map(Into::into), store.identity(namespace)?.unwrap_or_default());
            Ok(Records { clock, identity, ..records })
        })
    }

    fn list(&mut self) -> Result<Records, nivis_stores::Error> {
        self.read(None)
    }

    fn swap(&mut self, swap: &Swap) -> Result<bool, nivis_stores::Error> {
        let Swap { key, old, new, .. } = swap.clone();
        self.call(move |store, namespace| {
            store.compare_and_swap(namespace, &key, old.as_deref(), &new)
        })
    }

    fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    fn is_busy(&self) -> bool {
        self.calls.timed_out
    }
}
