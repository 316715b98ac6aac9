//! Why a call to a server failed, and whether another try can help.

use std::error::Error as StdError;
use std::io;

use crate::error::{Error, ErrorKind};

/// An [`Error`] in here is permanent and keeps its kind; any other means that the store is unavailable.
pub(crate) type Fallible<T> = Result<T, Cause>;
pub(crate) type Cause = Box<dyn StdError + Send + Sync>;

/// A failure that another try will not mend.
pub(crate) fn permanent(message: impl Into<String>) -> Cause {
    Error::new(ErrorKind::Unavailable, message).into()
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Failure {
    /// It may be over in a moment.
    Passing,
    /// The server works, and has too much to do.
    Busy,
    /// The user name or password is wrong or missing.
    Login,
    /// Anything else that a person must mend.
    Permanent,
}

/// The first error of a type among `error` and its causes.
pub(crate) fn find_cause<'a, T: StdError + 'static>(
    error: &'a (dyn StdError + 'static),
) -> Option<&'a T> {
    // The `source` of an `io::Error` leaves out the error that it wraps.
    let next = |&error: &&'a (dyn StdError + 'static)| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
        None => error.source(),
    };
    std::iter::successors(Some(error), next).find_map(|error| error.downcast_ref())
}

/// Whether one side of a TLS connection does not take the other's certificate.
pub(crate) fn is_about_a_certificate(_error: &(dyn StdError + 'static)) -> bool {
    #[cfg(feature = "_tls")]
    if let Some(error) = find_cause(_error) {
        use rustls::AlertDescription::{BadCertificate, CertificateRequired, UnknownCA};
        return matches!(
            error,
            rustls::Error::InvalidCertificate(_)
                | rustls::Error::AlertReceived(BadCertificate | CertificateRequired | UnknownCA)
        );
    }
    false
}

/// A copy of what TLS or the operating system said. A client's own error could show a password.
pub(super) fn safe_source(error: &(dyn StdError + 'static)) -> Option<Cause> {
    #[cfg(feature = "_tls")]
    if let Some(error) = find_cause::<rustls::Error>(error) {
        return Some(error.clone().into());
    }
    let code = find_cause::<io::Error>(error)?.raw_os_error()?;
    Some(io::Error::from_raw_os_error(code).into())
}
