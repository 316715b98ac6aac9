//! How frameworks ask for TLS in the URL of an SQL database, put into libpq's parameters.

use crate::error::Error;
use crate::url::{Url, malformed};

/// A store's own names for two values of `sslmode`.
pub(crate) struct Modes {
    pub(crate) never: &'static str,
    pub(crate) always: &'static str,
}

/// Replaces `ssl`, and Prisma's `sslcert`.
pub(crate) fn translate(url: &mut Url, Modes { never, always }: Modes) -> Result<(), Error> {
    if let Some(ssl) = url.parameters.remove("ssl") {
        // In asyncpg it is the name of a mode.
        let mode = switch(&ssl).map_or(ssl.as_str(), |on| if on { always } else { never });
        let given = url.parameters.entry("sslmode").or_insert(mode.to_owned()).to_ascii_lowercase();
        if !(given.eq_ignore_ascii_case(mode) || (mode == always && given.starts_with("verify"))) {
            return Err(malformed("has an ssl and an sslmode that disagree; keep one of them"));
        }
    }
    // Without a key it cannot be the client's certificate. Prisma names the root so.
    if ["sslkey", "sslrootcert"].iter().all(|name| url.parameter(name).is_none())
        && let Some(root) = url.parameters.remove("sslcert")
    {
        match url.parameter("sslaccept") {
            Some("accept_invalid_certs") => {
                _ = url.parameters.entry("sslmode").or_insert(always.into())
            }
            _ => _ = url.parameters.insert("sslrootcert", root),
        }
    }
    Ok(())
}

/// Whether Prisma's `sslaccept` asks for every check.
pub(crate) fn is_strict(url: &Url) -> Result<bool, Error> {
    match url.parameter("sslaccept") {
        None | Some("accept_invalid_certs") => Ok(false),
        Some("strict") => Ok(true),
        Some(_) => Err(malformed("has an sslaccept other than strict or accept_invalid_certs")),
    }
}

/// The value of a parameter that is on or off.
pub(crate) fn is_on(url: &Url, name: &str) -> Result<Option<bool>, Error> {
    let wrong = || malformed(&format!("has an {name} other than true, false, 1 or 0"));
    url.parameter(name).map(|value| switch(value).ok_or_else(wrong)).transpose()
}

fn switch(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}
