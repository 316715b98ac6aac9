//! The `nivis` command. It uses the library's public API only.

mod args;
mod backfill;
mod convert;
mod decode;
mod failure;
mod generate;
mod generator;
mod input;
mod layout;
mod nodes;
mod output;
mod paste;
mod progress;
mod public;
mod range;
mod reserve;
mod rows;
mod serve;
mod sql;
mod store;
#[cfg(feature = "servers")]
mod tls;
mod when;

use std::io::{self, Write};
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use failure::Failure;

fn main() -> ExitCode {
    #[cfg(feature = "servers")]
    tls::install_provider();
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return failure::report_misuse(&error),
    };
    let out = &mut io::stdout().lock();
    let result = match command {
        Command::Generate(args) => generate::run(&args, out),
        Command::Serve(args) => serve::run(&args),
        Command::Decode(args) => decode::run(&args, out),
        Command::Backfill(args) => backfill::run(&args, out),
        Command::Range(args) => range::run(&args, out),
        Command::Layout(args) => layout::run(&args, out),
        Command::Nodes(args) => nodes::run(&args, out),
        Command::Reserve(args) => reserve::run(&args, out),
        Command::Conceal(args) => public::conceal(&args, out),
        Command::Reveal(args) => public::reveal(&args, out),
        Command::Completions { shell } => {
            // Into memory first: clap_complete panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nivis", &mut script);
            out.write_all(&script).map_err(Failure::from)
        }
    };
    result.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
