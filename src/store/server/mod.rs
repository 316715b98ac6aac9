//! What all server stores share: a private runtime, a time limit on each call, and reconnecting.

mod failure;
mod primaries;
mod replica;
mod route;

use std::error::Error as StdError;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

#[allow(unused_imports)]
pub(super) use failure::{Cause, Failure, Fallible, find_cause, is_about_a_certificate, lasting};
pub(super) use primaries::Membership;
use primaries::Vetting;
use replica::LastPrimary;
pub(super) use replica::Replica;
use route::Route;
use tokio::runtime::{Builder, Runtime};

use super::record::{Contents, Key, Swap};
use super::reply::describe;
use super::url::{Endpoint, Url};
use super::{Address, Backend, RETRY_AFTER, Store, StoreDefaults, without_panic};
use crate::error::{Error, ErrorKind};

/// How long a goodbye to the server, and the end of the threads that looked names up, may take.
const CLOSING_TIME: Duration = Duration::from_millis(250);

/// For whoever finds our table in an SQL database.
pub(super) const TABLE_COMMENT: &str = "Node leases of the nivis ID generator. Do not drop, empty \
    or restore this table, or IDs can repeat. Backups may read it. Keep migration tools off it.";

/// A connection to one namespace on one server. [`Backend`] says what the calls mean.
pub(super) trait Client: Sized + 'static {
    /// Fills in what the URL leaves open, and refuses one that could never work.
    fn complete(url: &mut Url) -> Result<(), Error>;

    fn classify(error: &(dyn StdError + 'static)) -> Failure;

    /// The caller keeps the time limit. A client needs it only to tell the server.
    async fn connect(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        timeout: Duration,
    ) -> Fallible<Self>;

    /// Says goodbye, so that the server logs no broken connection.
    async fn close(self) {
        drop(self);
        tokio::task::yield_now().await;
    }

    /// Which servers hold the same records as this one, for stores in which two could be writable
    /// by mistake. It fails on a server that we would not write to.
    async fn membership(&mut self) -> Fallible<Option<Membership>> {
        Ok(None)
    }

    /// Whether the latest read was of a replica that takes writes.
    fn replica(&self) -> Option<Replica> {
        None
    }

    /// Only with `prepare` may it write. On a replica it fails, unless [`Self::replica`] tells of it.
    async fn read(&mut self, keys: Option<&[Key]>, prepare: bool) -> Fallible<Contents>;

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool>;
}

pub(super) fn open<C: Client>(mut url: Url) -> Result<Store, Error> {
    C::complete(&mut url)?;
    Ok(Store { timeout: url.timeout, ..Store::at(Server::<C> { url, client: PhantomData }) })
}

struct Server<C> {
    url: Url,
    client: PhantomData<fn() -> C>,
}

impl<C> fmt::Display for Server<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

impl<C: Client> Address for Server<C> {
    fn backend(self: Arc<Self>, namespace: &str, timeout: Duration) -> Box<dyn Backend> {
        Box::new(ServerBackend {
            server: self,
            namespace: namespace.to_owned(),
            timeout,
            route: Route::default(),
            link: None,
            busy: false,
            vetting: Vetting::default(),
            last_primary: LastPrimary::default(),
        })
    }

    fn defaults(&self) -> StoreDefaults {
        StoreDefaults::SERVER
    }
}

struct ServerBackend<C: Client> {
    server: Arc<Server<C>>,
    namespace: String,
    timeout: Duration,
    route: Route,
    link: Option<(Runtime, Option<C>)>,
    /// Whether a server has been slow or busy since the latest read began.
    busy: bool,
    vetting: Vetting,
    last_primary: LastPrimary,
}

impl<C: Client> ServerBackend<C> {
    /// One try. After a failure the connection is gone, and the next try takes the next address.
    fn call<T>(&mut self, call: impl AsyncFnOnce(&mut C) -> Fallible<T>) -> Result<T, Error> {
        let (runtime, client) = match &mut self.link {
            Some(link) => link,
            none => {
                let runtime = Builder::new_current_thread().enable_all().build();
                none.insert((runtime.map_err(|cause| Error::system("an event loop", cause))?, None))
            }
        };
        let (url, timeout) = (&self.server.url, self.timeout);
        let attempt = async {
            match client {
                Some(client) => call(client).await,
                none => {
                    let endpoint = self.route.resolve(url).await?;
                    call(none.insert(C::connect(url, &endpoint, &self.namespace, timeout).await?))
                        .await
                }
            }
        };
        // Here too, so that a connection that a panic has left in disorder is not used again.
        let outcome = without_panic(|| {
            Ok(runtime.block_on(async { tokio::time::timeout(timeout, attempt).await }))
        });
        let outcome = outcome.unwrap_or_else(|panic| Ok(Err(panic.into())));
        let error = match outcome {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(cause)) => {
                let own = cause.downcast_ref().map(Error::kind);
                let is_lasting = own.is_some() || is_about_a_certificate(&*cause);
                let failure = if is_lasting { Failure::Lasting } else { C::classify(&*cause) };
                let error = self.error(own, failure, describe(&*cause));
                match failure::safe_source(&*cause) {
                    Some(source) => error.caused_by(source),
                    None => error,
                }
            }
            Err(_) => {
                let text = format!(
                    "no answer within {timeout:?}; if the server needs longer, \
                     add connect_timeout=SECONDS to the URL"
                );
                self.vetting.silent.push(self.route.endpoint(url).clone());
                self.error(None, Failure::Busy, text)
            }
        };
        self.route.move_on();
        self.disconnect();
        Err(error)
    }

    fn error(&mut self, kind: Option<ErrorKind>, failure: Failure, text: String) -> Error {
        self.busy |= failure == Failure::Busy;
        let url = &self.server.url;
        // A server that does not know a command may quote its arguments.
        let mut text = url.secrets().fold(text, |text, secret| text.replace(secret, "***"));
        if failure == Failure::Login {
            text = format!("the user name or password is wrong or missing: {text}");
        }
        if url.endpoints.len() > 1 {
            text = format!("{}: {text}", self.route.endpoint(url));
        }
        let retry = matches!(failure, Failure::Passing | Failure::Busy).then_some(RETRY_AFTER);
        Error::described(kind.unwrap_or(ErrorKind::StoreUnavailable), text, retry)
    }

    /// A read can be repeated, so it tries every address of every endpoint.
    fn read_any(&mut self, keys: Option<&[Key]>, prepare: bool) -> Result<Contents, Error> {
        // One more if a connection is open: it may only have gone stale.
        let endpoints = self.server.url.endpoints.len() + usize::from(self.link.is_some());
        let (end, mut lasting) = (self.route.passed + endpoints, None);
        self.busy = false;
        self.vetting.silent.clear();
        loop {
            let may_claim = prepare && self.vetting.claim.is_none();
            // A holder may keep its connection for minutes, so each of its later claims asks again.
            self.vetting.has_passed &= may_claim;
            let vetted = if may_claim { self.refuse_two_primaries() } else { Ok(()) };
            let read = vetted.and_then(|()| self.read_from_a_primary(keys, prepare));
            let error = match read {
                // With the connection still open, the fault is not that of this one server.
                Err(error)
                    if error.kind() == ErrorKind::StoreUnavailable && self.link.is_none() =>
                {
                    error
                }
                result => return result,
            };
            if self.route.passed == end {
                // A wrong password says more than that the next host is down.
                return Err(lasting.unwrap_or(error));
            }
            lasting = lasting.or(error.retry_after().is_none().then_some(error));
        }
    }
}

