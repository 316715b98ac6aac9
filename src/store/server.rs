//! What all server stores share: a private runtime, a time limit on each call, and reconnecting.

use std::error::Error as StdError;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use super::record::{Contents, Key, Swap};
use super::url::{Endpoint, Url};
use super::{Address, Backend, Store, StoreDefaults};
use crate::error::{Error, ErrorKind};

/// For one call to one endpoint, connecting included. Far above a healthy store's commit, and
/// short enough to try a few endpoints while a service starts.
const CALL_LIMIT: Duration = Duration::from_secs(2);

/// A store that fails is tried again for this long: enough for an election or a dropped packet.
const RETRY_TIME: Duration = Duration::from_millis(1500);
/// The same for one that is slow or says that it is busy, as it is when a whole fleet starts.
const RETRY_TIME_WHEN_BUSY: Duration = Duration::from_secs(20);

/// An [`Error`] in here keeps its kind; any other means that the store is unavailable.
pub(super) type Fallible<T> = Result<T, Box<dyn StdError + Send + Sync>>;

/// A connection to one namespace on one server. [`Backend`] says what the calls mean.
pub(super) trait Client: Sized + 'static {
    const CHECK_EVERY: Duration = Duration::MAX;

    /// Refuses a URL that could never work.
    fn check(url: &Url) -> Result<(), Error>;

    /// Whether the server works, and has too much to do.
    fn is_busy(_error: &(dyn StdError + 'static)) -> bool {
        false
    }

    async fn connect(url: &Url, endpoint: &Endpoint, namespace: &str) -> Fallible<Self>;

    /// Only with `prepare` may it write.
    async fn read(&mut self, keys: Option<&[Key]>, prepare: bool) -> Fallible<Contents>;

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool>;
}

pub(super) fn open<C: Client>(url: Url) -> Result<Store, Error> {
    C::check(&url)?;
    Ok(Store::at(Server::<C> { url, client: PhantomData }))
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
    fn backend(self: Arc<Self>, namespace: &str) -> Box<dyn Backend> {
        let namespace = namespace.to_owned();
        Box::new(ServerBackend { server: self, namespace, endpoint: 0, link: None, busy: false })
    }

    fn defaults(&self) -> StoreDefaults {
        // Five minutes rides out a failover or a restart.
        StoreDefaults { default_term: Duration::from_secs(300), check_every: C::CHECK_EVERY }
    }
}

struct ServerBackend<C: Client> {
    server: Arc<Server<C>>,
    namespace: String,
    /// Which of the URL's endpoints is in use, or is next to be tried.
    endpoint: usize,
    link: Option<(Runtime, Option<C>)>,
    /// Whether a server has been slow or busy since the latest read began.
    busy: bool,
}

impl<C: Client> ServerBackend<C> {
    /// One try. After a failure the connection is gone, and the next try takes the next endpoint.
    fn call<T>(&mut self, call: impl AsyncFnOnce(&mut C) -> Fallible<T>) -> Result<T, Error> {
        let (runtime, client) = match &mut self.link {
            Some(link) => link,
            none => {
                let runtime = Builder::new_current_thread().enable_all().build();
                none.insert((runtime.map_err(|cause| Error::system("an event loop", cause))?, None))
            }
        };
        let url = &self.server.url;
        let endpoint = &url.endpoints[self.endpoint];
        let attempt = async {
            match client {
                Some(client) => call(client).await,
                none => call(none.insert(C::connect(url, endpoint, &self.namespace).await?)).await,
            }
        };
        let outcome = runtime.block_on(async { tokio::time::timeout(CALL_LIMIT, attempt).await });
        let (kind, cause, busy) = match outcome {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(cause)) => {
                (cause.downcast_ref().map(Error::kind), describe(&*cause), C::is_busy(&*cause))
            }
            Err(_) => (None, format!("no answer within {CALL_LIMIT:?}"), true),
        };
        self.busy |= busy;
        // A server that does not know a command may quote its arguments.
        let cause = url.secrets().fold(cause, |cause, secret| cause.replace(secret, "***"));
        let message = if url.endpoints.len() > 1 { format!("{endpoint}: {cause}") } else { cause };
        self.endpoint = (self.endpoint + 1) % url.endpoints.len();
        self.disconnect();
        Err(Error::new(kind.unwrap_or(ErrorKind::StoreUnavailable), message))
    }

    /// A read can be repeated, so it tries every endpoint.
    fn read_any(&mut self, keys: Option<&[Key]>, prepare: bool) -> Result<Contents, Error> {
        // One more if a connection is open: it may only have gone stale.
        let mut tries = self.server.url.endpoints.len() + usize::from(self.link.is_some());
        self.busy = false;
        loop {
            tries -= 1;
            match self.call(async |client| client.read(keys, prepare).await) {
                Err(error) if tries > 0 && error.kind() == ErrorKind::StoreUnavailable => {}
                result => return result,
            }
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
        self.call(async |client| client.swap(swap).await)
    }

    fn disconnect(&mut self) {
        if let Some((runtime, client)) = self.link.take() {
            runtime.block_on(async {
                drop(client);
                // Lets the client's task say goodbye, so that the server logs no broken connection.
                tokio::task::yield_now().await;
            });
            // This ends the threads that looked names up, but does not wait for one that hangs.
            runtime.shutdown_timeout(Duration::from_millis(100));
        }
    }

    fn retry_time(&self) -> Duration {
        if self.busy { RETRY_TIME_WHEN_BUSY } else { RETRY_TIME }
    }
}

impl<C: Client> Drop for ServerBackend<C> {
    fn drop(&mut self) {
        self.disconnect();
    }
}

/// An error and its causes, which clients often keep out of their own message.
fn describe(error: &(dyn StdError + 'static)) -> String {
    let causes =
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

/// The entries that are ours. Text that is not UTF-8 is kept, to be reported as damaged.
pub(super) fn contents<T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (String, T)>) -> Contents {
    let text = |bytes: T| String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let texts =
        entries.into_iter().filter_map(|(name, bytes)| Some((Key::parse(&name)?, text(bytes))));
    Contents { texts: texts.collect(), ..Contents::default() }
}
