//! `nivis backfill`.

mod job;

use std::io::Write;

use job::Job;
use nivis::{Layout, Store};

use crate::args::Backfill;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::{note, quoted};
use crate::{convert, reserve, store, when};

pub fn run(args: &Backfill, out: &mut impl Write) -> Result<(), Failure> {
    let layout = args.layout.get();
    let mut backfill = nivis::Backfill::without_store(layout, args.node.unwrap_or(0))?;
    let (input, mut to_reserve) = match store::open_named(&args.store, layout)? {
        Some(store) => {
            let Job { input, label } = Job::read(args)?;
            (input, Some((store, label)))
        }
        None if args.node.is_some() => (Input::open(args.input.file.as_deref())?, None),
        None => return Err(Failure::Usage("--store none needs --node".into())),
    };
    // A first line that is not a time is most likely a header.
    let mut may_be_header = args.input.column.is_none() && args.input.field.is_none();
    convert::each(&args.input, input, "id", out, |text| {
        let hint = if std::mem::take(&mut may_be_header) {
            ". If it is a header, give --column"
        } else {
            ""
        };
        let time = when::parse(text, &args.time, None);
        let time = time.map_err(|fault| format!("{} {fault}{hint}", quoted(text)))?;
        let mut id = backfill.id_at(time);
        // Only after a good row, so that a wrong flag uses up no node.
        if let Some((store, label)) = to_reserve.take_if(|_| id.is_ok()) {
            backfill = on_its_own_node(&store, layout, args.node, &label)
                .map_err(|error| error.to_string())?;
            id = backfill.id_at(time);
        }
        Ok(id.map_err(|error| error.to_string())?.encode(args.format.format).to_string())
    })
}

fn on_its_own_node(
    store: &Store,
    layout: Layout,
    node: Option<u64>,
    label: &str,
) -> Result<nivis::Backfill, nivis::Error> {
    let reservation = match node {
        Some(node) => store.reserve_unused(layout, node..=node, label)?,
        None => store.reserve_unused(layout, .., label)?,
    };
    let node = reservation.node();
    note(format_args!("node {node}: {}", reserve::describe(&reservation, label, store)));
    nivis::Backfill::without_store(layout, node)
}
