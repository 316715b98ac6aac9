//! From `--store` to a store.

use std::env;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use nivis::{Layout, Store};

use crate::args::StoreFlags;
use crate::failure::Failure;

pub struct Chosen {
    pub store: Store,
    /// The default directory, if that is the store and it does not exist yet.
    pub new_default: Option<PathBuf>,
}

/// `None` for `--store none`.
pub fn choose(flags: &StoreFlags) -> Result<Option<Chosen>, Failure> {
    let (store, new_default) = match flags.store.as_deref() {
        Some("none") => return Ok(None),
        Some(text) => (
            text.parse()
                .map_err(|error| Failure::Usage(format!("--store or NIVIS_STORE: {error}")))?,
            None,
        ),
        None => {
            let path = state_folder()?.join("nivis").join(folder_name(&flags.layout.get()));
            (Store::dir(&path), Some(path).filter(|path| !path.exists()))
        }
    };
    let store = if let Some(name) = &flags.namespace { store.namespace(name) } else { store };
    let store = if let Some(timeout) = flags.timeout { store.timeout(timeout) } else { store };
    Ok(Some(Chosen { store, new_default }))
}

fn state_folder() -> Result<PathBuf, Failure> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let platform = || match cfg!(windows) {
        true => absolute("LOCALAPPDATA"),
        false => Some(env::home_dir().filter(|home| home.is_absolute())?.join(".local/state")),
    };
    let unknown =
        || Failure::Failed("there is no home folder; set XDG_STATE_HOME, or give --store".into());
    absolute("XDG_STATE_HOME").or_else(platform).ok_or_else(unknown)
}

/// The same for every spelling of a layout, since they all make the same IDs.
fn folder_name(layout: &Layout) -> String {
    let fields = layout.fields().filter(|field| matches!(field.name(), "time" | "seq"));
    let fields: String = fields
        .map(|field| format!("{}{}at{}-", field.name(), field.bits(), field.shift()))
        .collect();
    let epoch = layout.epoch().duration_since(UNIX_EPOCH).unwrap_or_default();
    format!("{fields}tick{}-epoch{}", layout.tick().as_micros(), epoch.as_micros())
}
