//! Flags that several commands have. Those that are settings stay text, for [`Config`] to read.

use std::time::Duration;

use clap::Args;
use nivis::{Config, Error, Format, Layout};

#[derive(Args)]
pub struct LayoutFlag {
    /// Which bits mean what: a preset such as web or twitter, or fields such as
    /// time:41,node:10,seq:12,epoch:1543766400000 [default: default]
    #[arg(long = "layout", env = "NIVIS_LAYOUT", value_name = "LAYOUT")]
    pub given: Option<Layout>,
}

impl LayoutFlag {
    pub fn get(&self) -> Layout {
        self.given.unwrap_or_default()
    }
}

#[derive(Args)]
pub struct FormatFlag {
    /// The IDs' text form: decimal, padded, hex, base32, base62 or binary
    #[arg(long, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct StoreFlags {
    /// Where nodes (worker ids) are leased: a server's URL, an absolute path, local (this user's
    /// directory on this machine), or none
    #[arg(long, env = "NIVIS_STORE", hide_env_values = true, value_name = "STORE")]
    pub store: Option<String>,
    /// Keeps these leases apart from others in the store; IDs are unique within one namespace
    #[arg(long, env = "NIVIS_NAMESPACE", value_name = "NAME")]
    pub namespace: Option<String>,
    /// The time limit of one call to the store, such as 20s [default: the URL's connect_timeout, or 2s]
    /// [env: NIVIS_TIMEOUT]
    #[arg(long)]
    pub timeout: Option<String>,
}

impl StoreFlags {
    pub fn config(&self, layout: Layout) -> Result<Config, Error> {
        let flags = [
            ("--store", &self.store),
            ("--namespace", &self.namespace),
            ("--timeout", &self.timeout),
        ];
        with_flags(Config::default().set("--layout", layout)?, &flags)
    }
}

#[derive(Args)]
pub struct GeneratorFlags {
    #[command(flatten)]
    pub store: StoreFlags,
    #[command(flatten)]
    pub layout: LayoutFlag,
    /// How far ahead a lease reaches, such as 30s [default: 10s for a directory, 5m for a server]
    /// [env: NIVIS_TERM]
    #[arg(long)]
    pub term: Option<String>,
    /// Use this node (worker id) [env: NIVIS_NODE]
    #[arg(long, value_name = "N", conflicts_with_all = ["nodes", "datacenter", "worker"])]
    pub node: Option<String>,
    /// Lease one of these nodes [env: NIVIS_NODES]
    #[arg(long, value_name = "FIRST-LAST", conflicts_with_all = ["datacenter", "worker"])]
    pub nodes: Option<String>,
    /// Use this datacenter, and lease the worker unless it is given [env: NIVIS_DATACENTER]
    #[arg(long, value_name = "D")]
    pub datacenter: Option<String>,
    /// Use this worker, and lease the datacenter unless it is given [env: NIVIS_WORKER]
    #[arg(long, value_name = "W")]
    pub worker: Option<String>,
}

impl GeneratorFlags {
    pub fn config(&self) -> Result<Config, Error> {
        let flags = [
            ("--term", &self.term),
            ("--node", &self.node),
            ("--nodes", &self.nodes),
            ("--datacenter", &self.datacenter),
            ("--worker", &self.worker),
        ];
        with_flags(self.store.config(self.layout.get())?, &flags)
    }
}

pub(super) fn with_flags(
    config: Config,
    flags: &[(&str, &Option<String>)],
) -> Result<Config, Error> {
    flags.iter().try_fold(config, |config, (flag, value)| match value {
        Some(value) => config.set(flag, value),
        None => Ok(config),
    })
}

/// For a flag that is not a setting of [`Config`].
pub fn length_of_time(text: &str) -> Result<Duration, &'static str> {
    let span = text.parse::<jiff::SignedDuration>().ok();
    span.and_then(|span| span.try_into().ok())
        .ok_or("give a length with its unit, such as 500ms, 30s or 5m")
}
