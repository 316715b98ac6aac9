//! Store URLs.
//!
//! No library call reads them. A URL may list several hosts with ports, which RFC 3986 and the crate `url` do
//! not allow. A mistyped password must be refused, where those would take a part of the password for the host
//! or the path. And the clients' own parsers refuse parameters that users' URLs have, such as `sslrootcert`.
//!
//! No message here repeats the URL: in a malformed one, any part could be the password.

mod slips;

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use percent_encoding::percent_decode_str;

use crate::error::Error;
use crate::records::Session;

/// The longest time limit of one call. `connect_timeout=0`, which means no limit to libpq, gives this one.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) enum Parsed {
    File(PathBuf),
    Server(Box<Url>),
}

/// What a store declares about its URLs.
pub(crate) struct Scheme {
    /// What may stand before `://`. Messages show the first.
    pub(crate) names: &'static [&'static str],
    /// Whether the name of an application's driver may follow, as in `postgresql+psycopg://`.
    pub(crate) takes_a_driver: bool,
    /// Whether the name itself asks for TLS, as `rediss://` does.
    pub(crate) implies_tls: bool,
    pub(crate) default_port: fn(&Parameters) -> u16,
    /// Beside `connect_timeout`, which every store takes. If `host`, `hostaddr`, `port`, `user`,
    /// `password` or `dbname` is among them, it replaces that part of the URL.
    pub(crate) parameters: &'static [&'static str],
    /// Whether `host=a&host=b` is a list, as SQLAlchemy writes it.
    pub(crate) repeats_host: bool,
    /// Other spellings, and the parameter that each stands for.
    pub(crate) aliases: &'static [(&'static str, &'static str)],
    /// Those that an application's own client reads from the same URL, and we have no use for.
    pub(crate) ignored: &'static [&'static [&'static str]],
    /// Whether the rest are left to the store's client, and not refused.
    pub(crate) client_parses_the_rest: bool,
    /// Turns a form of URL that only this store has into the usual one. It gets all after the `:`.
    pub(crate) rewrite: fn(&str) -> String,
    /// The Cargo feature that it needs.
    pub(crate) feature: &'static str,
    /// `None` if that feature is off.
    pub(crate) driver: Option<Driver>,
}

impl Scheme {
    /// What a store need not declare.
    pub(crate) const PLAIN: Self = Self {
        names: &[],
        takes_a_driver: false,
        implies_tls: false,
        default_port: |_| 0,
        parameters: &[],
        repeats_host: false,
        aliases: &[],
        ignored: &[],
        client_parses_the_rest: false,
        rewrite: str::to_owned,
        feature: "",
        driver: None,
    };

    fn is_named(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        // `mysql+ssl` would name a transport, which must not be left out.
        let is_driver = |driver: &str| {
            self.takes_a_driver
                && !["ssl", "tls", "ssh", "srv"].iter().any(|it| driver.contains(it))
        };
        let store = name.split_once('+').filter(|(_, driver)| is_driver(driver));
        self.names.contains(&store.map_or(name.as_str(), |(store, _)| store))
    }
}

/// The code for one kind of server.
#[derive(Clone, Copy)]
pub(crate) struct Driver {
    /// Fills in what the URL leaves open, and refuses a URL that could never work.
    pub(crate) complete: fn(&mut Url) -> Result<(), Error>,
    /// Takes the URL, the namespace and the first time limit.
    pub(crate) session: fn(Arc<Url>, &str, Duration) -> Box<dyn Session>,
}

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
    pub(crate) parameters: Parameters,
    /// Those that are left to the store's client: the place of each from 1, its name and its value.
    pub(crate) for_the_client: Vec<(usize, String, String)>,
    /// From `connect_timeout`.
    pub(crate) timeout: Option<Duration>,
    facts: Mutex<Facts>,
}

/// By a host and the fact's name.
type Facts = BTreeMap<(String, &'static str), Arc<AtomicBool>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    /// A name, an address, or the path of a Unix socket.
    pub(crate) host: String,
    pub(crate) port: u16,
    /// Which of the name's addresses to use.
    pub(crate) address: Option<IpAddr>,
}

impl Endpoint {
    pub(crate) fn new(host: String, port: u16) -> Self {
        Self { host, port, address: None }
    }

    pub(crate) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// The chosen address, or else the host.
    pub(crate) fn target(&self) -> String {
        self.address.map_or_else(|| self.host.clone(), |address| address.to_string())
    }
}

impl Url {
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// What one connection has found out about a host, for the next. It is false at first.
    pub(crate) fn fact(&self, endpoint: &Endpoint, name: &'static str) -> Arc<AtomicBool> {
        let mut facts = self.facts.lock().unwrap_or_else(PoisonError::into_inner);
        facts.entry((endpoint.to_string(), name)).or_default().clone()
    }

