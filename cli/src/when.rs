//! Dates, times and zones as people type them. What could mean two things is refused.

use std::time::SystemTime;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Timestamp, ToSpan};

use crate::args::TimeFlags;

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const UNREADABLE: &str = "is not a date or time that can be read";
const GIVE_FORMAT: &str =
    "write the year first, or give the form, as in --time-format '%m/%d/%Y %I:%M %p'";
const GIVE_DST: &str = "give --dst earlier or --dst later";
const UNKNOWN_ZONE: &str = "has a zone that is unknown or ambiguous; use an offset, or --tz";
const SERIAL: &str = "may be a spreadsheet's day number; format it as a date, or see --time-format";
const RELATIVE: &str = "would mean a different time in each run; write the date";

pub fn zone(text: &str) -> Result<TimeZone, String> {
    let lower = text.to_lowercase();
    match (lower.as_str(), fixed_zone(&lower)) {
        (_, Some(zone)) => Ok(zone),
        ("local", _) => TimeZone::try_system().map_err(|error| error.to_string()),
        // Abbreviations are ambiguous: CST is in China, Cuba and America.
        _ => TimeZone::get(text).ok().filter(|_| text.contains('/')).ok_or_else(|| {
            let advice = match TimeZone::get("Asia/Shanghai") {
                Ok(_) => "give a zone such as Asia/Shanghai,",
                Err(_) => "this machine has no time zone database; install tzdata, or give",
            };
            format!("{advice} an offset such as +08:00, UTC or local")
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

/// Why a text is no time.
type Fault = &'static str;
/// A date, and the time of day and the zone if the text has them.
type Written = (Date, Option<Time>, Option<TimeZone>);

/// The instant that `text` names, in `--tz` unless it has its own zone. A date alone is its first
/// instant. Without `now`, words such as "today" are refused. The error reads on from the text.
pub fn parse(text: &str, flags: &TimeFlags, now: Option<Timestamp>) -> Result<SystemTime, String> {
    let (text, formats) = (text.trim(), &flags.time_format);
    let fits = |format: &&String| strtime::parse(format, text).is_ok();
    let (date, time, zone) = match formats.iter().find(fits).or(formats.first()) {
        _ if text.eq_ignore_ascii_case("now") => exact(now.ok_or(RELATIVE)?),
        Some(format) => in_a_format(format, text)
            .map_err(|error| format!("does not fit --time-format {format:?}: {error}"))?,
        None => {
            in_a_usual_form(&text.to_lowercase(), &flags.zone.tz, now).map_err(
                |fault| match fault {
                    RELATIVE | SERIAL => fault.to_owned(),
                    _ => format!("{fault}; {GIVE_FORMAT}"),
                },
            )?
        }
    };
    let zone = zone.as_ref().unwrap_or(&flags.zone.tz);
    let moment = zone.to_ambiguous_timestamp(date.to_datetime(time.unwrap_or_default()));
    let instant = match (time.map(|_| moment.offset()), flags.dst.as_deref()) {
        (Some(AmbiguousOffset::Fold { before, after }), None) => {
            return Err(format!(
                "is ambiguous: it came twice; add {before} or {after}, or {GIVE_DST}"
            ));
        }
        (Some(AmbiguousOffset::Gap { .. }), None) => {
            return Err(format!("does not exist in this zone: clocks skipped it; {GIVE_DST}"));
        }
        (Some(_), Some("earlier")) => moment.earlier(),
        (Some(_), _) => moment.later(),
        (None, _) => moment.compatible(),
    };
    instant.and_then(SystemTime::try_from).map_err(|_| "is out of range".into())
}

fn exact(instant: Timestamp) -> Written {
    let utc = Offset::UTC.to_datetime(instant);
    (utc.date(), Some(utc.time()), Some(TimeZone::UTC))
}

fn in_a_format(format: &str, text: &str) -> Result<Written, jiff::Error> {
    let read = strtime::parse(format, text)?;
    if let Some(second) = read.timestamp() {
        return second.checked_add(read.subsec_nanosecond().unwrap_or(0).nanoseconds()).map(exact);
    }
    let (moment, named) = (read.to_datetime()?, read.iana_time_zone().map(TimeZone::get));
    let zone = read.offset().map(TimeZone::fixed).or(named.transpose()?);
    Ok((moment.date(), read.hour().map(|_| moment.time()), zone))
}

fn in_a_usual_form(text: &str, zone: &TimeZone, now: Option<Timestamp>) -> Result<Written, Fault> {
    let of_a_web_server = || Timestamp::strptime("%d/%b/%Y:%T %z", text).ok();
    if let Some(instant) = unix(text).or_else(|| text.parse().ok()).or_else(of_a_web_server) {
        return Ok(exact(instant));
    }
    // The time of day starts with the digits before the first colon.
    let clock_at = text
        .find(':')
        .map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date_text, clock_text) = text.split_at(clock_at.unwrap_or(text.len()));
    // C, Java and Twitter write the year after the time.
    let (year, words): (Vec<_>, Vec<_>) = clock_text.split(' ').partition(|word| is_year(word));
    let (time, own_zone) = clock_at.map(|_| clock(&words.join(" "))).transpose()?.unzip();
    let own_zone = own_zone.flatten();
    let today = now.map(|now| own_zone.as_ref().unwrap_or(zone).to_datetime(now).date());
    Ok((date(&format!("{date_text} {}", year.join(" ")), today.ok_or(RELATIVE))?, time, own_zone))
}

/// Seconds, or milli-, micro- or nanoseconds, from 2001 on and with or without decimals.
fn unix(text: &str) -> Option<Timestamp> {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
    let digits = [10, 13, 16, 19].contains(&whole.len()).then(|| format!("{whole}{decimals:0<9}"));
    let digits = digits.filter(|digits| number::<u128>(digits).is_some())?;
    Timestamp::from_nanosecond(number(&digits[..19])?).ok()
}

/// `14:30`, `14:30:15.250+08:00`, `2:30 pm utc`, `14:30 +0100 cet`.
fn clock(text: &str) -> Result<(Time, Option<TimeZone>), Fault> {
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
    let mut words = half.map_or(rest.as_str(), |(rest, _)| rest).split_whitespace();
    let (offset, name) = (words.next(), words.next());
    // Go, JavaScript and mail write the zone's name after its offset. Go's may be `-03`.
    let is_its_name = |(offset, name): (&str, &str)| {
        let is_word = name.starts_with(|c: char| c == '(' || c.is_alphabetic()) && name.len() > 2;
        offset.contains(['+', '-']) && (is_word || offset.starts_with(name))
    };
    let zone =
        offset.map(|text| fixed_zone(text).filter(|_| offset.zip(name).is_none_or(is_its_name)));
    let zone = zone.map(|zone| zone.ok_or(UNKNOWN_ZONE));
    Ok((time.ok_or("has no valid time of day")?, zone.transpose()?))
}

fn date(text: &str, today: Result<Date, Fault>) -> Result<Date, Fault> {
    let is_named = |word: &str, name: &str| word.len() >= 3 && name.starts_with(word);
    let month_of =
        |word: &str| Some(MONTHS.split(' ').position(|name| is_named(word, name))? as i8 + 1);
    let words = text.split(|c: char| c.is_whitespace() || "-/.,_年月日".contains(c));
    let filler = |word: &&str| {
        matches!(*word, "" | "at" | "of") || WEEKDAYS.split(' ').any(|name| is_named(word, name))
    };
    let words: Vec<_> = words.filter(|word| !filler(word)).map(without_suffix).collect();
    let (year, month, day) = match words[..] {
        ["yesterday"] => return Ok(today?.saturating_sub(1.day())),
        ["today"] => return today,
        ["tomorrow"] => return Ok(today?.saturating_add(1.day())),
        [compact] if compact.len() == 8 && compact.is_ascii() => {
            (&compact[..4], &compact[4..6], &compact[6..])
        }
        [days] | [days, _] if number::<u16>(days) > Some(9999) => return Err(SERIAL),
        [year] => (year, "1", "1"),
        [year, month] | [month, year] if is_year(year) => (year, month, "1"),
        [year, month, day] if is_year(year) => (year, month, day),
        [month, day, year] | [day, month, year] if month_of(month).is_some() => (year, month, day),
        [first, second, year] => match (number::<i8>(first), number::<i8>(second)) {
            (Some(a @ 1..=12), Some(b @ 1..=12)) if a != b => {
                return Err("is ambiguous: either number could be the month");
            }
            (Some(..=12), _) => (year, first, second),
            _ => (year, second, first),
        },
        _ => return Err(UNREADABLE),
    };
    match (
        number(year).filter(|_| is_year(year)),
        month_of(month).or_else(|| number(month)),
        number(day),
    ) {
        (Some(year), Some(month), Some(day)) => {
            Date::new(year, month, day).map_err(|_| "is not in the calendar")
        }
        _ => Err(UNREADABLE),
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
