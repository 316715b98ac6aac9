//! `nivis nodes`.

use std::io::Write;

use crate::args::Nodes;
use crate::failure::Failure;
use crate::output::{json_line, note, utc};
use crate::store;

pub fn run(args: &Nodes, out: &mut impl Write) -> Result<(), Failure> {
    let store = store::local_by_default(args.store.config(args.layout.get())?)?.store()?;
    let no_store = || Failure::Usage("there are no leases to list, since --store is none".into());
    let leases = store.ok_or_else(no_store)?.leases()?;
    let width = leases.iter().map(|lease| lease.holder().len()).max();
    match width {
        None => note("no node of this namespace has been leased yet"),
        Some(width) if !args.json => {
            writeln!(out, "node  {:width$}  {:24}  state", "holder", "ceiling")?
        }
        Some(_) => {}
    }
    for lease in leases {
        let (node, ceiling) = (lease.node(), utc(lease.reserved_from().unwrap_or(lease.ceiling())));
        // Anyone who can write to the store chooses this text.
        let printable =
            |c: char| if c.is_ascii_graphic() && !matches!(c, '"' | '\\') { c } else { '?' };
        let holder: String = lease.holder().chars().map(printable).collect();
        let state = match lease.reserved_from() {
            Some(_) => "reserved",
            None if lease.is_held() => "held",
            None => "free",
        };
        if args.json {
            let texts = [("holder", holder), ("ceiling", ceiling), ("state", state.to_owned())];
            let texts = texts.map(|(name, text)| (name, text.into()));
            json_line(out, [("node", node.into())].into_iter().chain(texts))?;
        } else {
            writeln!(
                out,
                "{node:<4}  {holder:width$}  {ceiling}  {state}",
                width = width.unwrap_or(0).max(6)
            )?;
        }
    }
    Ok(())
}
