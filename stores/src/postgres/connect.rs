//! From a URL to a connection.

use tokio_postgres::config::{ChannelBinding, Config, SslMode, SslNegotiation};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Connection, Socket};

use super::handshake::{Handshake, Tls};
use super::{environment, password_file};
use crate::error::{Error, describe};
use crate::server::{Fallible, find_cause, permanent};
use crate::tls::{self, Check, FailedHandshake, dialects};
use crate::url::{Endpoint, Url, malformed};

/// Adds what the environment has and the URL lacks, and refuses what could never work.
pub(super) fn complete(url: &mut Url) -> Result<(), Error> {
    environment::fill_in(url)?;
    if url.user.is_none() {
        return Err(malformed("names no user; write postgres://user@host/database"));
    }
    if url.parameter("require_auth").is_some() {
        return Err(malformed(
            "or PGREQUIREAUTH has require_auth, which nivis cannot check; channel_binding=require demands SCRAM over TLS",
        ));
    }
    if !matches!(url.parameter("gssencmode"), None | Some("disable" | "prefer")) {
        return Err(malformed(
            "or PGGSSENCMODE asks for GSSAPI encryption, which nivis does not support; use sslmode instead",
        ));
    }
    // A lease needs the primary, and standbys are passed over in any case.
    if !matches!(
        url.parameter("target_session_attrs"),
        None | Some("any" | "primary" | "read-write")
    ) {
        return Err(malformed("has a target_session_attrs other than any, primary or read-write"));
    }
    url.allows_a_replica().and(dialects::is_on(url, "sslsni"))?;
    ssl_modes(url).and(client_settings(url)).map(drop)
}

/// What tokio-postgres makes of the parameters that are not ours.
fn client_settings(url: &Url) -> Result<Config, Error> {
    let (mut settings, mut config) = (String::new(), Config::new());
    let mut options: Vec<_> = url.parameter("options").map(str::to_owned).into_iter().collect();
    for (number, name, value) in &url.for_the_client {
        // sqlx's way to give a server setting.
        if let Some(name) = name.strip_prefix("options[").and_then(|name| name.strip_suffix(']')) {
            options.push(format!("-c {name}={}", value.replace('\\', r"\\").replace(' ', r"\ ")));
            continue;
        }
        if !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') || name.is_empty() {
            return Err(url.unknown(*number));
        }
        settings += &format!("{name}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
        config = settings.parse().map_err(|_| url.unknown(*number))?;
    }
    if !options.is_empty() {
        config.options(options.join(" "));
    }
    config.channel_binding(match url.parameter("channel_binding") {
        Some("disable") => ChannelBinding::Disable,
        None | Some("prefer") => ChannelBinding::Prefer,
        Some("require") => ChannelBinding::Require,
        Some(_) => {
            return Err(malformed(
                "or PGCHANNELBINDING has a channel_binding other than disable, prefer or require",
            ));
        }
    });
    Ok(config)
}

