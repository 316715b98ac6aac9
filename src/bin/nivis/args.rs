//! The commands and their flags.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::tz::TimeZone;
use nivis::{Format, Layout};

use crate::when;

/// Make and read Snowflake IDs: 64-bit, time-ordered, never repeated.
#[derive(Parser)]
#[command(
    name = "nivis",
    version,
    after_help = "Exit status: 0 on success, 1 for a failure, 2 for wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print new IDs, one a line
    Generate(Generate),
    /// Show the time, node and sequence of IDs, also in pasted text
    Decode(Decode),
    /// Print the first and last ID from one time up to another
    Range(Range),
    /// Describe a layout, or list the presets
    Layout(Describe),
    /// Show who holds which node, and until when
    Nodes(Nodes),
    /// Turn IDs into public numbers
    Conceal(Convert),
    /// Turn public numbers back into IDs
    Reveal(Convert),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct LayoutFlag {
    /// A preset, or fields such as time:41,node:10,seq:12,epoch:1543766400000
    #[arg(long, env = "NIVIS_LAYOUT", default_value = "default")]
    pub layout: Layout,
}

#[derive(Args)]
pub struct FormatFlag {
    /// The IDs' text form: decimal, padded, hex, base32, base62 or binary
    #[arg(long, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct ZoneFlag {
    /// A time zone: Asia/Shanghai, +08:00, or local
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = when::zone, allow_hyphen_values = true)]
    pub tz: TimeZone,
}

#[derive(Args)]
pub struct StoreFlags {
    /// Where nodes are leased [default: a directory in the user's state folder]
    #[arg(long, env = "NIVIS_STORE", hide_env_values = true, value_name = "DIR|URL|none")]
    pub store: Option<String>,
    /// IDs are unique within one namespace of a store
    #[arg(long, env = "NIVIS_NAMESPACE", value_name = "NAME")]
    pub namespace: Option<String>,
    /// The time limit of one call to the store, such as 20s [default: the URL's connect_timeout, or 2s]
    #[arg(long, value_parser = length_of_time)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub layout: LayoutFlag,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Generate {
    /// How many IDs [default: 1, or no end with --rate]
    #[arg(short = 'n', long)]
    pub count: Option<u64>,
    /// Make this many a second, and print each as it is made
    #[arg(long, value_name = "PER_SECOND", value_parser = rate)]
    pub rate: Option<f64>,
    #[command(flatten)]
    pub format: FormatFlag,
    #[command(flatten)]
    pub store: StoreFlags,
    /// How far ahead a lease reaches, such as 30s [default: 10s for a directory, 5m for a server]
    #[arg(long, value_parser = length_of_time)]
    pub term: Option<Duration>,
    /// Use this node [env: NIVIS_NODE]
    #[arg(long, value_name = "N", conflicts_with_all = ["nodes", "datacenter", "worker"])]
    pub node: Option<String>,
    /// Lease one of these nodes
    #[arg(long, value_name = "FIRST-LAST", value_parser = pool, conflicts_with_all = ["datacenter", "worker"])]
    pub nodes: Option<RangeInclusive<u64>>,
    /// Use this datacenter, and lease the worker unless it is given
    #[arg(long, value_name = "D")]
    pub datacenter: Option<u64>,
    /// Use this worker, and lease the datacenter unless it is given
    #[arg(long, value_name = "W")]
    pub worker: Option<u64>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Decode {
    /// Without any, standard input is searched for IDs
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    #[command(flatten)]
    pub layout: LayoutFlag,
    #[command(flatten)]
    pub format: FormatFlag,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub zone: ZoneFlag,
}

#[derive(Args)]
pub struct Range {
    /// The first time inside: 2026-03-01, "1 March 2026 2:30 pm", RFC 3339, Unix time, today, now
    pub from: String,
    /// The first time outside
    pub to: String,
    #[command(flatten)]
    pub layout: LayoutFlag,
    #[command(flatten)]
    pub zone: ZoneFlag,
}

#[derive(Args)]
pub struct Describe {
    /// Without one, the presets are listed; with --sql, NIVIS_LAYOUT or the default is used
    pub layout: Option<Layout>,
    /// Print SQL functions from ID to time and from time to first ID
    #[arg(long, value_name = "DIALECT")]
    pub sql: Option<Dialect>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dialect {
    Postgres,
}

#[derive(Args)]
pub struct Nodes {
    #[command(flatten)]
    pub store: StoreFlags,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Convert {
    /// Without any, standard input is read, one a line
    #[arg(value_name = "VALUE")]
    pub values: Vec<String>,
    /// A file with the key or keys; without it, they are taken from NIVIS_KEY
    #[arg(long, env = "NIVIS_KEY_FILE", hide_env_values = true, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    #[command(flatten)]
    pub format: FormatFlag,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (1e-6..=1e12).contains(rate))
        .ok_or("give a positive number, such as 100 or 0.5")
}

fn length_of_time(text: &str) -> Result<Duration, &'static str> {
    let span = text.parse::<jiff::SignedDuration>().ok();
    span.and_then(|span| span.try_into().ok())
        .ok_or("give a length with its unit, such as 500ms, 30s or 5m")
}

fn pool(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let pool = text
        .split_once('-')
        .and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    pool.ok_or("give the first and last node, such as 512-1023")
}
