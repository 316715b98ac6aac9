//! From a URL, and libpq's environment variables, to a connection.
//!
//! The environment adds only credentials and TLS settings. `PGHOST`, `PGDATABASE`, `PGOPTIONS` and
//! the like would move a URL to other records, and so split one namespace in two.

use std::env;

use tokio_postgres::config::{Config, SslMode};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Connection, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::password_file;
use crate::error::Error;
use crate::store::server::Fallible;
use crate::store::tls::{self, Check};
use crate::store::url::{Endpoint, Url, malformed};

type Tls = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;

/// Adds what the environment has and the URL lacks, and refuses what could never work.
pub(super) fn complete(url: &mut Url) -> Result<(), Error> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    url.user = url.user.take().or_else(|| variable("PGUSER")).or_else(|| variable("USER"));
    url.password = url.password.take().or_else(|| variable("PGPASSWORD"));
    if url.user.is_none() {
        return Err(malformed("names no user; write postgres://user@host/database"));
    }
    for (parameter, name) in [
        ("sslmode", "PGSSLMODE"),
        ("sslrootcert", "PGSSLROOTCERT"),
        ("sslcert", "PGSSLCERT"),
        ("sslkey", "PGSSLKEY"),
    ] {
        // A root from the environment, which may be meant for another server, does not turn checks on.
        let asks_for_tls =
            matches!(url.parameter("sslmode"), Some(mode) if !["allow", "prefer"].contains(&mode));
        if let Some(value) = variable(name).filter(|_| parameter != "sslrootcert" || asks_for_tls) {
            url.parameters.entry(parameter).or_insert(value);
        }
    }
    if !matches!(url.parameter("gssencmode"), None | Some("disable" | "prefer")) {
        return Err(malformed(
            "asks for GSSAPI encryption, which nivis does not support; use sslmode instead",
        ));
    }
    // A lease needs the primary, and standbys are passed over in any case.
    if !matches!(
        url.parameter("target_session_attrs"),
        None | Some("any" | "primary" | "read-write")
    ) {
        return Err(malformed("has a target_session_attrs other than any, primary or read-write"));
    }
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
    Ok(config)
}

/// The ways to connect, in the order to try them, and what to check of the certificate.
fn ssl_modes(url: &Url) -> Result<(&'static [SslMode], Check), Error> {
    use SslMode::{Disable, Prefer, Require};
    let has_root = url.parameter("sslrootcert").is_some();
    // Anyone can get a certificate from the system's roots, so there the chain alone proves nothing.
    let has_own_root = has_root && url.parameter("sslrootcert") != Some("system");
    let chain = if has_own_root { Check::Chain } else { Check::Name };
    let strict = match url.parameter("sslaccept") {
        None | Some("accept_invalid_certs") => false,
        Some("strict") => true,
        Some(_) => {
            return Err(malformed("has an sslaccept other than strict or accept_invalid_certs"));
        }
    };
    Ok(match url.parameter("sslmode") {
        Some("disable") => (&[Disable], Check::Nothing),
        Some("verify-full") => (&[Require], Check::Name),
        None | Some("allow" | "prefer" | "require" | "verify-ca") if strict => {
            (&[Require], Check::Name)
        }
        Some("verify-ca") => (&[Require], chain),
        None | Some("allow" | "prefer" | "require") if has_root => (&[Require], chain),
        Some("allow") => (&[Disable, Require], Check::Nothing),
        None | Some("prefer") => (&[Prefer], Check::Nothing),
        Some("require") => (&[Require], Check::Nothing),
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
    let tls = MakeRustlsConnect::new(tls::config(url, check)?);
    let connected = config.ssl_mode(modes[0]).connect(tls.clone()).await;
    match (connected, modes.get(1)) {
        (Err(refused), Some(&mode)) if refused.as_db_error().is_some() => {
            // If the server has no TLS, its first answer says more.
            let again = config.ssl_mode(mode).connect(tls).await;
            Ok(again
                .map_err(|error| if error.as_db_error().is_some() { error } else { refused })?)
        }
        (connected, _) => Ok(connected?),
    }
}