/// The ways to connect, in the order to try them, and what to check of the certificate.
fn ssl_modes(url: &Url) -> Result<(&'static [SslMode], Check), Error> {
    use SslMode::{Disable, Prefer, Require};
    let (chain, name) = tls::chain_and_name(url);
    let (strict, has_list) = (dialects::is_strict(url)?, tls::has_a_revocation_list(url));
    if has_list && !tls::has_a_root(url) {
        return Err(Error::invalid(
            "sslcrl, sslcrldir, PGSSLCRL, PGSSLCRLDIR or root.crl gives a revocation list, but there \
             is no root to check it with; add sslrootcert=FILE or sslrootcert=system to the store's URL",
        ));
    }
    // As in libpq, its own file of roots is used if there is TLS, and does not demand TLS.
    let names_a_root = tls::has_a_root(url) && url.parameter(environment::FOUND_ROOT).is_none();
    let demands_tls = tls::demands_version_1_3(url)? || strict || has_list || names_a_root;
    let least = if tls::has_a_root(url) { chain } else { Check::Nothing };
    Ok(match url.parameter("sslmode") {
        Some("disable") if demands_tls => {
            return Err(malformed(
                "or PGSSLMODE has sslmode=disable, but a check of the certificate or of the TLS \
                 version is asked for too; remove one of the two",
            ));
        }
        Some("disable") => (&[Disable], Check::Nothing),
        Some("verify-full") => (&[Require], name),
        None | Some("allow" | "prefer" | "require" | "verify-ca") if strict => (&[Require], name),
        Some("verify-ca") => (&[Require], chain),
        None | Some("allow" | "prefer") if demands_tls => (&[Require], least),
        Some("allow") => (&[Disable, Require], least),
        None | Some("prefer") => (&[Prefer, Disable], least),
        Some("require") => (&[Require], least),
        Some(_) => {
            return Err(malformed(
                "or PGSSLMODE has an sslmode other than disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    })
}

pub(super) async fn connect(
    url: &Url,
    endpoint: &Endpoint,
) -> Fallible<(Client, Connection<Socket, Tls>)> {
    let user = url.user.as_deref().unwrap_or_default();
    let database = if url.path.is_empty() { user } else { &url.path };
    let mut config = client_settings(url)?;
    config.host(&endpoint.host).port(endpoint.port).user(user).dbname(database);
    config.application_name(url.parameter("application_name").unwrap_or("nivis"));
    if let Some(address) = endpoint.address {
        config.hostaddr(address);
    }
    // Read anew each time, so that a password can be changed under a running program.
    let from_file = |host: &str| {
        let wanted = [host, &endpoint.port.to_string(), database, user];
        password_file::look_up(url.parameter("passfile"), wanted)
    };
    let password = url.password.clone().or_else(|| from_file(&endpoint.host));
    if let Some(password) =
        password.or_else(|| from_file("localhost").filter(|_| endpoint.is_socket()))
    {
        config.password(password);
    }
    let (modes, check) = match endpoint.is_socket() {
        true => (&[SslMode::Disable][..], Check::Nothing),
        false => ssl_modes(url)?,
    };
    // Asking for TLS and then leaving would put an error into the server's log.
    let no_tls = (modes[0] == SslMode::Prefer).then(tls::why_impossible).flatten();
    let modes = if no_tls.is_some() { &[SslMode::Disable] } else { modes };
    let is_direct = config.get_ssl_negotiation() == SslNegotiation::Direct;
    let tls = Handshake { url, host: &endpoint.host, check, is_direct };
    let connected = config.ssl_mode(modes[0]).connect(tls).await;
    let connected = match (connected, modes.get(1)) {
        (Err(refused), Some(&mode)) if may_be_let_in(&refused, mode) => {
            let again = config.ssl_mode(mode).connect(tls).await;
            // Unless it gets further than the first try, the first answer says more.
            let is_further = |error: &tokio_postgres::Error| {
                error.code().is_some_and(|code| *code != NOT_LET_IN)
            };
            again.map_err(|error| if is_further(&error) { error } else { refused })
        }
        (connected, _) => connected,
    };
    connected.map_err(|error| match (find_cause::<Error>(&error), no_tls) {
        (Some(own), _) => permanent(own.to_string()),
        (_, Some(reason)) if error.code() == Some(&NOT_LET_IN) => {
            permanent(format!("{}; TLS was not tried, since {reason}", describe(&error)))
        }
        _ if tls::has_nothing_in_common(&error) => permanent(describe(&error)),
        _ => error.into(),
    })
}

/// No line of `pg_hba.conf` fits, or there is no such user.
const NOT_LET_IN: SqlState = SqlState::INVALID_AUTHORIZATION_SPECIFICATION;

/// Whether `mode` is worth a try after `refusal`.
fn may_be_let_in(refusal: &tokio_postgres::Error, mode: SslMode) -> bool {
    match mode {
        // Only where TLS is the trouble, so that no password goes out without it for nothing.
        SslMode::Disable => {
            refusal.code() == Some(&NOT_LET_IN) || find_cause::<FailedHandshake>(refusal).is_some()
        }
        // Poolers have other codes for it.
        _ => refusal.as_db_error().is_some(),
    }
}
