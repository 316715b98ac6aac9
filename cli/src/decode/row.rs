//! The forms of a decoded ID: a row of the table, a line of JSON, or cells for `--append`.
//! They are put together by hand, since `write!` would take most of the time.

use std::iter::repeat_n;

use jiff::tz::TimeZone;
use nivis::{Format, Id, Layout, Parts};

use crate::args::Decode;
use crate::output::{push_rfc3339, rfc3339};

const NUMBERS: [&str; 4] = ["node", "datacenter", "worker", "sequence"];

pub struct Printer<'a> {
    args: &'a Decode,
    /// A preset's name, or else the fields.
    layout: String,
    text: String,
}

impl<'a> Printer<'a> {
    pub fn new(args: &'a Decode) -> Self {
        let layout = args.layout.get();
        let preset = Layout::presets().find(|name| name.parse().ok() == Some(layout));
        Self { args, layout: preset.map_or(layout.to_string(), str::to_owned), text: String::new() }
    }

    /// The first row of a table comes with its header.
    pub fn row(&mut self, line: u64, id: Id, parts: &Parts) -> &[u8] {
        let (Self { args, layout, text }, id) = (self, id.encode(Format::Decimal));
        let (line, zone) = (args.input.line_numbers.then_some(line), &args.zone.tz);
        let is_first = text.is_empty();
        text.clear();
        if args.json {
            text.extend([r#"{"id":""#, &id, r#"","time":""#]);
            push_rfc3339(text, parts.time(), zone);
            text.push('"');
            let (node, sequence) = (("node", parts.node()), ("sequence", parts.sequence()));
            let named = numbers(parts).filter(|it| ![node, sequence].contains(it));
            let numbers =
                [("unix_ms", parts.unix_millis()), node, sequence].into_iter().chain(named);
            for (name, value) in numbers.chain(line.map(|line| ("line", line))) {
                text.extend([",\"", name, "\":", itoa::Buffer::new().format(value)]);
            }
            text.extend([r#","layout":""#, layout, "\"}\n"]);
            return text.as_bytes();
        }
        if is_first {
            let width = rfc3339(parts.time(), zone).len();
            let line = if line.is_some() { "   line  " } else { "" };
            let names: String = numbers(parts).map(|(name, _)| format!("{name:>5}  ")).collect();
            *text = format!("{line}{:19}  {:width$}  {names}layout\n", "id", "time");
        }
        if let Some(line) = line {
            push_column(text, line, 7);
        }
        text.push_str(&id);
        text.extend(repeat_n(' ', 21 - id.len()));
        push_rfc3339(text, parts.time(), zone);
        text.push_str("  ");
        numbers(parts).for_each(|(name, value)| push_column(text, value, name.len().max(5)));
        text.extend([layout, "\n"]);
        text.as_bytes()
    }
}

/// The node, those of its parts that the layout names, and the sequence.
fn numbers(parts: &Parts) -> impl Iterator<Item = (&'static str, u64)> {
    let values = [Some(parts.node()), parts.datacenter(), parts.worker(), Some(parts.sequence())];
    NUMBERS.into_iter().zip(values).filter_map(|(name, value)| Some((name, value?)))
}

fn push_column(text: &mut String, value: u64, width: usize) {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(value);
    text.extend(repeat_n(' ', width.saturating_sub(digits.len())));
    text.extend([digits, "  "]);
}

/// The names of what [`push_cells`] writes, and whether each is a number.
pub fn added(layout: &Layout) -> Vec<(&'static str, bool)> {
    let has = |name: &&str| {
        matches!(*name, "node" | "sequence") || layout.fields().any(|it| it.name() == *name)
    };
    [("time", false)]
        .into_iter()
        .chain(NUMBERS.into_iter().filter(has).map(|it| (it, true)))
        .collect()
}

pub fn push_cells(text: &mut String, parts: &Parts, zone: &TimeZone) {
    push_rfc3339(text, parts.time(), zone);
    numbers(parts).for_each(|(_, value)| text.extend(["\t", itoa::Buffer::new().format(value)]));
    text.push('\t');
}
