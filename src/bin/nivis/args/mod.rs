//! The commands and their flags.

mod flags;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use flags::{FormatFlag, INPUT_FLAGS, LayoutFlag, ZoneFlag, length_of_time};
pub use flags::{GeneratorFlags, InputFlags, StoreFlags};
use nivis::Layout;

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

const SERVE_HELP: &str = "\
GET /id          One ID.
GET /ids?n=1000  One ID a line, up to 100,000; or a JSON array, with Accept: application/json.
                 Both take format=hex and the other text forms.
GET /ready       200 if IDs can be made, or else 503.
GET /live        Always 200.
GET /metrics     Prometheus text.";

const BACKFILL_HELP: &str = "\
The same input always gives the same IDs, so it is safe to run again from the start.
To reserve a node, choose one that `nivis nodes` does not list and that no older generator has
used. Then keep it out of every pool: with --nodes 0-1022 or .nodes(0..1023), node 1023 is free.";

#[derive(Subcommand)]
pub enum Command {
    /// Print new IDs, one a line
    Generate(Generate),
    /// Serve new IDs over HTTP
    #[command(after_help = SERVE_HELP)]
    Serve(Serve),
    /// Show the time, node and sequence of IDs, also in files and pasted text
    Decode(Decode),
    /// Give old rows IDs of their own time: read one time a line, and print an ID for each
    #[command(after_help = BACKFILL_HELP)]
    Backfill(Backfill),
    /// Print the first and last ID of a span of time
    Range(Range),
    /// Describe a layout, or list the presets
    Layout(Describe),
    /// Show which process holds which node, and until when
    Nodes(Nodes),
    /// Encrypt IDs into public numbers, which show neither their time nor their order
    Conceal(Convert),
    /// Turn public numbers back into IDs
    Reveal(Convert),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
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
    pub generator: GeneratorFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    pub listen: String,
    /// A file with the token that clients must send as "Authorization: Bearer TOKEN"; without it,
    /// NIVIS_TOKEN is used if it is set
    #[arg(long, env = "NIVIS_TOKEN_FILE", hide_env_values = true, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// How long a client may take to read a reply and send its next request
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = idle_timeout)]
    pub idle_timeout: Duration,
    #[command(flatten)]
    pub generator: GeneratorFlags,
    /// Hold this many nodes, a power of two, to make that many times more IDs a second
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    pub node_count: u64,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Backfill {
    /// A node that no generator and no other back-fill uses, or has ever used
    #[arg(long, value_name = "N")]
    pub node: u64,
    #[command(flatten)]
    pub layout: LayoutFlag,
    #[command(flatten)]
    pub format: FormatFlag,
    #[command(flatten)]
    pub zone: ZoneFlag,
    #[command(flatten)]
    pub input: InputFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Decode {
    /// Without any, standard input or --file is searched for IDs
    #[arg(value_name = "ID", conflicts_with_all = INPUT_FLAGS)]
    pub ids: Vec<String>,
    #[command(flatten)]
    pub layout: LayoutFlag,
    #[command(flatten)]
    pub format: FormatFlag,
    /// Print one JSON object a line
    #[arg(long, conflicts_with = "append")]
    pub json: bool,
    #[command(flatten)]
    pub zone: ZoneFlag,
    #[command(flatten)]
    pub input: InputFlags,
    /// Take every whole number as an ID, even a small one or one that looks like a date
    #[arg(long)]
    pub all_numbers: bool,
}

#[derive(Args)]
pub struct Range {
    /// The start, which is included: 2026-03-01, "1 March 2026 2:30 pm", RFC 3339, Unix time, today, now
    pub from: String,
    /// The end, which is not included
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
    /// Print SQL that gives an ID's time and node, and the first ID of a time
    #[arg(long, value_name = "DIALECT")]
    pub sql: Option<Dialect>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dialect {
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
    Clickhouse,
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
    /// Without any, standard input or --file is read, one a line
    #[arg(value_name = "VALUE", conflicts_with_all = INPUT_FLAGS)]
    pub values: Vec<String>,
    /// A file with the key or keys; without it, they are taken from NIVIS_KEY
    #[arg(long, env = "NIVIS_KEY_FILE", hide_env_values = true, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    #[command(flatten)]
    pub format: FormatFlag,
    #[command(flatten)]
    pub input: InputFlags,
}

fn idle_timeout(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_millis(100)..=Duration::from_secs(3600);
    Some(length_of_time(text)?).filter(|time| allowed.contains(time)).ok_or("give from 100ms to 1h")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (1e-6..=1e12).contains(rate))
        .ok_or("give a positive number, such as 100 or 0.5")
}
