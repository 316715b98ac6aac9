//! What libpq takes from environment variables and from the user's home folder.
//!
//! We take only credentials and TLS settings. `PGHOST`, `PGDATABASE`, `PGOPTIONS` and the like
//! would move a URL to other records, and so split one namespace in two.

use std::env;

use super::file;
use crate::error::Error;
use crate::tls;
use crate::tls::dialects::{self, Modes};
use crate::url::{Endpoint, Url};

/// Not a parameter of any URL. It is there if `sslrootcert` is libpq's own file, which nobody named.
pub(super) const FOUND_ROOT: &str = "found root";

/// A value that is not UTF-8 is kept, to be refused, since it may ask for a check.
fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

/// A file of libpq's own folder, if it is there.
fn own_file(name: &str) -> Option<String> {
    let path = file::of_libpq(&format!(".postgresql/{name}"), name);
    Some(path.filter(|path| path.exists())?.to_string_lossy().into_owned())
}

/// Adds what the environment has and the URL lacks.
pub(super) fn fill_in(url: &mut Url) -> Result<(), Error> {
    url.user = url.user.take().or_else(|| variable("PGUSER")).or_else(|| variable("USER"));
    url.password = url.password.take().or_else(|| variable("PGPASSWORD"));
    // `ssl=true` does not say how much to check.
    if matches!(dialects::is_on(url, "ssl"), Ok(Some(true))) {
        add(url, "sslmode", variable("PGSSLMODE").filter(|mode| mode.starts_with("verify")));
    }
    // First, since the meaning of the URL's `sslcert` depends on it.
    add(url, "sslkey", variable("PGSSLKEY"));
    dialects::translate(url, Modes { never: "disable", always: "require" })?;
    // It comes before the variables in libpq, so they do not make up for it.
    if url.parameter("sslmode").is_none() && variable("PGSERVICE").is_some() {
        return Err(Error::invalid(
            "PGSERVICE may ask for TLS, and nivis does not read the service file; \
             unset it, or give the store's URL an sslmode",
        ));
    }
    add(url, "sslcert", variable("PGSSLCERT"));
    add(url, "channel_binding", variable("PGCHANNELBINDING"));
    add(url, "require_auth", variable("PGREQUIREAUTH"));
    add(url, "gssencmode", variable("PGGSSENCMODE"));
    add(url, "sslmode", variable("PGSSLMODE"));
    let demands_tls = variable("PGREQUIRESSL").filter(|on| on.starts_with('1'));
    add(url, "sslmode", demands_tls.map(|_| "require".into()));
    if variable("PGREQUIREPEER").is_some() && url.endpoints.iter().any(Endpoint::is_socket) {
        return Err(cannot_check("PGREQUIREPEER"));
    }
    if variable("PGSSLCERTMODE").is_some_and(|mode| mode == "require") {
        return Err(cannot_check("PGSSLCERTMODE"));
    }
    // As in libpq, these mean nothing where TLS is never used.
    if url.parameter("sslmode") != Some("disable") && !url.endpoints.iter().all(Endpoint::is_socket)
    {
        add_checks_of_tls(url);
    }
    Ok(())
}

fn add_checks_of_tls(url: &mut Url) {
    add(url, "ssl_min_protocol_version", variable("PGSSLMINPROTOCOLVERSION"));
    add(url, "sslrootcert", variable("PGSSLROOTCERT"));
    add(url, "sslcrl", variable("PGSSLCRL"));
    add(url, "sslcrldir", variable("PGSSLCRLDIR"));
    if !tls::has_a_revocation_list(url) {
        add(url, "sslcrl", own_file("root.crl"));
    }
    // A URL of Prisma's does not mean libpq's file.
    if !tls::has_a_root(url)
        && url.parameter("sslaccept").is_none()
        && let Some(root) = own_file("root.crt")
    {
        url.parameters.extend([("sslrootcert", root), (FOUND_ROOT, String::new())]);
    }
}

fn add(url: &mut Url, parameter: &'static str, value: Option<String>) {
    if let Some(value) = value {
        url.parameters.entry(parameter).or_insert(value);
    }
}

fn cannot_check(name: &str) -> Error {
    Error::invalid(format!(
        "{name} asks for a check that nivis cannot make; unset it to connect without that check"
    ))
}
