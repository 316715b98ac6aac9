//! Store URLs. They may list several hosts, which URL crates do not allow.
//!
//! No message here repeats the URL: in a malformed one, any part could be the password.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use super::Store;
use crate::error::Error;

pub(crate) enum Parsed {
    File(PathBuf),
    Server(Url),
}

/// What a store declares about its URLs.
pub(crate) struct Scheme {
    /// What may stand before `://`. Messages show the first.
    pub(crate) names: &'static [&'static str],
    pub(crate) default_port: fn(&Parameters) -> u16,
    pub(crate) parameters: &'static [&'static str],
    /// The Cargo feature that it needs.
    pub(crate) feature: &'static str,
    /// `None` if that feature is off.
    pub(crate) open: Option<Open>,
}

pub(crate) type Open = fn(Url) -> Result<Store, Error>;
pub(crate) type Parameters = BTreeMap<&'static str, String>;

/// It has no `Debug`, and displays without its user, password and parameters.
pub(crate) struct Url {
    pub(crate) scheme: &'static Scheme,
    pub(crate) user: Option<String>,
    pub(crate) password: Option<String>,
    /// At least one.
    pub(crate) endpoints: Vec<Endpoint>,
    /// Without slashes at either end.
    pub(crate) path: String,
    parameters: Parameters,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl Url {
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// The passwords, which no message may show.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let named = self.parameters.iter().filter(|(name, _)| name.ends_with("password"));
        let secrets = named.map(|(_, secret)| secret).chain(&self.password);
        secrets.map(String::as_str).filter(|secret| !secret.is_empty())
    }

    /// Where a namespace lies in a store whose keys form a tree: under the path, or `/nivis`.
    pub(crate) fn tree_of(&self, namespace: &str) -> String {
        format!("/{}/{namespace}", if self.path.is_empty() { "nivis" } else { &self.path })
    }

    /// For stores that have no login with only one of the two.
    pub(crate) fn check_login(&self) -> Result<(), Error> {
        if self.user.is_some() != self.password.is_some() {
            return Err(malformed("needs both a user and a password, or neither"));
        }
        Ok(())
    }
}

pub(crate) fn parse(text: &str, schemes: &'static [Scheme]) -> Result<Parsed, Error> {
    let (name, rest) = text.trim().split_once(':').unwrap_or_default();
    if name.eq_ignore_ascii_case("file") {
        return file(rest).map(Parsed::File);
    }
    let is_named = |known: &&str| known.eq_ignore_ascii_case(name);
    let scheme = schemes.iter().find(|scheme| scheme.names.iter().any(is_named));
    let (Some(scheme), Some(rest)) = (scheme, rest.strip_prefix("//")) else {
        let known: Vec<_> =
            schemes.iter().map(|scheme| format!("{}://", scheme.names[0])).collect();
        return Err(malformed(&format!(
            "must start with a scheme: {} or file://",
            known.join(", ")
        )));
    };
    let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    if rest.contains('@') {
        return Err(malformed(
            "has an @ after its host; write / ? and @ in a password as %2F %3F and %40",
        ));
    }
    let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let parameters = parameters(scheme, query)?;
    let port = (scheme.default_port)(&parameters);
    let present = |part: &str| (!part.is_empty()).then(|| unescape(part)).transpose();
    Ok(Parsed::Server(Url {
        scheme,
        user: present(user)?,
        password: present(password)?,
        endpoints: hosts.split(',').map(|host| endpoint(host, port)).collect::<Result<_, _>>()?,
        path: unescape(path.trim_matches('/'))?,
        parameters,
    }))
}

fn file(rest: &str) -> Result<PathBuf, Error> {
    let path =
        rest.strip_prefix("//").map_or(rest, |rest| rest.strip_prefix("localhost").unwrap_or(rest));
    if !path.starts_with('/') {
        return Err(malformed(
            "names no absolute path; write file:///var/lib/nivis, with three slashes",
        ));
    }
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    unescape(&path[usize::from(has_drive)..]).map(PathBuf::from)
}

fn endpoint(text: &str, default_port: u16) -> Result<Endpoint, Error> {
    let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some(bracketed) => bracketed,
        None => text.split_at(text.find(':').unwrap_or(text.len())),
    };
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte);
    if host.is_empty() || !host.bytes().all(plain) {
        return Err(malformed("has a missing or malformed host"));
    }
    let port = match port {
        "" => Some(default_port),
        _ => port.strip_prefix(':').and_then(|port| port.parse().ok()).filter(|&port| port > 0),
    };
    let port = port.ok_or_else(|| malformed("has a port that is not a number from 1 to 65535"))?;
    Ok(Endpoint { host: host.to_owned(), port })
}

fn parameters(scheme: &Scheme, query: &str) -> Result<Parameters, Error> {
    let (known, mut parameters) = (scheme.parameters, BTreeMap::new());
    for (index, pair) in query.split('&').filter(|pair| !pair.is_empty()).enumerate() {
        let found = known
            .iter()
            .find_map(|&name| Some((name, pair.strip_prefix(name)?.strip_prefix('=')?)));
        let Some((name, value)) = found else {
            let (number, known) =
                (index + 1, if known.is_empty() { "none".into() } else { known.join(", ") });
            return Err(malformed(&format!(
                "has an unknown parameter (number {number}); it takes {known}"
            )));
        };
        if parameters.insert(name, unescape(value)?).is_some() {
            return Err(malformed(&format!("has {name} twice")));
        }
    }
    Ok(parameters)
}

fn unescape(text: &str) -> Result<String, Error> {
    let unescaped = || {
        let mut pieces = text.split('%');
        let mut bytes = pieces.next()?.as_bytes().to_vec();
        for piece in pieces {
            let (hex, rest) = piece.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(hex, 16).ok().filter(|_| !hex.starts_with('+'))?);
            bytes.extend(rest.bytes());
        }
        String::from_utf8(bytes).ok()
    };
    unescaped()
        .ok_or_else(|| malformed("has a % that is no escape of UTF-8; write % itself as %25"))
}

pub(crate) fn malformed(fault: &str) -> Error {
    Error::option(format!("the store's URL {fault}"))
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.scheme.names[0];
        let endpoints: Vec<_> = self.endpoints.iter().map(Endpoint::to_string).collect();
        let slash = if self.path.is_empty() { "" } else { "/" };
        write!(f, "{name}://{}{slash}{}", endpoints.join(","), self.path)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
