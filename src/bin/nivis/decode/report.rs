//! What `nivis decode` prints: a row for each ID, and on standard error all that was not one.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use nivis::{Id, Layout, Parts};

use crate::args::Decode;
use crate::failure::Failure;
use crate::output::{counted, json_line, note, rfc3339};
use crate::paste::Finding;

/// Further ahead than a lead or a slightly wrong clock explains.
const FUTURE: Duration = Duration::from_secs(60);

pub struct Report<'a, W> {
    args: &'a Decode,
    out: W,
    decoded: u64,
    damaged: u64,
    passed_over: u64,
    /// How many, and where and what the first was.
    lookalikes: Option<(u64, String)>,
    hinted: bool,
    /// The first ID, and whether another followed, while all end in zeros as a spreadsheet leaves them.
    zeroed: Option<(Id, String, bool)>,
}

impl<'a, W: Write> Report<'a, W> {
    pub fn new(args: &'a Decode, out: W) -> Self {
        Self {
            args,
            out,
            decoded: 0,
            damaged: 0,
            passed_over: 0,
            lookalikes: None,
            hinted: false,
            zeroed: None,
        }
    }

    /// Reports on line or argument `number`.
    pub fn add(&mut self, unit: &str, number: u64, findings: Vec<Finding>) -> io::Result<()> {
        let place = format_args!("{unit} {number}");
        self.passed_over +=
            u64::from(findings.iter().all(|finding| matches!(finding, Finding::Lookalike(_))));
        for finding in findings {
            let damage = match finding {
                Finding::Id(id) => match self.args.layout.layout.decode(id) {
                    Ok(parts) => {
                        self.row(id, &parts)?;
                        self.remark(place, id, &parts)?;
                        continue;
                    }
                    Err(error) => error.to_string(),
                },
                Finding::Lookalike(text) => {
                    self.lookalikes.get_or_insert_with(|| (0, format!("{place}: {text}"))).0 += 1;
                    continue;
                }
                Finding::Damaged(damage) => damage,
                Finding::Rounded(text, low, high) => self.rounded(&text, low, high),
            };
            self.damaged += 1;
            self.flush()?;
            note(format_args!("{place}: {damage}"));
        }
        Ok(())
    }

    fn row(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        let time = rfc3339(parts.time(), &self.args.zone.tz);
        let named = [("datacenter", parts.datacenter()), ("worker", parts.worker())];
        let named = named.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let (node, sequence, out) = (parts.node(), parts.sequence(), &mut self.out);
        if self.args.json {
            let numbers =
                [("unix_ms", parts.unix_millis()), ("node", node), ("sequence", sequence)];
            let numbers =
                numbers.into_iter().chain(named).map(|(name, value)| (name, value.into()));
            let texts = [("id", id.to_string().into()), ("time", time.into())];
            json_line(out, texts.into_iter().chain(numbers))?;
        } else {
            let width = time.len();
            if self.decoded == 0 {
                let names: String = named.clone().map(|(name, _)| format!("  {name}")).collect();
                writeln!(out, "{:19}  {:width$}   node{names}  sequence", "id", "time")?;
            }
            write!(out, "{id:<19}  {time}  {node:>5}")?;
            named.clone().try_for_each(|(name, value)| write!(out, "  {value:>0$}", name.len()))?;
            writeln!(out, "  {sequence:>8}")?;
        }
        self.decoded += 1;
        Ok(())
    }

    fn remark(&mut self, place: std::fmt::Arguments<'_>, id: Id, parts: &Parts) -> io::Result<()> {
        // A spreadsheet keeps 15 digits.
        let lost = id.as_u64().checked_ilog10().unwrap_or(0).saturating_sub(14);
        match &mut self.zeroed {
            _ if lost < 3 || !id.as_u64().is_multiple_of(10_u64.pow(lost)) => self.zeroed = None,
            Some((first, _, several)) => *several |= *first != id,
            None if self.decoded == 1 => self.zeroed = Some((id, format!("{place}: {id}"), false)),
            None => {}
        }
        let soon = SystemTime::now() + FUTURE;
        if !self.hinted && parts.time() > soon {
            self.hinted = true;
            let in_past = |name: &&str| {
                name.parse::<Layout>()
                    .and_then(|layout| layout.decode(id))
                    .is_ok_and(|parts| parts.time() < soon)
            };
            let others = Layout::presets().filter(in_past).collect::<Vec<_>>().join(", ");
            let others = if others.is_empty() {
                others
            } else {
                format!(" (it is in the past with: {others})")
            };
            self.flush()?;
            note(format_args!(
                "{place}: {id} decodes to the future, so the layout may be wrong; try --layout{others}"
            ));
        }
        Ok(())
    }

    fn rounded(&self, text: &str, low: Id, high: Id) -> String {
        let time = |id| {
            self.args
                .layout
                .layout
                .decode(id)
                .map(|parts| rfc3339(parts.time(), &self.args.zone.tz))
        };
        let times =
            time(low).and_then(|first| Ok(format!(", made from {first} to {}", time(high)?)));
        format!(
            "{text} was rounded and its last digits are lost. It can have been any ID from {low} to {high}{}. \
             Export the column as text",
            times.unwrap_or_default()
        )
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.flush()?;
        if self.passed_over > 0 {
            note(format_args!("passed over {} without an ID", counted(self.passed_over, "line")));
        }
        if let Some((count, first)) = self.lookalikes {
            let count = counted(count, "long number");
            note(format_args!(
                "took {count} for a date or a count, first on {first}; as an argument it would be decoded"
            ));
        }
        // One ID in a thousand ends so by chance. For every ID of a list to do so is no chance.
        if let Some((_, first, several)) = self.zeroed {
            if several {
                return Err(Failure::Failed(format!(
                    "{first} and every other ID end in zeros: a spreadsheet has rounded them"
                )));
            }
            note(format_args!(
                "{first} ends in zeros; if it came through a spreadsheet, its last digits are lost"
            ));
        }
        match (self.decoded, self.damaged) {
            (0, 0) => Err(Failure::Failed(format!(
                "found no {} ID in the input",
                self.args.format.format
            ))),
            (_, 0) => Ok(()),
            (_, damaged) => {
                Err(Failure::Failed(format!("found {}", counted(damaged, "damaged ID"))))
            }
        }
    }
}
