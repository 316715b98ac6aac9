//! The forms of a decoded ID: a row of the table, a line of JSON, or cells for `--append`.
//! They are put together by hand, since `write!` would take most of the time.

use std::iter::repeat_n;

use jiff::tz::TimeZone;
use nivis::{Format, Id, Layout, Parts};

use crate::output::push_rfc3339;

/// The parts of a node id that the layout names.
fn node_parts(parts: &Parts) -> impl Iterator<Item = (&'static str, u64)> + Clone {
    let named = [("datacenter", parts.datacenter()), ("worker", parts.worker())];
    named.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

fn push_number(text: &mut String, value: u64, width: usize) {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(value);
    text.extend(repeat_n(' ', width.saturating_sub(digits.len())));
    text.push_str(digits);
}

pub fn push_header(text: &mut String, with_line: bool, parts: &Parts, zone: &TimeZone) {
    let width = crate::output::rfc3339(parts.time(), zone).len();
    let line = if with_line { "   line  " } else { "" };
    let names: String = node_parts(parts).map(|(name, _)| format!("  {name}")).collect();
    text.push_str(&format!("{line}{:19}  {:width$}   node{names}  sequence\n", "id", "time"));
}

pub fn push_row(text: &mut String, line: Option<u64>, id: Id, parts: &Parts, zone: &TimeZone) {
    if let Some(line) = line {
        push_number(text, line, 7);
        text.push_str("  ");
    }
    let id = id.encode(Format::Decimal);
    text.push_str(&id);
    text.extend(repeat_n(' ', 21 - id.len()));
    push_rfc3339(text, parts.time(), zone);
    let named = node_parts(parts).map(|(name, value)| (value, name.len()));
    for (value, width) in
        [(parts.node(), 5)].into_iter().chain(named).chain([(parts.sequence(), 8)])
    {
        text.push_str("  ");
        push_number(text, value, width);
    }
    text.push('\n');
}

pub fn push_json(text: &mut String, line: Option<u64>, id: Id, parts: &Parts, zone: &TimeZone) {
    text.extend([r#"{"id":""#, &id.encode(Format::Decimal), r#"","time":""#]);
    push_rfc3339(text, parts.time(), zone);
    text.push('"');
    let numbers =
        [("unix_ms", parts.unix_millis()), ("node", parts.node()), ("sequence", parts.sequence())];
    for (name, value) in
        numbers.into_iter().chain(node_parts(parts)).chain(line.map(|line| ("line", line)))
    {
        text.extend([",\"", name, "\":"]);
        push_number(text, value, 0);
    }
    text.push_str("}\n");
}

/// The names of what [`push_cells`] writes, and whether each is a number.
pub fn added(layout: &Layout) -> Vec<(&'static str, bool)> {
    let has = |name: &&str| layout.fields().any(|field| field.name() == *name);
    let numbers = ["node"]
        .into_iter()
        .chain(["datacenter", "worker"].into_iter().filter(has))
        .chain(["sequence"]);
    [("time", false)].into_iter().chain(numbers.map(|name| (name, true))).collect()
}

pub fn push_cells(text: &mut String, parts: &Parts, zone: &TimeZone) {
    push_rfc3339(text, parts.time(), zone);
    let named = node_parts(parts).map(|(_, value)| value);
    for value in [parts.node()].into_iter().chain(named).chain([parts.sequence()]) {
        text.push('\t');
        push_number(text, value, 0);
    }
    text.push('\t');
}
