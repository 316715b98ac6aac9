//! The store `local`: a directory for each layout, in this user's state folder.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::directory::{DirectoryPath, create_durably, is_forbidden};
use super::{Address, Store};
use crate::error::Error;
use crate::layout::Layout;
use crate::time::Tick;

/// Platforms that run a program on many machines, and a variable that each sets by itself.
const FLEETS: &[(&str, &str)] = &[
    ("KUBERNETES_SERVICE_HOST", "Kubernetes"),
    ("AWS_LAMBDA_FUNCTION_NAME", "AWS Lambda"),
    ("ECS_CONTAINER_METADATA_URI", "Amazon ECS"),
    ("ECS_CONTAINER_METADATA_URI_V4", "Amazon ECS"),
    ("AWS_BATCH_JOB_ID", "AWS Batch"),
    ("K_SERVICE", "Cloud Run or Knative"),
    ("CLOUD_RUN_JOB", "Cloud Run"),
    ("CLOUD_RUN_WORKER_POOL", "Cloud Run"),
    ("GAE_INSTANCE", "App Engine"),
    ("WEBSITE_INSTANCE_ID", "Azure App Service or Functions"),
    ("CONTAINER_APP_REPLICA_NAME", "Azure Container Apps"),
    ("CONTAINER_APP_JOB_EXECUTION_NAME", "Azure Container Apps"),
    ("CF_INSTANCE_GUID", "Cloud Foundry"),
    ("DYNO", "Heroku"),
    ("FLY_MACHINE_ID", "Fly.io"),
    ("NOMAD_ALLOC_ID", "Nomad"),
    ("RAILWAY_REPLICA_ID", "Railway"),
    ("RENDER_INSTANCE_ID", "Render"),
    ("VERCEL_REGION", "Vercel"),
];

pub(super) fn open() -> Result<Store, Error> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if let Some((variable, platform)) = FLEETS.iter().find(|(variable, _)| is_set(variable)) {
        return Err(Error::option(format!(
            "the store local is for one machine, and this process runs on {platform} ({variable} is \
             set), where two instances could get the same node. Set the store to a server that all \
             of them share, such as postgres://app@db/shop; or, for a single instance, to an \
             absolute path"
        )));
    }
    let root = root()?;
    Ok(Store { local_root: Some(root.clone()), ..Store::dir(root) }.for_layout(&Layout::DEFAULT))
}

impl Store {
    /// The store that generators of this layout use. Only for `local` is that another one.
    pub(crate) fn for_layout(&self, layout: &Layout) -> Self {
        let mut store = self.clone();
        if let Some(root) = &self.local_root {
            store.address = Address::Directory(DirectoryPath(root.join(folder_name(layout))));
        }
        store
    }
}

/// The folder that has a directory for each layout.
///
/// Two folders are two stores, which can repeat each other's IDs. So a systemd service takes its
/// own folder only if it cannot have the one that this user's other processes share; and then it
/// stays there.
fn root() -> Result<PathBuf, Error> {
    let root_in = |state: PathBuf| state.is_absolute().then(|| state.join("nivis"));
    let named = |variable| root_in(env::var_os(variable)?.into());
    if let Some(root) = named("XDG_STATE_HOME") {
        return Ok(root);
    }
    let of_user = match cfg!(windows) {
        true => named("LOCALAPPDATA"),
        false => env::home_dir().and_then(|home| root_in(home.join(".local/state"))),
    };
    let list = env::var_os("STATE_DIRECTORY").unwrap_or_default();
    let of_service: Vec<_> = env::split_paths(&list).filter_map(root_in).collect();
    if let Some(root) = of_service.iter().find(|root| has_been_used(root)) {
        return Ok(root.clone());
    }
    let is_out_of_reach = |root| create_durably(root).is_err_and(|cause| is_forbidden(&cause));
    match (&of_user, of_service.first()) {
        (Some(shared), Some(own)) if is_out_of_reach(shared) => Ok(own.clone()),
        (Some(root), _) | (None, Some(root)) => Ok(root.clone()),
        (None, None) => Err(Error::option(
            "the store local needs a home folder, and this user has none; set XDG_STATE_HOME, or \
             StateDirectory= in a systemd unit, or set the store to an absolute path",
        )),
    }
}

/// Whether it has an entry from [`folder_name`]. A directory store of the same path has none.
fn has_been_used(root: &Path) -> bool {
    let mut entries = fs::read_dir(root).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().contains("-tick"))
}

/// The same for every spelling of a layout, since they all make the same IDs. It is stored data.
fn folder_name(layout: &Layout) -> String {
    let fields = layout.fields().filter(|field| matches!(field.name(), "time" | "seq"));
    let fields: String = fields
        .map(|field| format!("{}{}at{}-", field.name(), field.bits(), field.shift()))
        .collect();
    format!("{fields}tick{}-epoch{}", layout.tick.0, layout.start_of(Tick(0)).0)
}
