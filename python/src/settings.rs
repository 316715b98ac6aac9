//! A `Config`, with the defaults that suit Python's workers.

use std::time::Duration;

use nivis::{Builder, Config};
use pyo3::prelude::*;

use crate::errors::{ConfigError, exception};

/// A fifth of the crate's default, since workers are often killed, and a killed one's node stays
/// taken for a term. 1,024 nodes then bear about 16 deaths a second.
const SERVER_TERM: Duration = Duration::from_secs(60);

#[pyclass(frozen, module = "nivis._core")]
pub struct Settings {
    config: Config,
    /// The layout's text form.
    #[pyo3(get)]
    layout: String,
}

#[pymethods]
impl Settings {
    /// Variables fill in the keys that are not given. The store may still be missing.
    #[new]
    fn new(given: Vec<(String, String)>) -> PyResult<Self> {
        Self::read(given).map_err(exception)
    }

    /// Whether the store is `none`.
    #[getter]
    fn is_storeless(&self) -> bool {
        self.config.get("store").map(str::trim) == Some("none")
    }

    /// Raises if no generator can be built from these.
    fn check(&self) -> PyResult<()> {
        self.builder().map(drop)
    }
}

impl Settings {
    fn read(given: Vec<(String, String)>) -> Result<Self, nivis::Error> {
        let set = |config: Config, (key, value): (String, String)| config.set(&key, value);
        let mut config = given.into_iter().try_fold(Config::default(), set)?.or_env()?;
        let layout = config.layout()?;
        if let Some(store) = config.get("store") {
            let scheme = store.split_once("://").map(|(scheme, _)| scheme);
            let is_server = scheme.is_some_and(|scheme| !scheme.eq_ignore_ascii_case("file"));
            if is_server && config.get("term").is_none() {
                let term = SERVER_TERM.max(4 * layout.tick());
                config = config.set("term", format!("{}us", term.as_micros()))?;
            }
            drop(config.builder()?);
        }
        Ok(Self { config, layout: layout.to_string() })
    }

    pub fn builder(&self) -> PyResult<Builder> {
        let has = |key| self.config.get(key).is_some();
        if !has("store") {
            return Err(ConfigError::new_err(
                "no store is set; set NIVIS_STORE, or pass store= to nivis.configure() or \
                 nivis.Generator(). It is a server's URL, such as postgres://app@db/shop; or, for the \
                 processes of one machine, an absolute path or local",
            ));
        }
        if self.is_storeless() && !(has("node") || has("datacenter") || has("worker")) {
            return Err(ConfigError::new_err(
                "the store is none, so set node (NIVIS_NODE), or datacenter and worker",
            ));
        }
        // Python does the waiting.
        Ok(self.config.builder().map_err(exception)?.max_wait(Duration::ZERO))
    }
}
