//! Dates, times and zones as people type them. What could mean two things is refused.

use std::time::SystemTime;

use clap::Args;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Timestamp, ToSpan};

/// For a date whose words are joined by `-`. Of those that fit, all must give the same date.
const DATES: &str =
    "%Y-%m-%d %Y-%b-%d %d-%b-%Y %b-%d-%Y %d-%m-%Y %m-%d-%Y %Y-%m %Y-%b %m-%Y %b-%Y %Y";
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%T%.f", "%R"];
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const GIVE_FORMAT: &str =
    "write the year first, or give the form, as in --time-format '%m/%d/%Y %I:%M %p'";
const GIVE_DST: &str = "give --dst earlier or --dst later";
const RELATIVE: &str = "would mean a different time in each run; write the date";

/// A date; the time of day if the text has one; and its zone or abbreviation, which may be empty.
type Written = (Date, Option<Time>, String);

#[derive(Args)]
pub struct ZoneFlag {
    /// A time zone: Asia/Shanghai, +08:00, or local
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = zone, allow_hyphen_values = true)]
    pub tz: TimeZone,
}

#[derive(Args)]
pub struct TimeFlags {
    #[command(flatten)]
    pub zone: ZoneFlag,
    /// The times' form as a strftime pattern, such as '%m/%d/%Y %I:%M %p'; of several, the first that fits is used
    #[arg(long, value_name = "PATTERN")]
    pub time_format: Vec<String>,
    /// Which instant to take for a time that daylight saving repeats or skips
    #[arg(long, value_name = "WHICH", value_parser = ["earlier", "later"])]
    pub dst: Option<String>,
}

pub fn zone(text: &str) -> Result<TimeZone, String> {
    if text.eq_ignore_ascii_case("local") {
        return TimeZone::try_system().map_err(|error| error.to_string());
    }
    clear_zone(&text.to_lowercase()).ok_or_else(|| {
        let advice = match TimeZone::get("Asia/Shanghai") {
            Ok(_) => "give a zone such as Asia/Shanghai,",
            Err(_) => "this machine has no time zone database; install tzdata, or give",
        };
        format!("{advice} an offset such as +08:00, UTC or local")
    })
}

/// `z`, `utc`, `-0500`, `gmt+8`, `asia/shanghai`. Not `cst`, which is in China, Cuba and America.
fn clear_zone(text: &str) -> Option<TimeZone> {
    let rest = ["utc", "gmt", "z"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text);
    let read = |text: &str| DateTimeParser::new().parse_time_zone(text).ok();
    match rest {
        "" => (!text.is_empty()).then_some(TimeZone::UTC),
        _ if !rest.starts_with(['+', '-']) => {
            TimeZone::get(text).ok().filter(|_| text.contains('/'))
        }
        _ => read(rest).or_else(|| read(&format!("{}0{}", &rest[..1], &rest[1..]))),
    }
}

/// The instant that `text` names, in `--tz` unless it has its own zone. A date alone is its first
/// instant. Without `now`, words such as "today" are refused. The error reads on from the text.
pub fn parse(text: &str, flags: &TimeFlags, now: Option<Timestamp>) -> Result<SystemTime, String> {
    let text = text.trim();
    let mut read = flags.time_format.iter().map(|format| in_a_format(format, text));
    let instant = match read.clone().find(Result::is_ok).or_else(|| read.next()) {
        _ if text.eq_ignore_ascii_case("now") => now.ok_or(RELATIVE)?,
        Some(written) => resolve(written?, flags)?,
        None => match exact(text) {
            Some(instant) => instant,
            None => resolve(in_a_usual_form(&text.to_lowercase(), &flags.zone.tz, now)?, flags)?,
        },
    };
    SystemTime::try_from(instant).map_err(|_| "is out of range".into())
}

