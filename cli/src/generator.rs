//! From the flags of `generate` and `serve` to a generator.

use nivis::{Builder, Config};

use crate::failure::Failure;
use crate::output::note;

pub fn builder(config: &Config) -> Result<Builder, Failure> {
    let builder = config.builder()?;
    let has_node = ["node", "datacenter", "worker"].iter().any(|key| config.get(key).is_some());
    if !has_node && config.store()?.is_none() {
        return Err(Failure::Usage(
            "--store none needs --node, or --datacenter and --worker".into(),
        ));
    }
    Ok(builder)
}

/// Says so if closing could not give the node back. The IDs that were made are unique either way.
pub fn note_unreleased(closed: Result<(), nivis::Error>) {
    if let Err(error) = closed {
        note(format_args!("the node stays taken until its lease runs out: {error}"));
    }
}