    /// Whether a server may be written to while it takes changes from another.
    pub(crate) fn allows_a_replica(&self) -> Result<bool, Error> {
        match self.parameter("replica") {
            Some(value) if value != "allow" => Err(malformed("has a replica other than allow")),
            value => Ok(value.is_some()),
        }
    }

    /// The passwords, which no message may show.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let named = self.parameters.iter().filter(|(name, _)| name.ends_with("password"));
        // In `redis://secret@host`, what stands in the user's place is the password.
        let lone = self.user.as_ref().filter(|_| self.scheme.feature == "redis");
        let secrets = named.map(|(_, secret)| secret).chain(self.password.as_ref().or(lone));
        // `user:secret` is all taken for the user if it was escaped as a whole.
        let in_user = self.user.as_ref().and_then(|user| Some(user.split_once(':')?.1));
        secrets.map(String::as_str).chain(in_user).filter(|secret| !secret.is_empty())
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
    let scheme = schemes.iter().find(|scheme| scheme.is_named(name));
    let rest = scheme.map(|scheme| (scheme.rewrite)(rest)).unwrap_or_default();
    let (Some(scheme), Some(rest)) = (scheme, rest.strip_prefix("//")) else {
        let known: Vec<_> =
            schemes.iter().map(|scheme| format!("{}://", scheme.names[0])).collect();
        return Err(malformed(&format!(
            "must start with a scheme: {} or file://",
            known.join(", ")
        )));
    };
    let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    if path.contains('@') {
        return Err(misplaced_at());
    }
    let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    slips::check_place(hosts).and(slips::check_place(path))?;
    // A password may have any text, if it is escaped.
    slips::check_text(&unescape(user)?).and(slips::check_text(password))?;
    let present = |part: &str| (!part.is_empty()).then(|| unescape(part)).transpose();
    let mut url = Url {
        scheme,
        user: present(user)?,
        password: present(password)?,
        endpoints: Vec::new(),
        path: unescape(path.trim_matches('/'))?,
        parameters: Parameters::new(),
        for_the_client: Vec::new(),
        timeout: None,
        facts: Mutex::default(),
    };
    for (number, pair) in (1..).zip(query.split('&').filter(|pair| !pair.is_empty())) {
        url.add_parameter(number, pair)?;
    }
    url.user = url.parameters.remove("user").or(url.user);
    url.password = url.parameters.remove("password").or(url.password);
    url.path = url.parameters.remove("dbname").unwrap_or(url.path);
    url.timeout = url.parameter("connect_timeout").map(timeout).transpose()?;
    url.endpoints = url.endpoints_of(hosts)?;
    Ok(Parsed::Server(Box::new(url)))
}

impl Url {
    fn add_parameter(&mut self, number: usize, pair: &str) -> Result<(), Error> {
        let scheme = self.scheme;
        let Some((name, value)) = pair.split_once('=') else {
            return Err(if pair.contains('@') { misplaced_at() } else { self.unknown(number) });
        };
        let name = &*percent_decode_str(name).decode_utf8_lossy();
        let name = scheme.aliases.iter().find(|(alias, _)| *alias == name).map_or(name, |to| to.1);
        slips::check_value(name, value)?;
        match scheme.parameters.iter().chain(&["connect_timeout"]).find(|known| **known == name) {
            Some(&"host") if scheme.repeats_host => {
                let host = unescape(value)?;
                let hosts = self.parameters.entry("host");
                hosts.and_modify(|hosts| *hosts += &format!(",{host}")).or_insert(host);
            }
            Some(name) if self.parameters.contains_key(name) => {
                return Err(malformed(&format!("has {name} twice")));
            }
            Some(&"options") => _ = self.parameters.insert("options", unescape_options(value)?),
            Some(name) => _ = self.parameters.insert(name, unescape(value)?),
            None if scheme.ignored.iter().any(|names| names.contains(&name)) => {}
            None if pair.contains('@') => return Err(misplaced_at()),
            None if scheme.client_parses_the_rest => {
                self.for_the_client.push((number, name.to_owned(), unescape(value)?));
            }
            None => return Err(self.unknown(number)),
        }
        Ok(())
    }

    /// The parameter is not named: in a malformed URL it could be a part of the password.
    pub(crate) fn unknown(&self, number: usize) -> Error {
        let known: String = self.scheme.parameters.iter().map(|name| format!("{name}, ")).collect();
        let more = if self.scheme.client_parses_the_rest { " and the client's own" } else { "" };
        malformed(&format!(
            "has an unknown parameter or a wrong value (number {number}); \
             it takes {known}connect_timeout{more}"
        ))
    }