fn resolve((date, time, name): Written, flags: &TimeFlags) -> Result<Timestamp, String> {
    let own = clear_zone(&name);
    let zone = own.as_ref().unwrap_or(&flags.zone.tz);
    let moment = zone.to_ambiguous_timestamp(date.to_datetime(time.unwrap_or_default()));
    let (earlier, later) =
        moment.earlier().ok().zip(moment.later().ok()).ok_or("is out of range")?;
    let is_abbreviated = own.is_none() && !name.is_empty();
    let name_at = |instant| zone.to_offset_info(instant).abbreviation().to_owned();
    let fits = |instant| !is_abbreviated || name_at(instant).eq_ignore_ascii_case(&name);
    match (moment.offset(), fits(earlier), fits(later), flags.dst.as_deref()) {
        (AmbiguousOffset::Gap { .. }, ..) if time.is_none() => Ok(later),
        (AmbiguousOffset::Gap { .. }, .., dst) if dst.is_none() || is_abbreviated => {
            let advice = if is_abbreviated { "write an offset" } else { GIVE_DST };
            Err(format!("does not exist in this zone: clocks skipped it; {advice}"))
        }
        (_, false, false, _) => Err(format!(
            "has an unknown or ambiguous zone, and --tz has {} at that time; give its --tz, or an offset",
            name_at(earlier)
        )),
        (AmbiguousOffset::Fold { before, after }, true, true, None) if time.is_some() => {
            Err(format!("is ambiguous: it came twice; add {before} or {after}, or {GIVE_DST}"))
        }
        (_, false, ..) | (_, _, true, Some("later")) if time.is_some() => Ok(later),
        _ => Ok(earlier),
    }
}

fn in_a_format(format: &str, text: &str) -> Result<Written, String> {
    // jiff reads no abbreviation.
    let split = format.strip_suffix(" %Z").zip(text.rsplit_once(' '));
    let (pattern, (text, name)) = split.unwrap_or((format, (text, "")));
    let written = strtime::parse(pattern, text).and_then(|read| {
        if let Some(second) = read.timestamp() {
            let utc = Offset::UTC.to_datetime(second);
            let utc = utc.checked_add(read.subsec_nanosecond().unwrap_or(0).nanoseconds())?;
            return Ok((utc.date(), Some(utc.time()), "utc".into()));
        }
        let offset = read.offset().map(|offset| offset.to_string());
        let zone = offset.unwrap_or_else(|| read.iana_time_zone().unwrap_or(name).to_lowercase());
        read.to_datetime().map(|moment| (moment.date(), read.hour().map(|_| moment.time()), zone))
    });
    written.map_err(|error| format!("does not fit --time-format {format:?}: {error}"))
}

/// RFC 3339; or Unix seconds, or milli-, micro- or nanoseconds, from 2001 on and with any decimals.
fn exact(text: &str) -> Option<Timestamp> {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
    let digits = [10, 13, 16, 19].contains(&whole.len()).then(|| format!("{whole}{decimals:0<9}"));
    let Some(digits) = digits.filter(|digits| is_number(digits)) else { return text.parse().ok() };
    Timestamp::from_nanosecond(digits[..19].parse().ok()?).ok()
}

