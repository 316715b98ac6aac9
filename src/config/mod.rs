//! A generator's settings: their names, and where they come from.

mod setting;

use std::collections::BTreeMap;
use std::{env, fmt};

use serde::Deserialize;
use setting::Setting;

use crate::error::{Error, quoted};
use crate::generator::{Builder, Generator};
use crate::layout::Layout;
use crate::store::{CHOICES, Store};

/// The settings that differ from one deployment to the next. They come from any serde format,
/// from environment variables or from [code](Self::set), and give a [`Builder`].
///
/// | Key | Variable | Value |
/// |---|---|---|
/// | `store` | `NIVIS_STORE` | A URL, an absolute path, `local` or `none`; see [`Store::open`]. It is required. |
/// | `namespace` | `NIVIS_NAMESPACE` | See [`Store::namespace`]. |
/// | `layout` | `NIVIS_LAYOUT` | A preset or fields; see [`Layout`]. |
/// | `node` | `NIVIS_NODE` | A number; see [`Builder::node`]. |
/// | `nodes` | `NIVIS_NODES` | The first and last node of the pool, such as `"512-1023"`. |
/// | `datacenter` | `NIVIS_DATACENTER` | A number; see [`Builder::datacenter`]. |
/// | `worker` | `NIVIS_WORKER` | A number; see [`Builder::worker`]. |
/// | `node_count` | `NIVIS_NODE_COUNT` | A number; see [`Builder::node_count`]. |
/// | `term` | `NIVIS_TERM` | A length of time, such as `"30s"`; see [`Store::term`]. |
/// | `timeout` | `NIVIS_TIMEOUT` | A length of time; see [`Store::timeout`]. |
/// | `holder` | `NIVIS_HOLDER` | See [`Builder::holder`]. |
///
/// An unknown key is an error. An unknown variable is not, since Kubernetes sets some, such as
/// `NIVIS_PORT`, for a service of that name. `Debug` shows no password.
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
#[serde(from = "File")]
pub struct Config {
    settings: BTreeMap<&'static str, Setting>,
    default_store: Option<Store>,
}

/// Names each key once, with its type in a file.
macro_rules! keys {
    ($($key:ident: $type:ty,)*) => {
        const KEYS: &[&str] = &[$(stringify!($key)),*];

        /// Values are checked later, since a parser's error may quote its line of the file.
        #[derive(Deserialize)]
        #[serde(rename = "Config", deny_unknown_fields)]
        struct File {
            $($key: Option<$type>,)*
        }

        impl From<File> for Config {
            fn from(file: File) -> Self {
                let mut config = Self::default();
                $(if let Some(value) = file.$key {
                    config.insert(stringify!($key), stringify!($key), value);
                })*
                config
            }
        }
    };
}

keys! {
    store: String,
    namespace: String,
    layout: String,
    node: u64,
    nodes: String,
    datacenter: u64,
    worker: u64,
    node_count: u64,
    term: String,
    timeout: String,
    holder: String,
}

