//! `nivis reserve`, and the words for a reservation that other commands make.

use std::io::Write;
use std::time::UNIX_EPOCH;

use nivis::{Reservation, Store};

use crate::args::Reserve;
use crate::failure::Failure;
use crate::output::{counted, utc};
use crate::store;

pub fn run(args: &Reserve, out: &mut impl Write) -> Result<(), Failure> {
    let no_store = || Failure::Usage("reserving needs a store, and --store is none".into());
    let layout = args.layout.get();
    let store = store::open_named(&args.store, layout)?.ok_or_else(no_store)?;
    let (first, last) = args.nodes.or(args.node.map(|node| (node, node))).unwrap_or_default();
    let nodes =
        if first == last { format!("node {first}") } else { format!("nodes {first} to {last}") };
    let done = match &args.label {
        Some(label) => describe(&store.reserve(layout, first..=last, label)?, label, &store),
        None => {
            let count = store.unreserve(layout, first..=last)?;
            format!("gave back {} in {store}", counted(count, "reservation"))
        }
    };
    Ok(writeln!(out, "{nodes}: {done}")?)
}

pub fn describe(reservation: &Reservation, label: &str, store: &Store) -> String {
    let when = if reservation.is_new() { "now" } else { "already" };
    let safety = match reservation.safe_from() {
        never if never == UNIX_EPOCH => "never leased before".to_owned(),
        time => format!("used before, so safe only for IDs from {} on", utc(time)),
    };
    format!("{when} reserved as {label} in {store}; {safety}")
}
