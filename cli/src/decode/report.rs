//! What `nivis decode` prints: a row for each ID, and on standard error all that was not one.

use std::io::{self, Write};

use nivis::{Id, Layout, Parts};

use super::checks::{LayoutCheck, ZeroCheck, Zeros, cut_to_an_int};
use super::place::Place;
use crate::args::Decode;
use crate::failure::Failure;
use crate::output::{Out, counted, note, rfc3339};
use crate::paste::Finding;

/// How many damaged IDs get a message each. The rest are counted.
const MOST_SHOWN: u64 = 100;

pub struct Report<'a> {
    args: &'a Decode,
    layout: Layout,
    pub decoded: u64,
    damaged: u64,
    /// How many lines there were, and how many had an ID or a damaged one; each with the latest,
    /// since a long line comes in pieces.
    lines: (u64, Option<Place>),
    lines_with_id: (u64, Option<Place>),
    /// How many, and where and what the first was.
    lookalikes: Option<(u64, String)>,
    /// Smaller values are taken for a counter's; how many there were, and where the first was.
    counters_end: u64,
    counters: Option<(u64, Place)>,
    layout_check: LayoutCheck,
    zero_check: ZeroCheck,
}

impl<'a> Report<'a> {
    pub fn new(args: &'a Decode, counters_end: u64) -> Self {
        let layout = args.layout.get();
        Self {
            args,
            layout,
            decoded: 0,
            damaged: 0,
            lines: (0, None),
            lines_with_id: (0, None),
            lookalikes: None,
            counters_end,
            counters: None,
            layout_check: LayoutCheck::new(&layout),
            zero_check: ZeroCheck::default(),
        }
    }

    /// Gives each ID to `show`, and reports the other findings.
    pub fn add(
        &mut self,
        out: &mut Out<'_>,
        place: Place,
        findings: Vec<Finding>,
        mut show: impl FnMut(&mut Out<'_>, Id, &Parts) -> io::Result<()>,
    ) -> io::Result<()> {
        let count_once = |(count, latest): &mut (u64, _)| {
            *count += u64::from(Option::replace(latest, place) != Some(place))
        };
        count_once(&mut self.lines);
        if findings.iter().any(|finding| !matches!(finding, Finding::Lookalike(_))) {
            count_once(&mut self.lines_with_id);
        }
        for finding in findings {
            let message = match finding {
                Finding::Id(id) if id.as_u64() < self.counters_end => {
                    let Some(message) = cut_to_an_int(id) else {
                        self.counters.get_or_insert((0, place)).0 += 1;
                        continue;
                    };
                    self.damage(message)
                }
                Finding::Id(id) => match self.layout.decode(id) {
                    Ok(parts) => {
                        show(out, id, &parts)?;
                        self.decoded += 1;
                        self.zero_check.add(place, id);
                        self.layout_check.hint(id, &parts)
                    }
                    Err(error) => self.damage(error.to_string()),
                },
                Finding::Lookalike(text) => {
                    self.lookalikes.get_or_insert_with(|| (0, format!("{place}: {text}"))).0 += 1;
                    continue;
                }
                Finding::Damaged(message) => self.damage(message),
                Finding::Rounded(text, low, high) => self.damage(self.rounded(&text, low, high)),
            };
            if let Some(message) = message {
                out.flush()?;
                note(format_args!("{place}: {message}"));
            }
        }
        Ok(())
    }

    fn damage(&mut self, message: String) -> Option<String> {
        self.damaged += 1;
        (self.damaged <= MOST_SHOWN).then_some(message)
    }

    fn rounded(&self, text: &str, low: Id, high: Id) -> String {
        let time =
            |id| self.layout.decode(id).map(|parts| rfc3339(parts.time(), &self.args.zone.tz));
        let times =
            time(low).and_then(|first| Ok(format!(", made from {first} to {}", time(high)?)));
        format!(
            "{text} was rounded and its last digits are lost. It may have been any ID from {low} to {high}{}. \
             Export the column as text",
            times.unwrap_or_default()
        )
    }

    /// The output has been flushed.
    pub fn finish(self) -> Result<(), Failure> {
        let Decode { ids, input, format, layout, all_numbers, .. } = self.args;
        if self.decoded > 0 && layout.given.is_none() && input.append {
            note("assumed the layout \"default\"; for IDs from elsewhere, give --layout");
        }
        if let count @ 1.. = self.lines.0 - self.lines_with_id.0 {
            note(format_args!("skipped {} without an ID", counted(count, "line")));
        }
        if let Some((count, first)) = self.lookalikes {
            note(format_args!(
                "skipped {} as a date, a count, a list or a part of a word, the first on {first}; \
                 --all-numbers takes every number as an ID",
                counted(count, "long number")
            ));
        }
        if let Some((count, first)) = self.counters {
            note(format_args!(
                "skipped {count} of {} as too small to hold a time, the first on {first}; they may \
                 come from a plain counter. --all-numbers decodes them",
                counted(count + self.decoded, "ID")
            ));
        }
        match self.zero_check.verdict() {
            Some(Zeros::Error(message)) => return Err(Failure::Failed(message)),
            Some(Zeros::Warning(message)) => note(message),
            None => {}
        }
        let searched = ids.is_empty() && input.column.is_none() && input.field.is_none();
        let hint = if searched {
            "; if the input has other long numbers, choose the IDs with --column or --field"
        } else {
            ""
        };
        let shown = if self.damaged > MOST_SHOWN { ", and showed the first 100" } else { "" };
        Err(Failure::Failed(match (self.decoded, self.damaged, self.layout_check.far_ahead) {
            (0, 0, _) => format!("found no {} ID in the input", format.format),
            (_, 1.., _) => format!("found {}{shown}{hint}", counted(self.damaged, "damaged ID")),
            (_, _, far_ahead @ 1..) if !all_numbers => format!(
                "found {} over a day in the future; give the right --layout, or --all-numbers to accept such times",
                counted(far_ahead, "ID")
            ),
            _ => return Ok(()),
        }))
    }
}
