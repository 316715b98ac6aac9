//! Telling IDs from line numbers, counts and dates.

use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nivis::{Id, Layout};

const DAY: Duration = Duration::from_secs(86_400);
/// 2020 to 2034: the Unix times that are likely in a log. Like the years of dates, they are fixed,
/// so that an ID which is found today is found on any later day.
const UNIX_SECS: Range<u128> = 1_577_836_800..2_051_222_400;
const YEARS: Range<u16> = 2000..2050;
/// The last word of a name under which a number is not an ID.
const OTHER_NAMES: &str = "amount bytes count date datetime duration elapsed line micros millis ms \
                           nano nanos ns offset size sum time timestamp total ts us";

pub struct Lookalikes {
    layout: Layout,
    least_id: u128,
    now: SystemTime,
}

impl Lookalikes {
    pub fn new(layout: &Layout, now: SystemTime) -> Self {
        let id_at = |time| layout.compose(time, 0, 0).map(|id| u128::from(id.as_u64()));
        let last_id = || id_at(layout.ends_at() - layout.tick()).unwrap_or(0);
        let after_a_month = id_at(layout.epoch() + 30 * DAY).unwrap_or_else(|_| last_id() / 2);
        // 15 digits, which the default layout passed on its first day; fewer in a narrow one.
        Self { layout: *layout, least_id: after_a_month.min(100_000_000_000_000), now }
    }

    /// A smaller value is likely from a counter. Twitter's had 11 digits when it was replaced.
    pub fn counters_end(&self) -> u64 {
        self.least_id.min(100_000_000_000) as u64
    }

    pub fn is_too_small(&self, value: u128) -> bool {
        value < self.least_id
    }

    /// Whether a number that is long enough is something else, by its name or its value.
    /// `alone` says that its line has nothing more.
    pub fn is_other(&self, value: u128, label: Option<&str>, alone: bool) -> bool {
        match label.map(last_word) {
            Some((word, _)) if matches!(word.as_str(), "id" | "ids") => false,
            Some((word, compound))
                if OTHER_NAMES.split(' ').any(|name| name == word)
                    || (compound && word == "at") =>
            {
                true
            }
            _ => is_compact_date(value) || self.is_unix_time(value, alone),
        }
    }

    fn is_unix_time(&self, value: u128, alone: bool) -> bool {
        let id = u64::try_from(value).ok().and_then(|value| Id::try_from(value).ok());
        let made = id.and_then(|id| self.layout.decode(id).ok()).map(|parts| parts.time());
        let made = made.filter(|&made| made < self.now + DAY);
        // Of the IDs of the past, only those of the layout's first month can be taken for a time.
        if made.is_some_and(|made| made > self.layout.epoch() + 30 * DAY) {
            return false;
        }
        let now = self.now.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let is_nanos = match alone && made.is_none() {
            // It may be an ID of Twitter's in the wrong layout, which is decoded and gets a hint.
            true => value.abs_diff(now) < (7 * DAY).as_nanos(),
            false => UNIX_SECS.contains(&(value / 1_000_000_000)),
        };
        is_nanos || [1, 1_000, 1_000_000].iter().any(|unit| UNIX_SECS.contains(&(value / unit)))
    }
}

/// `20261225114252`, alone or with three or six decimals.
fn is_compact_date(value: u128) -> bool {
    let digits = value.to_string();
    matches!(digits.len(), 14 | 17 | 20)
        && digits[..4].parse().is_ok_and(|year| YEARS.contains(&year))
        && jiff::civil::DateTime::strptime("%Y%m%d%H%M%S", &digits[..14]).is_ok()
}

/// The last word of `created_at` or `orderId` in lower case, and whether it had others before it.
fn last_word(label: &str) -> (String, bool) {
    let label = label.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let bytes = label.as_bytes();
    let starts_word = |&at: &usize| {
        !bytes[at - 1].is_ascii_alphanumeric()
            || (bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase())
    };
    let start = (1..bytes.len()).rfind(starts_word).unwrap_or(0);
    (label[start..].to_ascii_lowercase(), start > 0)
}
