//! The commands and their flags.

mod files;
mod flags;
mod layout;
mod leases;
mod serve;

use clap::{Parser, Subcommand};
pub use files::*;
pub use flags::StoreFlags;
pub use layout::*;
pub use leases::*;
pub use serve::*;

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
    #[command(after_help = LOCAL_BY_DEFAULT)]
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
    #[command(after_help = LOCAL_BY_DEFAULT)]
    Nodes(Nodes),
    /// Keep nodes from all generators, for a database, a back-fill or an older service
    #[command(after_help = RESERVE_HELP)]
    Reserve(Reserve),
    /// Encrypt IDs into public numbers, which show neither their time nor their order
    Conceal(Convert),
    /// Turn public numbers back into IDs
    Reveal(Convert),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}
