//! The flags of the commands that read times, IDs and files.

use std::path::PathBuf;

use clap::Args;

use super::flags::{FormatFlag, LayoutFlag, StoreFlags};
use crate::when::{TimeFlags, ZoneFlag};

pub const BACKFILL_HELP: &str = "\
It reserves a node that was never used, in the generators' store. The same file gets the same node
and the same IDs again, so it is safe to run again from the start. Another file gets another node.
A file is the same if its name (or --label), its content and the flags that read it are.

If more rows have the same time than a tick holds, the rest go into the next ticks, and fill at most
half of each. A time in the future, or before the layout starts, is an error that names the line.";

#[derive(Args)]
pub struct InputFlags {
    /// Read this file instead of standard input
    #[arg(long, value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Read only this column of a CSV or TSV file: its name, or its number from 1 if there is no header
    #[arg(long, value_name = "NAME", group = "named")]
    pub column: Option<String>,
    /// Read only this field of JSON, JSON Lines or name=value logs; a nested one is user.id
    #[arg(long, value_name = "NAME", group = "named")]
    pub field: Option<String>,
    /// Print the input unchanged, with the results added to each row; needs --column or --field
    #[arg(long, requires = "named")]
    pub append: bool,
    /// Print the number of the input's line before each result
    #[arg(long, conflicts_with = "append")]
    pub line_numbers: bool,
}

/// They cannot be given together with values as arguments.
const INPUT_FLAGS: [&str; 5] = ["file", "column", "field", "append", "line_numbers"];

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Backfill {
    /// Reserve this node, and no other. With --store none, you must be sure that nothing else uses
    /// it, or ever has
    #[arg(long, value_name = "N")]
    pub node: Option<u64>,
    /// Which rows these are, such as the name of their table [default: the file's name]
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
    #[command(flatten)]
    pub store: StoreFlags,
    #[command(flatten)]
    pub layout: LayoutFlag,
    #[command(flatten)]
    pub format: FormatFlag,
    #[command(flatten)]
    pub time: TimeFlags,
    #[command(flatten)]
    pub input: InputFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, after_long_help = include_str!("decode.txt"))]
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
    /// Take every whole number as an ID, even a small one, one that looks like a date, or one from the future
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
    pub time: TimeFlags,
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
