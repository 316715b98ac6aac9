//! From the flags of `generate` and `serve` to a generator.

use std::env;

use nivis::{Builder, Generator, Layout};

use crate::args::GeneratorFlags;
use crate::failure::Failure;
use crate::layout::node_count;
use crate::output::note;
use crate::store::{self, Chosen};

/// `finish` adds what is particular to the command, and builds.
pub fn build(
    args: &GeneratorFlags,
    finish: impl FnOnce(Builder) -> Result<Generator, nivis::Error>,
) -> Result<Generator, Failure> {
    let builder = with_nodes(args, &args.store.layout.get())?;
    let Some(Chosen { store, new_default }) = store::choose(&args.store)? else {
        let has_node = args.node.is_some() || env::var_os("NIVIS_NODE").is_some();
        return match (
            args.term,
            args.nodes.is_none() && (has_node || args.datacenter.or(args.worker).is_some()),
        ) {
            (Some(_), _) => Err(Failure::Usage("--term needs a store, and --store is none".into())),
            (None, false) => Err(Failure::Usage(
                "--store none needs --node, or --datacenter and --worker".into(),
            )),
            (None, true) => Ok(finish(builder)?),
        };
    };
    let store = if let Some(term) = args.term { store.term(term) } else { store };
    let ids = finish(builder.store(store))?;
    if let Some(path) = new_default {
        let path = path.display();
        note(format_args!(
            "created {path}; its IDs are unique on this machine only. For a fleet, give --store a server"
        ));
    }
    Ok(ids)
}

fn with_nodes(args: &GeneratorFlags, layout: &Layout) -> Result<Builder, Failure> {
    let mut builder = Generator::builder(*layout);
    if let Some(pool) = args.nodes.clone() {
        builder = builder.nodes(pool);
    }
    if let Some(datacenter) = args.datacenter {
        builder = builder.datacenter(datacenter);
    }
    if let Some(worker) = args.worker {
        builder = builder.worker(worker);
    }
    let flagged = args.nodes.is_some() || args.datacenter.or(args.worker).is_some();
    Ok(match &args.node {
        Some(text) => {
            let count = node_count(layout);
            let wrong = || {
                Failure::Usage(format!("--node is {text:?}, not a node id from 0 to {}", count - 1))
            };
            builder.node(text.parse().ok().filter(|&node| node < count).ok_or_else(wrong)?)
        }
        None if !flagged && env::var_os("NIVIS_NODE").is_some() => {
            builder.node(layout.node_from_env("NIVIS_NODE")?)
        }
        None => builder,
    })
}

/// Says so if closing could not give the node back. The IDs that were made are unique either way.
pub fn note_unreleased(closed: Result<(), nivis::Error>) {
    if let Err(error) = closed {
        note(format_args!("the node stays taken until its lease runs out: {error}"));
    }
}