impl<C: Client> Backend for ServerBackend<C> {
    fn read(&mut self, keys: Option<&[Key]>) -> Result<Contents, Error> {
        self.read_any(keys, true)
    }

    fn list(&mut self) -> Result<Contents, Error> {
        self.read_any(None, false)
    }

    fn swap(&mut self, swap: &Swap) -> Result<bool, Error> {
        let new_claim = self.vetting.claim_begun_by(swap);
        if new_claim.is_some() {
            self.refuse_two_primaries()?;
        }
        let swapped = self.call(async |client| match client.replica() {
            Some(replica) if new_claim.is_some() => Err(replica.advice.into()),
            _ => client.swap(swap).await,
        })?;
        self.vetting.claim = new_claim.filter(|_| swapped).or(self.vetting.claim);
        Ok(swapped)
    }

    fn disconnect(&mut self) {
        self.vetting.has_passed = false;
        if let Some((runtime, client)) = self.link.take() {
            if let Some(client) = client {
                // A server that does not answer has no use for a goodbye.
                let _ = runtime
                    .block_on(async { tokio::time::timeout(CLOSING_TIME, client.close()).await });
            }
            runtime.shutdown_timeout(CLOSING_TIME);
        }
    }

    fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    fn is_busy(&self) -> bool {
        self.busy
    }
}

impl<C: Client> Drop for ServerBackend<C> {
    fn drop(&mut self) {
        self.disconnect();
    }
}
