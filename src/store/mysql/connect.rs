//! From a URL to a connection.

use mysql_async::{Conn, OptsBuilder, ServerError};

use super::relay::{self, Encryption, Relay};
use crate::error::Error;
use crate::store::server::{Fallible, find_cause, lasting};
use crate::store::tls::dialects::{self, Modes};
use crate::store::tls::{self, Check};
use crate::store::url::{Endpoint, Url, malformed};

pub(super) fn complete(url: &mut Url) -> Result<(), Error> {
    dialects::translate(url, Modes { never: "disabled", always: "required" })?;
    encryption(url).map(drop)
}

fn encryption(url: &Url) -> Result<Encryption, Error> {
    let wants_name =
        dialects::is_strict(url)? | (dialects::is_on(url, "ssl_verify_identity")? == Some(true));
    let wants_check = wants_name
        | tls::has_a_root(url)
        | (dialects::is_on(url, "ssl_verify_cert")? == Some(true));
    let (chain, name) = tls::chain_and_name(url);
    let mode = url.parameter("sslmode").map(|mode| mode.to_ascii_lowercase().replace('-', "_"));
    Ok(match mode.as_deref() {
        Some("disabled") if wants_check => {
            return Err(malformed(
                "has ssl-mode=disabled, and asks for a check of the certificate",
            ));
        }
        Some("disabled") => Encryption::Never,
        Some("verify_ca") if !wants_name => Encryption::Always(chain),
        Some("verify_ca" | "verify_identity") => Encryption::Always(name),
        None | Some("preferred" | "required") if wants_check => Encryption::Always(name),
        None if url.parameter("sslcert").is_none() => Encryption::IfOffered,
        Some("preferred") => Encryption::IfOffered,
        None | Some("required") => Encryption::Always(Check::Nothing),
        Some(_) => {
            return Err(malformed(
                "has an ssl-mode other than disabled, preferred, required, verify_ca or verify_identity",
            ));
        }
    })
}

pub(super) async fn connect(url: &Url, endpoint: &Endpoint) -> Fallible<(Conn, Relay)> {
    let options = OptsBuilder::default()
        .user(url.user.as_ref())
        .pass(url.password.as_ref())
        .db_name(Some(&url.path))
        // With these three given, the client need not ask the server for them.
        .prefer_socket(false)
        .max_allowed_packet(Some(1 << 24))
        .wait_timeout(Some(28_800));
    let connected = match encryption(url)? {
        // As in the `mysql` command, a socket has TLS only if the URL demands it.
        Encryption::Never | Encryption::IfOffered if endpoint.is_socket() => {
            let connected = Conn::new(options.socket(Some(&endpoint.host))).await;
            connected.map(|connection| (connection, Relay::default())).map_err(Into::into)
        }
        encryption => relay::connect(url, endpoint, encryption, options).await,
    };
    connected.map_err(|error| match advice(&*error) {
        Some(advice) => lasting(format!("{error}; {advice}")),
        None => error,
    })
}

/// What to change in the URL after a failure that has to do with TLS.
fn advice(error: &(dyn std::error::Error + 'static)) -> Option<&'static str> {
    use rustls::CertificateError::{NotValidForName, NotValidForNameContext, UnknownIssuer};
    use rustls::Error::InvalidCertificate;
    if matches!(error.downcast_ref(), Some(mysql_async::Error::Server(it)) if demands_tls(it)) {
        return Some("the server demands TLS, so set ssl-mode=required or stricter");
    }
    match find_cause(error) {
        Some(InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => Some(
            "to check only who signed it, as for the certificates that MySQL makes itself, \
             give just ssl-mode=VERIFY_CA and ssl-ca=FILE",
        ),
        Some(InvalidCertificate(UnknownIssuer)) => {
            Some("name the certificate of the CA that signed it with ssl-ca=FILE")
        }
        _ if tls::has_nothing_in_common(error) => Some(
            "the server may need a client certificate, or have only TLS before 1.2; \
             ssl-mode=disabled connects without TLS",
        ),
        _ => None,
    }
}

/// TiDB Cloud has no code of its own for it.
fn demands_tls(ServerError { code, message, .. }: &ServerError) -> bool {
    *code == 3159 || (*code == 1105 && message.contains("insecure transport"))
}
