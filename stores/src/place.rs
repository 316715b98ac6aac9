//! From a URL to a session.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Error;
use crate::records::Session;
use crate::schemes::SCHEMES;
use crate::url::{self, Driver, Parsed, Url};

/// What a program that forks must give to `pthread_atfork` before its first session: the handlers for
/// before the fork, for the parent and for the child. Without them, a child could inherit the C library's
/// lock on looking up host names. `None` in a build without servers.
pub const FORK_HANDLERS: Option<[extern "C" fn(); 3]> = {
    #[cfg(feature = "_server")]
    let handlers = Some(crate::resolver::FORK_HANDLERS);
    #[cfg(not(feature = "_server"))]
    let handlers = None;
    handlers
};

/// What a URL names.
pub enum Place {
    /// The absolute path of a `file:` URL.
    Directory(PathBuf),
    /// One server, or the servers of one cluster.
    Server(Server),
}

/// A server's address and login. It displays without the login and the parameters.
#[derive(Clone)]
pub struct Server {
    url: Arc<Url>,
    driver: Driver,
}

/// Reads a URL. Nothing is contacted.
///
/// # Errors
/// If the URL could never work, or needs a feature that is off.
pub fn parse(text: &str) -> Result<Place, Error> {
    let mut url = match url::parse(text, SCHEMES)? {
        Parsed::File(path) => return Ok(Place::Directory(path)),
        Parsed::Server(url) => url,
    };
    let Some(driver) = url.scheme.driver else {
        let feature = url.scheme.feature;
        let message =
            format!("{url} needs the `{feature}` feature of nivis, which is off in this build");
        return Err(Error::invalid(message));
    };
    (driver.complete)(&mut url)?;
    Ok(Place::Server(Server { url: url.into(), driver }))
}

impl Server {
    /// The time limit that the URL gives as `connect_timeout`.
    pub fn timeout(&self) -> Option<Duration> {
        self.url.timeout
    }

    /// A session with this first time limit for each call. It has not connected yet.
    pub fn session(&self, namespace: &str, timeout: Duration) -> Box<dyn Session> {
        (self.driver.session)(self.url.clone(), namespace, timeout)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}
