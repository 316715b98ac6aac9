//! The flags of the commands that work on a store.

use clap::Args;

use super::flags::{FormatFlag, GeneratorFlags, LayoutFlag, StoreFlags};

pub const LOCAL_BY_DEFAULT: &str = "Without --store or NIVIS_STORE, the store is local.";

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
pub struct Nodes {
    #[command(flatten)]
    pub store: StoreFlags,
    #[command(flatten)]
    pub layout: LayoutFlag,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

pub const RESERVE_HELP: &str = "\
Reserving again with the same label succeeds, so this can stand in a migration.
Stop whatever uses the nodes before you give them back.";

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Reserve {
    /// The node (worker id)
    #[arg(long, value_name = "N", required_unless_present = "nodes", conflicts_with = "nodes")]
    pub node: Option<u64>,
    /// All of these nodes
    #[arg(long, value_name = "FIRST-LAST", value_parser = first_and_last)]
    pub nodes: Option<(u64, u64)>,
    /// What they are for, without spaces
    #[arg(long, value_name = "TEXT", required_unless_present = "release")]
    pub label: Option<String>,
    /// Give them back to the generators
    #[arg(long, conflicts_with = "label")]
    pub release: bool,
    #[command(flatten)]
    pub store: StoreFlags,
    #[command(flatten)]
    pub layout: LayoutFlag,
}

fn first_and_last(text: &str) -> Result<(u64, u64), &'static str> {
    let ends = text.split_once('-');
    ends.and_then(|(first, last)| first.parse().ok().zip(last.parse().ok()))
        .ok_or("give the first and last node, such as 0-31")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (1e-6..=1e12).contains(rate))
        .ok_or("give a positive number, such as 100 or 0.5")
}