/// Pairs of keys that choose the node in different ways.
const RIVALS: [[&str; 2]; 5] = [
    ["node", "nodes"],
    ["node", "datacenter"],
    ["node", "worker"],
    ["nodes", "datacenter"],
    ["nodes", "worker"],
];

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
    /// If a variable is not Unicode.
    pub fn with_env(mut self) -> Result<Self, Error> {
        for key in KEYS {
            self.read_variable(key)?;
        }
        Ok(self)
    }

    /// These settings, with variables for the keys that they leave open, as a command line's flags
    /// need. A variable is also left out if it chooses the node in another way than these settings
    /// do: `NIVIS_NODE` gives way to `nodes`, but `NIVIS_DATACENTER` goes together with `worker`.
    ///
    /// ```
    /// let config = nivis::Config::default().set("namespace", "orders")?.or_env()?;
    /// assert_eq!(config.get("namespace"), Some("orders"));
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a variable is not Unicode.
    pub fn or_env(mut self) -> Result<Self, Error> {
        let is_set = |key: &&str| self.settings.contains_key(key);
        let is_decided = |key: &&str| {
            is_set(key) || RIVALS.iter().any(|pair| pair.contains(key) && pair.iter().any(is_set))
        };
        let open: Vec<_> = KEYS.iter().filter(|key| !is_decided(key)).collect();
        for key in open {
            self.read_variable(key)?;
        }
        Ok(self)
    }

    /// These settings, with `store` to be used if the key `store` is not set. The keys
    /// `namespace`, `term` and `timeout` apply to it.
    ///
    /// ```
    /// let config = nivis::Config::from_env()?.or_store(nivis::Store::dir("/var/lib/shop/leases"));
    /// # Ok::<(), nivis::Error>(())
    /// ```
    #[must_use]
    pub fn or_store(self, store: Store) -> Self {
        Self { default_store: Some(store), ..self }
    }

    /// Sets a key to the text that its variable would have. The value is checked when it is used.
    ///
    /// The key may be spelled as a flag, such as `--node-count`. Errors then name it that way.
    ///
    /// ```
    /// let config = nivis::Config::default().set("store", "none")?.set("node", 7)?;
    /// assert_eq!(config.builder()?.build()?.status().node(), 7);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such key.
    pub fn set(mut self, key: &str, value: impl fmt::Display) -> Result<Self, Error> {
        let plain = key.strip_prefix("--").map_or(key.to_owned(), |flag| flag.replace('-', "_"));
        let known = KEYS.iter().find(|known| **known == plain).ok_or_else(|| {
            let (key, keys) = (quoted(key), KEYS.join(", "));
            Error::option(format!("no setting is named {key}; use one of {keys}"))
        })?;
        self.insert(known, key, value);
        Ok(self)
    }

    /// The text of a key, if it is set; see [`or_env`](Self::or_env) for an example. That of
    /// `store` may hold a password.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(Setting::text)
    }

    /// The layout, for a program that only decodes IDs. It needs no store.
    ///
    /// ```
    /// assert_eq!(nivis::Config::default().layout()?, nivis::Layout::DEFAULT);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text is not a layout.
    pub fn layout(&self) -> Result<Layout, Error> {
        Ok(self.read("layout", Setting::layout)?.unwrap_or_default())
    }

    /// The store with its namespace, term and time limit, or `None` if it is `none`.
    ///
    /// ```no_run
    /// if let Some(store) = nivis::Config::from_env()?.store()? {
    ///     println!("{:?}", store.leases()?);
    /// }
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no store is set, or a value cannot be read. The message names the key.
    pub fn store(&self) -> Result<Option<Store>, Error> {
        let store = self.read("store", Setting::store)?;
        let store = store.or_else(|| self.default_store.clone().map(Some)).ok_or_else(|| {
            Error::option(format!(
                "no store is set; set NIVIS_STORE or the store setting to {CHOICES}"
            ))
        })?;
        let term = self.read("term", Setting::length_of_time)?;
        let timeout = self.read("timeout", Setting::length_of_time)?;
        let Some(store) = store else {
            let needless =
                |term| Error::option(format!("{term} needs a store, and the store is none"));
            return self.name_of("term").map(needless).map_or(Ok(None), Err);
        };
        let store =
            with(store.for_layout(&self.layout()?), self.get("namespace"), Store::namespace);
        Ok(Some(with(with(store, term, Store::term), timeout, Store::timeout)))
    }

    /// A builder with these settings. The clock, shards and limits can be added to it.
    ///
    /// # Errors
    /// If no store is set, or a value cannot be read. The message names the key.
    pub fn builder(&self) -> Result<Builder, Error> {
        let both = |[one, other]: [&str; 2]| self.name_of(one).zip(self.name_of(other));
        if let Some((one, other)) = RIVALS.into_iter().find_map(both) {
            let message = format!("{one} and {other} both choose the node; give only one of them");
            return Err(Error::option(message));
        }
        let builder = Generator::builder(self.layout()?);
        let builder = with(builder.without_store(), self.store()?, Builder::store);
        let builder = with(builder, self.node()?, Builder::node);
        let builder = with(builder, self.read("nodes", Setting::pool)?, Builder::nodes);
        let builder = with(builder, self.read("datacenter", Setting::number)?, Builder::datacenter);
        let builder = with(builder, self.read("worker", Setting::number)?, Builder::worker);
        let builder = with(builder, self.read("node_count", Setting::number)?, Builder::node_count);
        Ok(with(builder, self.get("holder"), Builder::holder))
    }

    fn node(&self) -> Result<Option<u64>, Error> {
        self.read("node", |node| node.node(&self.layout()?))
    }

    fn read<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&Setting) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.settings.get(key).map(parse).transpose()
    }

    fn name_of(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(Setting::name)
    }

    fn insert(&mut self, key: &'static str, name: &str, value: impl fmt::Display) {
        self.settings.insert(key, Setting::new(name, value.to_string()));
    }

    fn read_variable(&mut self, key: &'static str) -> Result<(), Error> {
        let name = format!("NIVIS_{}", key.to_ascii_uppercase());
        let Some(value) = env::var_os(&name) else { return Ok(()) };
        let text = value.to_str();
        self.insert(
            key,
            &name,
            text.ok_or_else(|| Error::option(format!("{name} is not valid Unicode")))?,
        );
        Ok(())
    }
}

fn with<T, V>(target: T, value: Option<V>, set: fn(T, V) -> T) -> T {
    match value {
        Some(value) => set(target, value),
        None => target,
    }
}
