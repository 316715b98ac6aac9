//! Pieces of output that several commands share.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::TimeZone;
use serde::Serializer;
use serde_json::Value;

/// Standard output, for commands that read rows. It is flushed whenever they wait for input.
pub type Out<'a> = BufWriter<&'a mut dyn Write>;

pub fn buffered(out: &mut dyn Write) -> Out<'_> {
    BufWriter::with_capacity(1 << 16, out)
}

/// The start of a user's text, in quotes and without control characters, for a message.
pub fn quoted(text: &str) -> String {
    let start: String = text.chars().take(48).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// A message on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(message: impl Display) {
    let _ = crate::progress::hidden_during(|| writeln!(io::stderr(), "nivis: {message}"));
}

/// RFC 3339 in `zone`, to the millisecond or as much finer as the time is.
pub fn rfc3339(time: SystemTime, zone: &TimeZone) -> String {
    let mut text = String::new();
    push_rfc3339(&mut text, time, zone);
    text
}

pub fn push_rfc3339(text: &mut String, time: SystemTime, zone: &TimeZone) {
    // Only the last two days of the year 9999 are beyond jiff.
    let time = Timestamp::try_from(time).unwrap_or(Timestamp::MAX);
    let digits = if time.subsec_nanosecond() % 1_000_000 == 0 { 3 } else { 6 };
    let printer = DateTimePrinter::new().precision(Some(digits));
    // Writing to a string cannot fail.
    let _ = match zone.to_offset(time) {
        offset if offset.is_zero() => printer.print_timestamp(&time, text),
        offset => printer.print_timestamp_with_offset(&time, offset, text),
    };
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
