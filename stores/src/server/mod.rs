//! What all server stores share: a private runtime, a time limit on each call, and reconnecting.

mod failure;
mod primaries;
mod replica;
mod route;

use std::error::Error as StdError;
use std::sync::Arc;
use std::time::Duration;

pub(super) use failure::{Cause, Failure, Fallible, find_cause, is_about_a_certificate, permanent};
pub(super) use primaries::Membership;
use primaries::Vetting;
use replica::LastPrimary;
pub(super) use replica::Replica;
use route::Route;
use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, ErrorKind, describe, without_panic};
use crate::records::{Records, Session, Swap};
use crate::url::{Driver, Endpoint, Url};

/// How long a goodbye to the server, and the end of the threads that looked names up, may take.
const CLOSING_TIME: Duration = Duration::from_millis(250);

/// For whoever finds our table in an SQL database.
pub(super) const TABLE_COMMENT: &str = "Node leases of the nivis ID generator. Do not drop, empty \
    or restore this table, or IDs can repeat. Backups may read it. Keep migration tools off it.";

/// A connection to one namespace on one server. [`Session`] says what the calls mean.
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
    async fn read(&mut self, keys: Option<&[String]>, prepare: bool) -> Fallible<Records>;

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool>;
}

pub(super) const fn driver<C: Client>() -> Driver {
    Driver { complete: C::complete, session: session::<C> }
}

fn session<C: Client>(url: Arc<Url>, namespace: &str, timeout: Duration) -> Box<dyn Session> {
    Box::new(ServerSession::<C> {
        url,
        namespace: namespace.to_owned(),
        timeout,
        route: Route::default(),
        link: None,
        busy: false,
        vetting: Vetting::default(),
        last_primary: LastPrimary::default(),
    })
}

struct ServerSession<C: Client> {
    url: Arc<Url>,
    namespace: String,
    timeout: Duration,
    route: Route,
    link: Option<(Runtime, Option<C>)>,
    /// Whether a server has been slow or busy since the latest read began.
    busy: bool,
    vetting: Vetting,
    last_primary: LastPrimary,
}

impl<C: Client> ServerSession<C> {
    /// One try. After a failure the connection is gone, and the next try takes the next address.
    fn call<T>(&mut self, call: impl AsyncFnOnce(&mut C) -> Fallible<T>) -> Result<T, Error> {
        let (runtime, client) = match &mut self.link {
            Some(link) => link,
            none => {
                let runtime = Builder::new_current_thread().enable_all().build();
                let runtime = runtime.map_err(|cause| {
                    let message = format!("the operating system refused an event loop: {cause}");
                    Error { cause: Some(Arc::new(cause)), ..Error::new(ErrorKind::System, message) }
                })?;
                none.insert((runtime, None))
            }
        };
        let (url, timeout) = (&self.url, self.timeout);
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
            runtime.block_on(async { tokio::time::timeout(timeout, attempt).await })
        });
        let outcome = outcome.unwrap_or_else(|panic| Ok(Err(panic.into())));
        let error = match outcome {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(cause)) => {
                let own = cause.downcast_ref().map(|error: &Error| error.kind);
                let is_permanent = own.is_some() || is_about_a_certificate(&*cause);
                let failure = if is_permanent { Failure::Permanent } else { C::classify(&*cause) };
                let error = self.error(own, failure, describe(&*cause));
                Error { cause: failure::safe_source(&*cause).map(Arc::from), ..error }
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
        let url = &self.url;
        // A server that does not know a command may quote its arguments.
        let mut text = url.secrets().fold(text, |text, secret| text.replace(secret, "***"));
        if failure == Failure::Login {
            text = format!("the user name or password is wrong or missing: {text}");
        }
        if url.endpoints.len() > 1 {
            text = format!("{}: {text}", self.route.endpoint(url));
        }
        let is_passing = matches!(failure, Failure::Passing | Failure::Busy);
        Error { is_passing, ..Error::new(kind.unwrap_or(ErrorKind::Unavailable), text) }
    }

    /// A read can be repeated, so it tries every address of every endpoint.
    fn read_any(&mut self, keys: Option<&[String]>, prepare: bool) -> Result<Records, Error> {
        // One more if a connection is open: it may only have gone stale.
        let endpoints = self.url.endpoints.len() + usize::from(self.link.is_some());
        let (end, mut permanent_error) = (self.route.passed + endpoints, None);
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
                Err(error) if error.kind == ErrorKind::Unavailable && self.link.is_none() => error,
                result => return result,
            };
            if self.route.passed == end {
                // A wrong password says more than that the next host is down.
                return Err(permanent_error.unwrap_or(error));
            }
            permanent_error = permanent_error.or((!error.is_passing).then_some(error));
        }
    }
}

impl<C: Client> Session for ServerSession<C> {
    fn read(&mut self, keys: Option<&[String]>) -> Result<Records, Error> {
        self.read_any(keys, true)
    }

    fn list(&mut self) -> Result<Records, Error> {
        self.read_any(None, false)
    }

    fn swap(&mut self, swap: &Swap) -> Result<bool, Error> {
        let new_claim = swap.new_writer.filter(|&writer| Some(writer) != self.vetting.claim);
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

impl<C: Client> Drop for ServerSession<C> {
    fn drop(&mut self) {
        self.disconnect();
    }
}
