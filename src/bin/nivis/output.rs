//! Pieces of output that several commands share.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serializer;
use serde_json::Value;

/// A message on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "nivis: {message}");
}

/// RFC 3339 in `zone`, to the millisecond or as much finer as the time is.
pub fn rfc3339(time: SystemTime, zone: &TimeZone) -> String {
    // Only the last two days of the year 9999 are beyond jiff.
    let time = Timestamp::try_from(time).unwrap_or(Timestamp::MAX);
    let digits = if time.subsec_nanosecond() % 1_000_000 == 0 { 3 } else { 6 };
    match zone.to_offset(time) {
        offset if offset.is_zero() => format!("{time:.digits$}"),
        offset => format!("{:.digits$}", time.display_with_offset(offset)),
    }
}

pub fn utc(time: SystemTime) -> String {
    rfc3339(time, &TimeZone::UTC)
}

/// "1 line", "2 lines".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// One JSON object on a line of its own, with its members in the order given.
pub fn json_line<'a>(
    out: &mut impl Write,
    members: impl IntoIterator<Item = (&'a str, Value)>,
) -> io::Result<()> {
    serde_json::Serializer::new(&mut *out).collect_map(members)?;
    writeln!(out)
}
