//! From `--store` to a store.

use std::env;
use std::path::{Path, PathBuf};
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
        Some(text) => (named(text)?, None),
        None => {
            let path = state_folder()?.join("nivis").join(folder_name(&flags.layout.layout));
            (Store::dir(&path), Some(path).filter(|path| !path.exists()))
        }
    };
    let store = if let Some(name) = &flags.namespace { store.namespace(name) } else { store };
    let store = if let Some(timeout) = flags.timeout { store.timeout(timeout) } else { store };
    Ok(Some(Chosen { store, new_default }))
}

fn named(text: &str) -> Result<Store, Failure> {
    if text.trim().is_empty() {
        Err(Failure::Usage(
            "--store or NIVIS_STORE is empty; give a directory, a URL or none".into(),
        ))
    } else if looks_like_a_server(text) {
        // `cache:6379` must not become a private directory on every host.
        let hint = if text.contains("://") {
            ""
        } else {
            "; for a directory of that name, start it with ./"
        };
        Store::open(text).map_err(|error| Failure::Usage(format!("{error}{hint}")))
    } else {
        Ok(Store::dir(text))
    }
}

fn looks_like_a_server(text: &str) -> bool {
    const SETTINGS: [&str; 10] = [
        "host", "hostaddr", "port", "user", "password", "dbname", "service", "server", "database",
        "pwd",
    ];
    let first = text.split(['/', '\\']).next().unwrap_or_default();
    let is_drive = cfg!(windows) && first.len() == 2;
    let is_address =
        (first.contains([':', '@']) && !is_drive) || first.parse::<std::net::IpAddr>().is_ok();
    // `host=db user=app`, `Server=db;Pwd=secret`, `//db:5432/shop`, `localhost`, `db.example.com`.
    let is_setting =
        |(name, _): (&str, _)| SETTINGS.contains(&name.trim().to_ascii_lowercase().as_str());
    let mut settings =
        first.split(';').chain(first.split_whitespace()).filter_map(|part| part.split_once('='));
    let is_name =
        first == "localhost" || (!first.starts_with('.') && first.matches('.').count() > 1);
    let lacks_scheme = text.starts_with("//") && text.contains([':', '@']);
    // A directory with a host's name that is there already goes on being one.
    is_address
        || settings.any(is_setting)
        || ((is_name || lacks_scheme) && !Path::new(text).is_dir())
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