    /// From the hosts before the path, or from libpq's lists in the parameters.
    fn endpoints_of(&self, hosts: &str) -> Result<Vec<Endpoint>, Error> {
        let list = |name| self.parameter(name).map(|list| list.split(',').collect::<Vec<_>>());
        let (port, addresses) = ((self.scheme.default_port)(&self.parameters), list("hostaddr"));
        // `postgres://:5433?host=db` has a port before the path, and no host there.
        let has_no_host = hosts.is_empty() || hosts.starts_with(':');
        let named = list("host").or(addresses.clone().filter(|_| has_no_host));
        let mut endpoints = Vec::new();
        for text in hosts.split(',') {
            endpoints.push(endpoint(text, port, named.is_some())?);
        }
        let ports = list("port").unwrap_or_default();
        if let Some(named) = named {
            if !ports.is_empty() && named.iter().any(|host| has_a_port(host)) {
                return Err(malformed("has a port both in host= and in port=; keep one of them"));
            }
            let port = endpoints[0].port;
            let with_port = |host: &str| match has_a_port(host) {
                true => endpoint(host, port, false),
                false => Ok(Endpoint::new(checked_host(host.to_owned())?, port)),
            };
            endpoints = named.into_iter().map(with_port).collect::<Result<_, Error>>()?;
        }
        let lengths = [ports.len().max(1), addresses.as_ref().map_or(1, Vec::len)];
        if lengths.iter().any(|&len| len != 1 && len != endpoints.len()) {
            return Err(malformed("has more or fewer ports or addresses than hosts"));
        }
        for (endpoint, port) in endpoints.iter_mut().zip(ports.iter().cycle()) {
            endpoint.port = checked_port(port)?;
        }
        for (endpoint, address) in endpoints.iter_mut().zip(addresses.iter().flatten()) {
            let address = address.parse().map_err(|_| malformed("has a malformed hostaddr"))?;
            endpoint.address = Some(address);
        }
        Ok(endpoints)
    }
}

/// For a host in a parameter, where a socket's path or an IPv6 address may have colons of its own.
fn has_a_port(host: &str) -> bool {
    !host.starts_with('/') && (host.contains("]:") || host.matches(':').count() == 1)
}

/// SQLAlchemy writes a space as `+`, as in `-c+a%3D1`. libpq does not, as in `-c%20timezone=UTC+1`.
fn unescape_options(text: &str) -> Result<String, Error> {
    let has_a_space = text.contains(' ') || text.contains("%20");
    let plus_is_a_space = !has_a_space && (text.contains("-c+") || text.contains("+-"));
    unescape(&if plus_is_a_space { text.replace('+', " ") } else { text.to_owned() })
}

/// In seconds, as in libpq, where 0 means no limit.
fn timeout(text: &str) -> Result<Duration, Error> {
    let timeout = text.parse().ok().and_then(|secs| Duration::try_from_secs_f64(secs).ok());
    let timeout =
        timeout.ok_or_else(|| malformed("has a connect_timeout that is not in seconds"))?;
    Ok(if timeout.is_zero() { LONGEST_TIMEOUT } else { timeout })
}

fn misplaced_at() -> Error {
    malformed("has an @ after its host; write / ? and @ in a password as %2F %3F and %40")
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
    let path = unescape(&path[usize::from(has_drive)..])?;
    slips::check_text(&path).map(|()| path.into())
}

fn endpoint(text: &str, default_port: u16, may_lack_host: bool) -> Result<Endpoint, Error> {
    let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some(bracketed) => bracketed,
        None => text.split_at(text.find(':').unwrap_or(text.len())),
    };
    let host = if may_lack_host { String::new() } else { checked_host(unescape(host)?)? };
    let port = match port {
        "" => default_port,
        _ => checked_port(port.strip_prefix(':').unwrap_or_default())?,
    };
    Ok(Endpoint::new(host, port))
}

fn checked_host(host: String) -> Result<String, Error> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte);
    if host.starts_with('/') || (!host.is_empty() && host.bytes().all(plain)) {
        return Ok(host);
    }
    Err(malformed("has a missing or malformed host"))
}

fn checked_port(text: &str) -> Result<u16, Error> {
    let port = text.parse().ok().filter(|&port| port > 0);
    port.ok_or_else(|| malformed("has a port that is not a number from 1 to 65535"))
}

fn unescape(text: &str) -> Result<String, Error> {
    // The crate would let a lone `%` stand, which is a mistake if the rest is escaped.
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let unescaped = percent_decode_str(text).decode_utf8().ok().map(String::from);
    unescaped.filter(|_| text.split('%').skip(1).all(is_escape)).ok_or_else(|| {
        malformed("has a % that does not start a valid escape; write % itself as %25")
    })
}

pub(crate) fn malformed(fault: &str) -> Error {
    Error::invalid(format!("the store's URL {fault}"))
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
        let Self { host, port, .. } = self;
        if self.is_socket() {
            write!(f, "[{host}]")
        } else if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
    }
}
