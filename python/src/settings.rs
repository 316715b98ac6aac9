//! From a dict of texts to a `Config`, with the defaults that suit Python's workers.

use std::time::Duration;

use jiff::SignedDuration;
use nivis::{Builder, Config};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Failure, OrRaise, text_of};

/// A fifth of the crate's default, since workers are often killed, and a killed one's node stays
/// taken for a term. 1,024 nodes can then handle about 16 deaths a second.
const SERVER_TERM: Duration = Duration::from_secs(60);
/// A child may live for one job and end without a release, as in RQ and Celery. This is a call's
/// time limit, so a claim still fits into it.
const CHILDS_FIRST_TERM: Duration = Duration::from_secs(2);

pub type Texts<'py> = Bound<'py, PyDict>;

pub fn config_of(texts: &Texts<'_>) -> PyResult<Config> {
    texts.iter().try_fold(Config::default(), |config, (key, value)| {
        let key = text_of(&key, "a setting's name")?;
        config.set(key, text_of(&value, key)?).or_raise(texts.py())
    })
}

/// Each of `keys` that is given or has a variable. The values are not checked.
#[pyfunction]
pub fn with_variables<'py>(given: &Texts<'py>, keys: Vec<String>) -> PyResult<Texts<'py>> {
    let (py, all) = (given.py(), PyDict::new(given.py()));
    let config = config_of(given)?.or_env().or_raise(py)?;
    for key in &keys {
        if let Some(text) = config.get(key) {
            all.set_item(key, text)?;
        }
    }
    Ok(all)
}

/// The text form of the layout that is given, or else that of the variable.
#[pyfunction]
pub fn layout_of(given: &Texts<'_>) -> PyResult<String> {
    // With a store given, its variable is not read.
    let config = config_of(given)?.set("store", "none").and_then(Config::or_env);
    config.and_then(|it| it.layout()).map(|layout| layout.to_string()).or_raise(given.py())
}

/// Raises if a given setting or a variable is wrong. The store may still be missing.
#[pyfunction]
pub fn check_given(given: &Texts<'_>) -> PyResult<()> {
    let config = config_of(given)?.or_env().or_raise(given.py())?;
    match config.get("store") {
        Some(_) => config.builder().map(drop),
        None => config.layout().map(drop),
    }
    .or_raise(given.py())
}

/// Raises if no generator can be built from these alone.
#[pyfunction]
pub fn check_complete(settings: &Texts<'_>) -> PyResult<()> {
    builder(settings, false, false).map(drop)
}

/// The term of a lease on a server, in seconds. The settings have been checked.
#[pyfunction]
pub fn term_of(settings: &Texts<'_>) -> PyResult<f64> {
    let config = config_of(settings)?;
    let given = config.get("term").and_then(|text| text.trim().parse::<SignedDuration>().ok());
    Ok(given.map_or(SERVER_TERM.as_secs_f64(), |term| term.as_secs_f64()))
}

pub fn builder(settings: &Texts<'_>, is_child: bool, is_long_lived: bool) -> PyResult<Builder> {
    builder_of(config_of(settings)?, is_child, is_long_lived).or_raise(settings.py())
}

fn builder_of(mut config: Config, is_child: bool, is_long_lived: bool) -> Result<Builder, Failure> {
    let Some(store) = config.get("store") else {
        return Err(Failure::config(
            "no store is set; set NIVIS_STORE, or pass store= to nivis.configure() or \
             nivis.Generator(). It is a server's URL, such as postgres://app@db/shop; or, for the \
             processes of one machine, an absolute path or local",
        ));
    };
    let scheme = store.trim().split_once("://").map(|(scheme, _)| scheme);
    let is_server = scheme.is_some_and(|scheme| !scheme.eq_ignore_ascii_case("file"));
    if is_server && config.get("term").is_none() {
        let term = SERVER_TERM.max(4 * config.layout()?.tick());
        config = config.set("term", format!("{}us", term.as_micros()))?;
    }
    // Python does the waiting.
    let builder = config.builder()?.max_wait(Duration::ZERO);
    let has_node = ["node", "datacenter", "worker"].iter().any(|key| config.get(key).is_some());
    match config.store()? {
        Some(store) if is_child && !is_long_lived => {
            Ok(builder.store(store.first_term(CHILDS_FIRST_TERM)))
        }
        Some(_) => Ok(builder),
        None if !has_node => Err(Failure::config(
            "the store is none, so set node (NIVIS_NODE), or datacenter and worker",
        )),
        None if is_child => Err(Failure::config(
            "a fixed node without a store cannot be used in a child process, since its parent \
             and its siblings would make the same IDs; set store to a directory or a server",
        )),
        None => Ok(builder),
    }
}
