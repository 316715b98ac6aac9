//! From a URL to a connection.

use std::error::Error as StdError;
use std::sync::atomic::Ordering::Relaxed;

use mysql_async::{Conn, OptsBuilder, ServerError};

use super::relay::{self, Encryption, Relay};
use crate::connection;
use crate::error::{Error, describe};
use crate::server::{Fallible, find_cause, permanent};
use crate::tls::dialects::{self, Modes};
use crate::tls::{self, Check, FailedHandshake};
use crate::url::{Endpoint, Url, malformed};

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
    let connected = match encryption(url)? {
        Encryption::Never => without_tls(url, endpoint).await,
        // As in the `mysql` command, a socket has TLS only if the URL demands it.
        Encryption::IfOffered if endpoint.is_socket() => without_tls(url, endpoint).await,
        Encryption::IfOffered => with_tls_if_it_works(url, endpoint).await,
        always => match why_no_tls() {
            Some(reason) => return Err(permanent(reason)),
            None => relay::connect(url, endpoint, always, options(url)).await,
        },
    };
    connected.map_err(|error| match advice(&*error) {
        Some(advice) => permanent(format!("{}; {advice}", describe(&*error))),
        None => error,
    })
}

fn options(url: &Url) -> OptsBuilder {
    OptsBuilder::default()
        .user(url.user.as_ref())
        .pass(url.password.as_ref())
        .db_name(Some(&url.path))
        // With these three given, the client need not ask the server for them.
        .prefer_socket(false)
        .max_allowed_packet(Some(1 << 24))
        .wait_timeout(Some(28_800))
}

/// Why this process cannot use TLS with any server.
fn why_no_tls() -> Option<String> {
    tls::why_impossible().or_else(relay::why_impossible)
}

async fn without_tls(url: &Url, endpoint: &Endpoint) -> Fallible<(Conn, Relay)> {
    let is_long = url.password.as_ref().is_some_and(|it| it.len() > relay::LONGEST_PLAIN_PASSWORD);
    let options = if endpoint.is_socket() {
        options(url).socket(Some(&endpoint.host))
    } else if is_long && relay::why_impossible().is_none() {
        // Only the relay sees whether the server asks for more than the client can encrypt.
        return relay::connect(url, endpoint, Encryption::Never, options(url)).await;
    } else {
        let addresses = connection::addresses(endpoint).await?;
        options(url)
            .ip_or_hostname(&endpoint.host)
            .tcp_port(endpoint.port)
            .resolved_ips(Some(addresses))
    };
    Ok((Conn::new(options).await?, Relay::default()))
}

/// The `mysql` command has ciphers that rustls lacks, and needs no relay. So that we connect
/// wherever that command does, we do without TLS where ours cannot work.
async fn with_tls_if_it_works(url: &Url, endpoint: &Endpoint) -> Fallible<(Conn, Relay)> {
    if let Some(reason) = why_no_tls() {
        return without_tls(url, endpoint).await.map_err(|error| match may_need_tls(&*error) {
            true => permanent(format!("{error}; TLS was not tried, since {reason}")),
            false => error,
        });
    }
    // The server logs each failed handshake, so there is no other until a connection without TLS
    // is refused. Relaxed: it guards no other data.
    let lacks_our_tls = url.fact(endpoint, "lacks our TLS");
    if lacks_our_tls.load(Relaxed) {
        match without_tls(url, endpoint).await {
            Err(error) if may_need_tls(&*error) => lacks_our_tls.store(false, Relaxed),
            other => return other,
        }
    }
    match relay::connect(url, endpoint, Encryption::IfOffered, options(url)).await {
        Err(failure) if failure.is::<FailedHandshake>() => match without_tls(url, endpoint).await {
            Err(error) if may_need_tls(&*error) => {
                Err(permanent(format!("{}; and without TLS: {error}", describe(&*failure))))
            }
            connected => {
                // A connection that was only cut says nothing about the next.
                let is_permanent = find_cause::<rustls::Error>(&*failure).is_some();
                lacks_our_tls.store(is_permanent && connected.is_ok(), Relaxed);
                connected
            }
        },
        other => other,
    }
}

/// A user who must have TLS is refused as if the password were wrong.
fn may_need_tls(error: &(dyn StdError + 'static)) -> bool {
    matches!(error.downcast_ref(), Some(mysql_async::Error::Server(it)) if demands_tls(it) || it.code == 1045)
}

/// What to change in the URL after a failure that has to do with TLS.
fn advice(error: &(dyn StdError + 'static)) -> Option<&'static str> {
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
            "the server may need a client certificate, or have only TLS before 1.2 or RSA key exchange; \
             ssl-mode=disabled connects without TLS",
        ),
        _ => None,
    }
}

/// TiDB Cloud has no code of its own for it.
fn demands_tls(ServerError { code, message, .. }: &ServerError) -> bool {
    *code == 3159 || (*code == 1105 && message.contains("insecure transport"))
}
