//! Dates, times and zones as people type them. What could mean two things is refused.

use std::time::SystemTime;

use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Timestamp, ToSpan};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const UNREADABLE: &str = "is not a date or time that can be read; write it like 2026-03-01 14:30";
const RELATIVE: &str = "would mean a different time in each run; write the date";

pub fn zone(text: &str) -> Result<TimeZone, String> {
    let lower = text.to_lowercase();
    match (lower.as_str(), fixed_zone(&lower)) {
        (_, Some(zone)) => Ok(zone),
        ("local", _) => TimeZone::try_system().map_err(|error| error.to_string()),
        // Abbreviations are ambiguous: CST is in China, Cuba and America.
        _ => TimeZone::get(text).ok().filter(|_| text.contains('/')).ok_or_else(|| {
            "give a zone such as Asia/Shanghai, an offset such as +08:00, UTC or local".to_owned()
        }),
    }
}

/// `z`, `utc`, `+08:00`, `-0500`, `gmt+8`.
fn fixed_zone(text: &str) -> Option<TimeZone> {
    let offset =
        ["utc", "gmt", "z"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text);
    let (sign, digits) = match offset.split_at_checked(1) {
        None if offset.is_empty() && !text.is_empty() => return Some(TimeZone::UTC),
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        _ => return None,
    };
    let compact = || digits.split_at_checked(2).filter(|_| digits.len() == 4);
    let (hours, minutes) = digits.split_once(':').or_else(compact).unwrap_or((digits, "0"));
    let (hours, minutes) =
        (number::<i8>(hours)?, number::<i8>(minutes).filter(|&minutes| minutes < 60)?);
    Offset::from_seconds(sign * (i32::from(hours) * 3600 + i32::from(minutes) * 60))
        .ok()
        .map(TimeZone::fixed)
}

/// The instant that `text` names, in `zone` unless it has its own. A date alone is its first
/// instant. Without `now`, words such as "today" are refused. The error reads on from the text.
pub fn parse(text: &str, zone: &TimeZone, now: Option<Timestamp>) -> Result<SystemTime, String> {
    SystemTime::try_from(instant(text, zone, now)?).map_err(|_| "is out of range".into())
}

fn instant(text: &str, zone: &TimeZone, now: Option<Timestamp>) -> Result<Timestamp, String> {
    let text = text.trim().to_lowercase();
    let unix = number::<i64>(&text).and_then(|count| match text.len() {
        10 => Timestamp::from_second(count).ok(),
        13 => Timestamp::from_millisecond(count).ok(),
        _ => None,
    });
    if text == "now" {
        return now.ok_or_else(|| RELATIVE.into());
    }
    if let Some(exact) = unix.or_else(|| text.parse().ok()) {
        return Ok(exact);
    }
    // The time of day starts with the digits before the first colon.
    let clock_at = text
        .find(':')
        .map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date_text, clock_text) = text.split_at(clock_at.unwrap_or(text.len()));
    let (time, own_zone) =
        if clock_at.is_some() { clock(clock_text)? } else { (Time::midnight(), None) };
    let zone = own_zone.as_ref().unwrap_or(zone);
    let today = now.map(|now| zone.to_datetime(now).date()).ok_or(RELATIVE);
    let moment = zone.to_ambiguous_timestamp(date(date_text, today)?.to_datetime(time));
    match moment.offset() {
        AmbiguousOffset::Fold { before, after } if clock_at.is_some() => Err(format!(
            "is ambiguous: clocks went back, so it came twice; add {before} or {after}"
        )),
        AmbiguousOffset::Gap { .. } if clock_at.is_some() => {
            Err("does not exist in this zone: clocks went forward over it".into())
        }
        _ => moment.compatible().map_err(|error| format!("is out of range: {error}")),
    }
}

/// `14:30`, `14:30:15.250+08:00`, `2:30 pm utc`.
fn clock(text: &str) -> Result<(Time, Option<TimeZone>), String> {
    let (digits, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()),
    );
    let rest = rest.replace('.', "");
    let half = [("am", 0), ("pm", 12)]
        .into_iter()
        .find_map(|(name, hours)| Some((rest.trim().strip_prefix(name)?, hours)));
    let time = digits.split_once(':').and_then(|(hour, smaller)| {
        let hour = match (number::<i8>(hour)?, half) {
            (hour, None) => hour,
            (hour @ 1..=12, Some((_, hours))) => hour % 12 + hours,
            _ => return None,
        };
        format!("{hour:02}:{smaller}").parse().ok()
    });
    let zone = match half.map_or(rest.as_str(), |(rest, _)| rest).trim() {
        "" => None,
        name => Some(fixed_zone(name).ok_or(
            "has a zone that is unknown or ambiguous; use an offset such as +08:00, or --tz",
        )?),
    };
    Ok((time.ok_or("has no valid time of day")?, zone))
}

fn date(text: &str, today: Result<Date, &str>) -> Result<Date, String> {
    let is_named = |word: &str, name: &&str| word.len() >= 3 && name.starts_with(word);
    let month_of =
        |word: &str| Some(MONTHS.iter().position(|name| is_named(word, name))? as i8 + 1);
    let words = text.split(|c: char| c.is_whitespace() || "-/.,_年月日".contains(c));
    let filler = |word: &&str| {
        matches!(*word, "" | "at" | "of") || WEEKDAYS.iter().any(|name| is_named(word, name))
    };
    let words: Vec<_> = words.filter(|word| !filler(word)).map(without_suffix).collect();
    let (year, month, day) = match words[..] {
        ["yesterday"] => return Ok(today?.saturating_sub(1.day())),
        ["today"] => return Ok(today?),
        ["tomorrow"] => return Ok(today?.saturating_add(1.day())),
        [compact] if compact.len() == 8 && compact.is_ascii() => {
            (&compact[..4], &compact[4..6], &compact[6..])
        }
        [year] => (year, "1", "1"),
        [year, month] | [month, year] if is_year(year) => (year, month, "1"),
        [year, month, day] if is_year(year) => (year, month, day),
        [month, day, year] | [day, month, year] if month_of(month).is_some() => (year, month, day),
        [first, second, year] => match (number::<i8>(first), number::<i8>(second)) {
            (Some(a @ 1..=12), Some(b @ 1..=12)) if a != b => {
                return Err("is ambiguous: either number could be the month; write the year first, as in 2026-03-01".into());
            }
            (Some(..=12), _) => (year, first, second),
            _ => (year, second, first),
        },
        _ => return Err(UNREADABLE.into()),
    };
    match (
        number(year).filter(|_| is_year(year)),
        month_of(month).or_else(|| number(month)),
        number(day),
    ) {
        (Some(year), Some(month), Some(day)) => {
            Date::new(year, month, day).map_err(|_| "is not in the calendar".into())
        }
        _ => Err(UNREADABLE.into()),
    }
}

/// `1st` without its ending, and `01t` without the T that comes before a time.
fn without_suffix(word: &str) -> &str {
    let bare = ["st", "nd", "rd", "th", "t"].iter().find_map(|suffix| word.strip_suffix(suffix));
    bare.filter(|bare| number::<u32>(bare).is_some()).unwrap_or(word)
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && number::<i16>(word).is_some()
}

/// Digits only: no sign.
fn number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}
