//! `nivis range`.

use std::io::Write;

use jiff::Timestamp;

use crate::args::Range;
use crate::failure::Failure;
use crate::output::{note, rfc3339};
use crate::when;

pub fn run(args: &Range, out: &mut impl Write) -> Result<(), Failure> {
    let (layout, zone, now) = (args.layout.get(), &args.time.zone.tz, Timestamp::now());
    let read = |text: &str| {
        when::parse(text, &args.time, Some(now))
            .map_err(|fault| Failure::Usage(format!("{text:?} {fault}")))
    };
    let (from, to) = (read(&args.from)?, read(&args.to)?);
    let ids = layout.range(from..to)?;
    let [from, to, epoch, end] =
        [from, to, layout.epoch(), layout.ends_at()].map(|time| rfc3339(time, zone));
    if ids.is_empty() {
        let message = format!(
            "no ID has a time from {from} up to {to}; the layout runs from {epoch} to {end}"
        );
        return Err(Failure::Failed(message));
    }
    note(format_args!("from {from} up to, but not including, {to}"));
    Ok(writeln!(out, "{}\n{}", ids.start(), ids.end())?)
}