fn in_a_usual_form(text: &str, zone: &TimeZone, now: Option<Timestamp>) -> Result<Written, String> {
    // Databases write this form, and jiff reads it much faster than a pattern.
    let is_local = |it: &Pieces<'_>| it.offset().is_none() && it.time_zone_annotation().is_none();
    if let Some(pieces) = Pieces::parse(text).ok().filter(is_local) {
        return Ok((pieces.date(), pieces.time(), String::new()));
    }
    // The time of day starts with an hour and a colon. Web servers also write a colon after the year.
    let digits_before = |(at, _)| text[..at].trim_end_matches(char::is_numeric).len()..at;
    let hour = text.match_indices(':').map(digits_before).find(|digits| digits.len() != 4);
    let (day, rest) = text.split_at(hour.map_or(text.len(), |hour| hour.start));
    // C, Java and Twitter write the year after the time.
    let (year, rest): (Vec<_>, Vec<_>) =
        rest.split_whitespace().partition(|it| it.len() == 4 && is_number(it));
    let unreadable = || format!("has a time of day or a zone that cannot be read; {GIVE_FORMAT}");
    let (time, name) = clock(&rest.join(" ")).ok_or_else(unreadable)?;
    let today = now.map(|now| clear_zone(&name).as_ref().unwrap_or(zone).to_datetime(now).date());
    let words = day.split(|c: char| c.is_whitespace() || "-/.,:_年月日".contains(c)).chain(year);
    let date = match &*words.filter_map(shortened).collect::<Vec<_>>().join("-") {
        "yesterday" => today.ok_or(RELATIVE)?.saturating_sub(1.day()),
        "today" => today.ok_or(RELATIVE)?,
        "tomorrow" => today.ok_or(RELATIVE)?.saturating_add(1.day()),
        text => date(text).map_err(|fault| format!("{fault}; {GIVE_FORMAT}"))?,
    };
    Ok((date, time, name))
}

/// `14:30`, `14:30:15.250+08:00`, `2:30 p.m. utc`, `14:30 +0100 cet`, or nothing.
fn clock(text: &str) -> Option<(Option<Time>, String)> {
    let text = text.replace(".m", "m").replace("m.", "m").replace(',', ".");
    let read = CLOCKS.iter().find_map(|form| BrokenDownTime::parse_prefix(form, &text).ok());
    let Some((read, len)) = read else { return text.is_empty().then_some((None, text)) };
    let is_whole = text[..len].split(':').skip(1).all(|part| part.get(..2).is_some_and(is_number));
    let mut words = text[len..].split_whitespace();
    let (zone, name) = (words.next().unwrap_or_default(), words.next());
    // Go, JavaScript and mail write the zone's name after its offset. Go's may be `-03`.
    let is_word = |word: &str| word.len() > 2 && word.starts_with(char::is_alphabetic);
    let is_its_name = |it: &str| it.starts_with('(') || is_word(it) || zone.starts_with(it);
    let is_zone = zone.is_empty() || is_word(zone) || clear_zone(zone).is_some();
    let is_end = name.is_none_or(|name| zone.contains(['+', '-']) && is_its_name(name));
    (is_whole && is_zone && is_end).then_some((Some(read.to_time().ok()?), zone.into()))
}

/// A word of a date as `DATES` has it, if at all. `1st` loses its ending, and `01t` its T.
fn shortened(word: &str) -> Option<&str> {
    let is_in = |names: &str| word.len() >= 3 && names.split(' ').any(|it| it.starts_with(word));
    let bare = ["st", "nd", "rd", "th", "t"].iter().find_map(|end| word.strip_suffix(end));
    let short = if is_in(MONTHS) { word.get(..3) } else { bare.filter(|bare| is_number(bare)) };
    short.or((!matches!(word, "" | "at" | "of") && !is_in(WEEKDAYS)).then_some(word))
}

fn date(text: &str) -> Result<Date, &'static str> {
    if text.split('-').next().and_then(|days| days.parse::<u16>().ok()) > Some(9999) {
        return Err("may be a spreadsheet's day number, so format it as a date");
    }
    let forms = if text.len() == 8 && is_number(text) { "%Y%m%d" } else { DATES };
    let read = forms.split(' ').filter_map(|form| strtime::parse(form, text).ok());
    let dates =
        read.filter_map(|it| Some((it.year()?, it.month().unwrap_or(1), it.day().unwrap_or(1))));
    // `%Y` also takes the 26 of 1/2/26.
    let mut dates = dates.filter(|date| date.0 > 999);
    let (year, month, day) = dates.next().ok_or("is not a date or time that can be read")?;
    if dates.any(|other| other != (year, month, day)) {
        return Err("is ambiguous: either number could be the month");
    }
    Date::new(year, month, day).map_err(|_| "is not in the calendar")
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
