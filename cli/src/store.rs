//! From `--store` to a store.

use nivis::{Config, Error, Layout, Store};

use crate::args::StoreFlags;
use crate::failure::Failure;

/// For the commands whose default is `local`.
pub fn local_by_default(flags: Config) -> Result<Config, Error> {
    let config = flags.or_env()?;
    if config.get("store").is_some() { Ok(config) } else { config.set("--store", "local") }
}

/// For the commands whose IDs must be kept apart from a whole fleet's.
pub fn named(flags: Config) -> Result<Config, Failure> {
    let config = flags.or_env()?;
    if config.get("store").is_some() {
        return Ok(config);
    }
    Err(Failure::Usage(
        "no store is set; give --store, or set NIVIS_STORE, to the store of all your generators: a \
         server's URL, an absolute path, or local. Give none with --node if you keep the nodes apart \
         yourself"
            .into(),
    ))
}

/// `None` for `--store none`.
pub fn open_named(flags: &StoreFlags, layout: Layout) -> Result<Option<Store>, Failure> {
    Ok(named(flags.config(layout)?)?.store()?)
}
