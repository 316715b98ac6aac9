//! `nivis layout`.

use std::env;
use std::io::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use nivis::Layout;

use crate::args::Describe;
use crate::failure::Failure;
use crate::output::{note, utc};
use crate::{reserve, sql, store};

pub fn run(args: &Describe, out: &mut impl Write) -> Result<(), Failure> {
    match (args.layout, args.sql) {
        (Some(layout), None) => describe(&layout, out),
        (None, None) => Layout::presets()
            .try_for_each(|name| Ok(writeln!(out, "{name:<10} {}", name.parse::<Layout>()?)?)),
        (layout, Some(dialect)) => {
            let from_env = || {
                env::var_os("NIVIS_LAYOUT")
                    .map_or(Ok(Layout::DEFAULT), |text| text.to_string_lossy().parse())
            };
            let layout = layout.map_or_else(from_env, Ok)?;
            let script = match args.node {
                Some(node) => sql::next_id(dialect, &layout, node, || reserve(args, layout, node))?,
                None => sql::decoders(dialect, &layout),
            };
            Ok(out.write_all(script.as_bytes())?)
        }
    }
}

/// Reserves the database's node, and returns the time from which it is safe.
fn reserve(args: &Describe, layout: Layout, node: u64) -> Result<SystemTime, Failure> {
    let Some(store) = store::open_named(&args.store, layout)? else { return Ok(UNIX_EPOCH) };
    store.require_layout(layout)?;
    let reservation = store.reserve(layout, node..=node, &args.label)?;
    note(format_args!("node {node}: {}", reserve::describe(&reservation, &args.label, &store)));
    Ok(reservation.safe_from())
}

pub fn node_count(layout: &Layout) -> u64 {
    let node_fields = layout.fields().filter(|field| !matches!(field.name(), "time" | "seq"));
    1 << node_fields.map(|field| field.bits()).sum::<u32>()
}

fn describe(layout: &Layout, out: &mut impl Write) -> Result<(), Failure> {
    let used: u32 = layout.fields().map(|field| field.bits()).sum();
    let letters = layout.fields().map(|field| field.name()[..1].repeat(field.bits() as usize));
    writeln!(
        out,
        "{layout}\n\n{} {}\n",
        "0".repeat(64 - used as usize),
        letters.collect::<Vec<_>>().join(" ")
    )?;
    for field in layout.fields() {
        let (name, bits, low) = (field.name(), field.bits(), field.shift());
        writeln!(out, "{name:<11} {bits:>2} bits, {} to {low}", low + bits - 1)?;
    }
    let (tick, end, per_tick) = (layout.tick(), layout.ends_at(), layout.ids_per_tick());
    let per_second = per_tick as f64 * 1e6 / tick.as_micros() as f64;
    writeln!(out, "\nnodes       {}", node_count(layout))?;
    writeln!(out, "per node    {per_tick} IDs a tick of {tick:?}, {per_second} a second")?;
    writeln!(out, "epoch       {}", utc(layout.epoch()))?;
    writeln!(out, "{:<11} {}", if end > SystemTime::now() { "ends" } else { "ended" }, utc(end))?;
    if let Err(error) = layout.range(end..end) {
        writeln!(out, "note        {error}")?;
    }
    Ok(())
}
