//! A layout's text form.

use std::fmt;
use std::str::FromStr;

use super::presets::{self, LEAST_EPOCH_MILLIS};
use super::{Layout, Span, invalid};
use crate::error::{Error, quoted};
use crate::time::{END_OF_TIME, Micros, Rfc3339, calendar};

const FIELDS: [&str; 5] = ["time", "node", "datacenter", "worker", "seq"];
const TICK_UNITS: [(&str, i64); 3] = [("s", 1_000_000), ("ms", 1_000), ("us", 1)];
/// A generator may wait for a tick or two, so a tick has to be short enough to wait for.
const LONGEST_TICK: Micros = Micros::secs(3600);

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut items = text.split(',').map(str::trim).peekable();
        let preset = items.next_if(|first| !first.contains(':')).map(preset).transpose()?;
        let mut layout = preset.unwrap_or(Self::DEFAULT);
        let (mut seen, mut fields) = (Vec::new(), Vec::new());
        for item in items {
            let (key, value) = item.split_once(':').ok_or_else(|| {
                invalid(format!("{} in the layout is not of the form name:value", quoted(item)))
            })?;
            let (key, value) = (key.trim_end(), value.trim_start());
            match key {
                _ if seen.contains(&key) => return Err(invalid(format!("{key} is given twice"))),
                "tick" => layout.tick = tick(value)?,
                "epoch" => layout.epoch = epoch(value)?,
                _ if !FIELDS.contains(&key) => {
                    let (key, known) = (quoted(key), FIELDS.join(", "));
                    return Err(invalid(format!(
                        "{key} is not a part of a layout; use {known}, tick, epoch"
                    )));
                }
                _ if preset.is_some() => {
                    let remedy = "write out all the fields instead";
                    return Err(invalid(format!("a preset's {key} cannot be changed; {remedy}")));
                }
                _ => fields.push((key, width(key, value)?)),
            }
            seen.push(key);
        }
        if layout.epoch + layout.tick > END_OF_TIME {
            return Err(invalid("the epoch is past the year 9999; give it in Unix milliseconds"));
        }
        if preset.is_some() { Ok(layout) } else { with_fields(layout, &fields) }
    }
}

fn preset(name: &str) -> Result<Layout, Error> {
    let unknown = || {
        let names = Layout::presets().collect::<Vec<_>>().join(", ");
        invalid(format!(
            "no layout is named {}; use one of {names}, or fields such as time:41,node:10,seq:12",
            quoted(name)
        ))
    };
    presets::named(name).ok_or_else(unknown)
}

fn with_fields(layout: Layout, fields: &[(&str, u8)]) -> Result<Layout, Error> {
    let total: u32 = fields.iter().map(|&(_, bits)| u32::from(bits)).sum();
    if total > 64 {
        return Err(invalid(format!("the fields add up to {total} bits; an ID has 64")));
    }
    let span_of = |name: &str| {
        let at = fields.iter().position(|&(field, _)| field == name)?;
        let shift: u8 = fields[at + 1..].iter().map(|&(_, bits)| bits).sum();
        Some(Span { shift, bits: fields[at].1.min(63 - shift) })
    };
    let [time, node, datacenter, worker, seq] = FIELDS.map(span_of);
    let needed = |name: &str| invalid(format!("the layout needs a {name} field"));
    let split = datacenter.or(worker).is_some();
    if split && node.is_some() {
        return Err(invalid("a layout has either node, or datacenter and worker; not both"));
    }
    if let (64, Some((name, 1))) = (total, fields.first()) {
        return Err(invalid(format!("{name} is only the sign bit, which is never set; widen it")));
    }
    Ok(Layout {
        time: time.ok_or_else(|| needed("time"))?,
        seq: seq.ok_or_else(|| needed("seq"))?,
        datacenter: datacenter.unwrap_or(Span::ABSENT),
        worker: worker.or(node).unwrap_or(Span::ABSENT),
        split,
        signed: total == 64,
        ..layout
    })
}

fn width(name: &str, value: &str) -> Result<u8, Error> {
    value.parse().ok().filter(|bits| (1..=63).contains(bits)).ok_or_else(|| {
        invalid(format!("the width of {name} is {}; give 1 to 63 bits", quoted(value)))
    })
}

fn tick(value: &str) -> Result<Micros, Error> {
    let in_unit =
        |(unit, micros)| value.strip_suffix(unit)?.parse::<i64>().ok()?.checked_mul(micros);
    let tick = TICK_UNITS.into_iter().find_map(in_unit).map(Micros);
    tick.filter(|&tick| Micros::ZERO < tick && tick <= LONGEST_TICK).ok_or_else(|| {
        let value = quoted(value);
        invalid(format!(
            "the tick is {value}; give a whole number of us, ms or s, from 1us to 3600s"
        ))
    })
}

fn epoch(value: &str) -> Result<Micros, Error> {
    let epoch = match value.parse::<i64>() {
        Ok(number @ 1..LEAST_EPOCH_MILLIS) => return Err(unclear_epoch(number)),
        Ok(millis) => Some(Micros::millis(millis)),
        Err(_) => calendar::parse(value),
    };
    epoch.filter(|&epoch| epoch >= Micros::ZERO).ok_or_else(|| {
        invalid(format!(
            "the epoch is {}; give a time from 1970 on, in Unix milliseconds or \
             in the form 2026-01-01T00:00:00Z",
            quoted(value)
        ))
    })
}

/// Each meaning is offered in a form that parses.
fn unclear_epoch(number: i64) -> Error {
    let (seconds, millis) = (Rfc3339(Micros::secs(number)), Rfc3339(Micros::millis(number)));
    let likely = match number {
        1970..=9999 => format!("For that year, write epoch:{number}-01-01T00:00:00Z"),
        _ => format!("If it is in seconds, write epoch:{seconds}"),
    };
    invalid(format!(
        "the epoch {number} is too small for a usual one in milliseconds. {likely}; but if your \
         IDs were made by subtracting this number from milliseconds, write epoch:{millis}, or new \
         IDs would be below them"
    ))
}

/// Writes the fields, the tick unless it is 1 ms, and the epoch; the text parses back.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, field) in self.fields().enumerate() {
            write!(f, "{}:{},", field.name, field.bits() + u32::from(self.signed && index == 0))?;
        }
        let unit = TICK_UNITS.into_iter().find(|(_, micros)| self.tick.0 % micros == 0);
        if let Some((unit, micros)) = unit.filter(|_| self.tick != Self::DEFAULT.tick) {
            write!(f, "tick:{}{unit},", self.tick.0 / micros)?;
        }
        write!(f, "epoch:{}", Rfc3339(self.epoch))
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}
