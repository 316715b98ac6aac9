//! A generator's settings, from a file and from the environment.

use std::ops::RangeInclusive;
use std::time::Duration;
use std::{env, fmt};

use serde::Deserialize;

use crate::error::{Error, quoted};
use crate::generator::{Builder, Generator};
use crate::layout::Layout;
use crate::store::Store;

/// The settings that differ from one deployment to the next. It deserializes from any serde
/// format, reads environment variables, and gives a [`Builder`].
///
/// | Key | Variable | Value |
/// |---|---|---|
/// | `store` | `NIVIS_STORE` | A URL, a directory, or `none`. It is required. |
/// | `namespace` | `NIVIS_NAMESPACE` | See [`Store::namespace`]. |
/// | `layout` | `NIVIS_LAYOUT` | A preset or fields; see [`Layout`]. |
/// | `node` | `NIVIS_NODE` | A number; see [`Builder::node`]. |
/// | `nodes` | | The first and last node of the pool, such as `"512-1023"`. |
/// | `datacenter`, `worker`, `node_count` | | Numbers, as in [`Builder`]. |
/// | `term`, `timeout` | | Lengths of time, such as `"30s"`, as in [`Store`]. |
/// | `holder` | | See [`Builder::holder`]. |
///
/// An unknown key is an error. `Debug` shows no password.
///
/// ```
/// let file = r#"
///     store = "none"
///     node = 7
///     layout = "twitter"
/// "#;
/// let ids = toml::from_str::<nivis::Config>(file)?.with_env()?.builder()?.build()?;
/// assert_eq!(ids.layout(), nivis::Layout::TWITTER);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    store: Option<StoreText>,
    namespace: Option<String>,
    layout: Option<String>,
    node: Option<u64>,
    nodes: Option<String>,
    datacenter: Option<u64>,
    worker: Option<u64>,
    node_count: Option<u64>,
    term: Option<String>,
    timeout: Option<String>,
    holder: Option<String>,
}

/// It is checked only by [`Config::builder`], since a parser's error may quote its line of the file.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
struct StoreText(String);

impl Config {
    /// The settings in the environment alone.
    ///
    /// ```no_run
    /// let ids = nivis::Config::from_env()?.builder()?.build()?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`with_env`](Self::with_env).
    pub fn from_env() -> Result<Self, Error> {
        Self::default().with_env()
    }

    /// These settings, with each variable that is set in place of its key.
    ///
    /// # Errors
    /// If a variable is not Unicode, or `NIVIS_LAYOUT` or `NIVIS_NODE` is not valid.
    pub fn with_env(mut self) -> Result<Self, Error> {
        self.store = variable("NIVIS_STORE")?.map(StoreText).or(self.store);
        self.namespace = variable("NIVIS_NAMESPACE")?.or(self.namespace);
        if let Some(layout) = variable("NIVIS_LAYOUT")? {
            layout.parse::<Layout>().map_err(about("NIVIS_LAYOUT"))?;
            self.layout = Some(layout);
        }
        if variable("NIVIS_NODE")?.is_some() {
            self.node = Some(self.layout()?.node_from_env("NIVIS_NODE")?);
        }
        Ok(self)
    }

    /// A builder with these settings. The clock, shards and limits can be added to it.
    ///
    /// # Errors
    /// If no store is set, or a value cannot be read. The message names the key.
    pub fn builder(&self) -> Result<Builder, Error> {
        let builder = Generator::builder(self.layout()?);
        let builder = with(builder, self.store()?, Builder::store);
        let builder = with(builder, self.node, Builder::node);
        let builder = with(builder, self.nodes.as_deref().map(pool).transpose()?, Builder::nodes);
        let builder = with(builder, self.datacenter, Builder::datacenter);
        let builder = with(builder, self.worker, Builder::worker);
        let builder = with(builder, self.node_count, Builder::node_count);
        Ok(with(builder, self.holder.clone(), Builder::holder))
    }

    fn layout(&self) -> Result<Layout, Error> {
        self.layout.as_deref().map_or(Ok(Layout::DEFAULT), str::parse).map_err(about("layout"))
    }

    fn store(&self) -> Result<Option<Store>, Error> {
        let text = self.store.as_ref().ok_or_else(|| {
            Error::option(
                "no store is set; set NIVIS_STORE or the key store to a URL, a directory, or none",
            )
        })?;
        let term = length_of_time("term", self.term.as_deref())?;
        let timeout = length_of_time("timeout", self.timeout.as_deref())?;
        let Some(store) = text.open().map_err(about("store or NIVIS_STORE"))? else {
            let needless = || Error::option("term needs a store, and the store is none");
            return if term.is_some() { Err(needless()) } else { Ok(None) };
        };
        let store = with(store, self.namespace.clone(), Store::namespace);
        Ok(Some(with(with(store, term, Store::term), timeout, Store::timeout)))
    }
}

impl StoreText {
    fn open(&self) -> Result<Option<Store>, Error> {
        (self.0 != "none").then(|| self.0.parse()).transpose()
    }
}

impl fmt::Debug for StoreText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.open() {
            Ok(Some(store)) => store.fmt(f),
            Ok(None) => f.write_str("none"),
            Err(_) => f.write_str("<not valid>"),
        }
    }
}

fn with<T, V>(target: T, value: Option<V>, set: fn(T, V) -> T) -> T {
    match value {
        Some(value) => set(target, value),
        None => target,
    }
}

fn variable(name: &str) -> Result<Option<String>, Error> {
    let text = env::var_os(name).map(|value| value.into_string()).transpose();
    text.map_err(|_| Error::option(format!("{name} is not valid Unicode")))
}

fn about(key: &str) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind(), format!("{key}: {error}"))
}

fn pool(text: &str) -> Result<RangeInclusive<u64>, Error> {
    let ends = text.split_once('-');
    let pool =
        ends.and_then(|(first, last)| Some(first.trim().parse().ok()?..=last.trim().parse().ok()?));
    pool.ok_or_else(|| {
        Error::option(format!(
            "nodes is {}; give the first and last node, such as 512-1023",
            quoted(text)
        ))
    })
}

fn length_of_time(key: &str, text: Option<&str>) -> Result<Option<Duration>, Error> {
    let read = |text: &str| {
        let length =
            text.parse::<jiff::SignedDuration>().ok().and_then(|span| span.try_into().ok());
        length.ok_or_else(|| {
            let text = quoted(text);
            Error::option(format!(
                "{key} is {text}; give a length with its unit, such as 500ms, 30s or 5m"
            ))
        })
    };
    text.map(read).transpose()
}
