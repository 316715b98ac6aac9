//! Store URLs. They may list several hosts, which URL crates do not allow.
//!
//! No message here repeats the URL: in a malformed one, any part could be the password.
#![cfg_attr(
    not(all(feature = "redis", feature = "postgres", feature = "etcd", feature = "zookeeper")),
    allow(dead_code, reason = "each store reads its own parts")
)]

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use crate::error::Error;

pub(crate) enum Parsed {
    File(PathBuf),
    Server(Url),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Redis,
    Rediss,
    Postgres,
    Etcd,
    ZooKeeper,
}

const SCHEMES: [(&str, Scheme); 6] = [
    ("redis", Scheme::Redis),
    ("rediss", Scheme::Rediss),
    ("postgres", Scheme::Postgres),
    ("postgresql", Scheme::Postgres),
    ("etcd", Scheme::Etcd),
    ("zk", Scheme::ZooKeeper),
];

impl Scheme {
    pub(crate) fn feature(self) -> &'static str {
        match self {
            Self::Redis | Self::Rediss => "redis",
            Self::Postgres => "postgres",
            Self::Etcd => "etcd",
            Self::ZooKeeper => "zookeeper",
        }
    }

    fn default_port(self, sentinel: bool) -> u16 {
        match self {
            Self::Redis | Self::Rediss if sentinel => 26379,
            Self::Redis | Self::Rediss => 6379,
            Self::Postgres => 5432,
            Self::Etcd => 2379,
            Self::ZooKeeper => 2181,
        }
    }

    /// The parameters that the scheme takes.
    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Redis => &["sentinel", "sentinel_password"],
            Self::Rediss => &["sentinel", "sentinel_password", "sslrootcert", "sslcert", "sslkey"],
            Self::Postgres => &[
                "sslmode",
                "sslrootcert",
                "sslcert",
                "sslkey",
                "options",
                "application_name",
                "schema",
            ],
            Self::Etcd => &["sslmode", "sslrootcert", "sslcert", "sslkey"],
            Self::ZooKeeper => &[],
        }
    }
}

/// It has no `Debug`, and displays without its user, password and parameters.
pub(crate) struct Url {
    pub(crate) scheme: Scheme,
    pub(crate) user: Option<String>,
    pub(crate) password: Option<String>,
    /// At least one.
    pub(crate) endpoints: Vec<Endpoint>,
    /// Without slashes at either end.
    pub(crate) path: String,
    parameters: BTreeMap<&'static str, String>,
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

pub(crate) fn parse(text: &str) -> Result<Parsed, Error> {
    let (name, rest) = text.trim().split_once(':').unwrap_or_default();
    if name.eq_ignore_ascii_case("file") {
        return file(rest).map(Parsed::File);
    }
    let scheme = SCHEMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let (Some(&(_, scheme)), Some(rest)) = (scheme, rest.strip_prefix("//")) else {
        return Err(malformed(
            "must start with a scheme: redis://, rediss://, postgres://, etcd://, zk:// or file://",
        ));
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
    let port = scheme.default_port(parameters.contains_key("sentinel"));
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

fn parameters(scheme: Scheme, query: &str) -> Result<BTreeMap<&'static str, String>, Error> {
    let (known, mut parameters) = (scheme.parameters(), BTreeMap::new());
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
        let name =
            SCHEMES.iter().find(|(_, scheme)| *scheme == self.scheme).map_or("", |(name, _)| name);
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
