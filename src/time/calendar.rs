//! RFC 3339 dates, for epochs and messages. The default build has no date crate.

use std::fmt;

use crate::time::Micros;

/// 10000-01-01T00:00:00Z: where four-digit years, and so all layouts, end.
pub(crate) const END_OF_TIME: Micros = Micros::secs(253_402_300_800);

const DAY_SECS: i64 = 86_400;

/// Days from 1970-01-01 to the first of `month`, where 13 is the next January.
fn days_to(year: i64, month: i64) -> i64 {
    // In a year counted from March the leap day comes last and months follow one formula.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

/// Displays an instant in UTC, with only as many decimals as it needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rfc3339(pub(crate) Micros);

impl fmt::Display for Rfc3339 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (secs, micros) = (self.0.0.div_euclid(1_000_000), self.0.0.rem_euclid(1_000_000));
        let (days, secs) = (secs.div_euclid(DAY_SECS), secs.rem_euclid(DAY_SECS));
        // 400 years have 146,097 days; the estimate is never too low.
        let mut year = 1971 + (days * 400).div_euclid(146_097);
        while days_to(year, 1) > days {
            year -= 1;
        }
        let month = (1..=12).rfind(|&month| days_to(year, month) <= days).unwrap_or(1);
        let day = days - days_to(year, month) + 1;
        let (hour, minute, second) = (secs / 3600, secs / 60 % 60, secs % 60);
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
        match micros {
            0 => write!(f, "Z"),
            _ if micros % 1000 == 0 => write!(f, ".{:03}Z", micros / 1000),
            _ => write!(f, ".{micros:06}Z"),
        }
    }
}

/// Reads `2018-12-03T00:00:00+08:00`, with up to six significant decimals.
pub(crate) fn parse(text: &str) -> Option<Micros> {
    let (date, time) = text.split_once(['T', 't', ' '])?;
    let (time, zone) = time.split_at(time.find(['Z', 'z', '+', '-'])?);
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let [year, month, day] = numbers(date, '-', [4, 2, 2])?;
    let [hour, minute, second] = numbers(time, ':', [2, 2, 2])?;
    let [micros] = numbers(&format!("{:0<6}", fraction.trim_end_matches('0')), ':', [6])?;
    let ahead_secs = match zone.split_at(1) {
        ("Z" | "z", "") => 0,
        (sign @ ("+" | "-"), zone) => {
            let [hours, minutes] = numbers(zone, ':', [2, 2]).filter(|&[h, m]| h < 24 && m < 60)?;
            (hours * 3600 + minutes * 60) * if sign == "-" { -1 } else { 1 }
        }
        _ => return None,
    };
    let days = days_to(year, month) + day - 1;
    let real_day = (1..=12).contains(&month) && day >= 1 && days < days_to(year, month + 1);
    let real_time = hour < 24 && minute < 60 && second < 60 && !fraction.is_empty();
    let secs = days * DAY_SECS + hour * 3600 + minute * 60 + second - ahead_secs;
    (real_day && real_time).then_some(Micros::secs(secs) + Micros(micros))
}

/// Reads groups of digits of exactly the given widths.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i64; N]> {
    let mut groups = text.split(separator);
    let mut values = [0; N];
    for (value, width) in values.iter_mut().zip(widths) {
        let fits = |group: &&str| group.len() == width && group.bytes().all(|b| b.is_ascii_digit());
        *value = groups.next().filter(fits)?.parse().ok()?;
    }
    groups.next().is_none().then_some(values)
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_an_independent_calendar() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let time = Micros::secs(random.i64(0..253_000_000_000));
            let text = jiff::Timestamp::from_microsecond(time.0).unwrap().to_string();
            assert_eq!(Rfc3339(time).to_string(), text);
            assert_eq!(parse(&text), Some(time));
        }
    }

    #[test]
    fn reads_zones_and_decimals() {
        assert_eq!(parse("2018-12-03T00:00:00+08:00"), Some(Micros::millis(1_543_766_400_000)));
        assert_eq!(parse("1969-12-31 23:30:00.2500-00:30"), Some(Micros::millis(250)));
    }

    #[test]
    fn refuses_what_is_no_instant() {
        for text in [
            "2026-02-29T00:00:00Z",
            "2026-13-01T00:00:00Z",
            "2026-01-01T24:00:00Z",
            "2026-01-01T00:00:00",
            "2026-01-01T00:00:00.Z",
            "2026-01-01T00:00:00.0000001Z",
            "2026-01-01T00:00:00+24:00",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
