//! Signs that an ID decodes without an error but wrongly: another layout, or rounding.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nivis::{Id, Layout, Parts};

use super::place::Place;
use crate::output::{counted, utc};
use crate::paste::Lookalikes;

/// Further ahead than a lead or a slightly wrong clock explains.
const FUTURE: Duration = Duration::from_secs(60);
/// Further ahead than even a clock explains that was set for the wrong time zone.
const FAR_FUTURE: Duration = Duration::from_secs(24 * 3600);
/// So many different IDs must look rounded: one that is repeated proves nothing.
const ENOUGH_EXAMPLES: usize = 5;
/// 2006-01-01. No service with such IDs is older.
const OLDEST: Duration = Duration::from_secs(1_136_073_600);

/// MySQL stores the largest value of a column in place of one that does not fit.
pub fn cut_to_an_int(id: Id) -> Option<String> {
    let fault = "is the largest INT, so its column was too narrow for IDs; make that a BIGINT";
    [i32::MAX as u64, u32::MAX.into()].contains(&id.as_u64()).then(|| format!("{id} {fault}"))
}

/// Gives each hint once.
pub struct LayoutCheck {
    sizes: Option<Lookalikes>,
    /// No ID up to this time is from the future.
    soon: SystemTime,
    has_hinted: bool,
    pub far_ahead: u64,
}

impl LayoutCheck {
    pub fn new(layout: &Layout) -> Self {
        let sizes = Some(Lookalikes::new(layout, SystemTime::now()));
        Self { sizes, soon: UNIX_EPOCH, has_hinted: false, far_ahead: 0 }
    }

    pub fn hint(&mut self, id: Id, parts: &Parts) -> Option<String> {
        if self.sizes.take_if(|sizes| sizes.is_too_small(id.as_u64().into())).is_some() {
            return cut_to_an_int(id).or(Some(format!(
                "{id} is probably too small to hold a time: it decodes to just after the layout's \
                 epoch, and may come from a plain counter"
            )));
        }
        let soon = (parts.time() > self.soon).then(SystemTime::now)? + FUTURE;
        self.soon = soon;
        self.far_ahead += u64::from(parts.time() > soon + FAR_FUTURE);
        if parts.time() <= soon || std::mem::replace(&mut self.has_hinted, true) {
            return None;
        }
        let plausible = |name: &str| {
            let layout = name.parse::<Layout>().ok().filter(|layout| layout.ends_at() > soon)?;
            let time = layout.decode(id).ok()?.time();
            let epoch = layout.epoch().duration_since(UNIX_EPOCH).ok()?.as_millis();
            (UNIX_EPOCH + OLDEST..soon)
                .contains(&time)
                .then(|| format!("{name} (epoch {epoch}) gives {}", &utc(time)[..10]))
        };
        let others = Layout::presets().filter_map(plausible).collect::<Vec<_>>().join(", ");
        let others = if others.is_empty() { "no preset fits it" } else { &others };
        Some(format!(
            "{id} decodes to the future, so the layout may be wrong; try another --layout: {others}"
        ))
    }
}

/// A spreadsheet keeps 15 digits, and makes the rest zeros. JavaScript prints the shortest
/// decimal of a double, and zeros after it. Some IDs end so by chance.
#[derive(Default)]
pub struct ZeroCheck {
    all: u64,
    zeroed: u64,
    by_chance: f64,
    first: Option<(Place, Id)>,
    several: bool,
    /// How many IDs a double cannot hold, and how many of those are the shortest decimal of one.
    inexact: u64,
    shortest: u64,
    examples: BTreeSet<Id>,
}

pub enum Zeros {
    Warning(String),
    Error(String),
}

impl ZeroCheck {
    pub fn add(&mut self, place: Place, id: Id) {
        self.all += 1;
        let (value, double) = (id.as_u64(), id.as_u64() as f64);
        if double as u64 != value {
            self.inexact += 1;
            if value.is_multiple_of(10) && double.to_string().parse() == Ok(value) {
                self.shortest += 1;
                self.examples.extend((self.examples.len() < ENOUGH_EXAMPLES).then_some(id));
            }
        }
        let lost = id.as_u64().checked_ilog10().unwrap_or(0).saturating_sub(14);
        // Real IDs often end in zero bits, so only the factor 5 of each 10 is left to chance.
        if lost < 3 || id.as_u64().trailing_zeros() < lost {
            return;
        }
        self.by_chance += 1.0 / f64::from(5_u32.pow(lost));
        if id.as_u64().is_multiple_of(5_u64.pow(lost)) {
            self.zeroed += 1;
            self.several |= self.first.get_or_insert((place, id)).1 != id;
        }
    }

    pub fn verdict(&self) -> Option<Zeros> {
        // Each needs a factor 5, so chance gives at most a fifth; this is four deviations more.
        let by_chance = 0.2 * self.inexact as f64 + 1.6 * (self.inexact as f64).sqrt();
        let is_javascript = self.shortest as f64 > by_chance && self.shortest > self.zeroed;
        if is_javascript && self.examples.len() == ENOUGH_EXAMPLES {
            let share = format!("{} of {}", self.shortest, counted(self.all, "ID"));
            return Some(Zeros::Warning(format!(
                "{share} were probably rounded by a floating-point type, as in JavaScript; export them as text"
            )));
        }
        let (place, id) = self.first?;
        let is_no_chance = self.zeroed as f64 > self.by_chance + 5.0 * self.by_chance.sqrt() + 1.0;
        match (self.zeroed == self.all, self.several) {
            (true, true) => Some(Zeros::Error(format!(
                "{place}: {id} and every other ID end in zeros: a spreadsheet has rounded them. Export the column as text"
            ))),
            (true, false) => Some(Zeros::Warning(format!(
                "{place}: {id} ends in zeros; if it came through a spreadsheet, its last digits are lost"
            ))),
            (false, true) if is_no_chance => Some(Zeros::Warning(format!(
                "{} of {} end in zeros, the first on {place}; a spreadsheet has probably rounded them",
                self.zeroed,
                counted(self.all, "ID")
            ))),
            _ => None,
        }
    }
}
