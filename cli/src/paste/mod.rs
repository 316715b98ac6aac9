//! Finding IDs in pasted text: lists, logs, JSON, CSV and `psql` tables.

mod columns;
mod escapes;
mod lookalike;
mod number;

use columns::Columns;
pub use lookalike::Lookalikes;
use nivis::{Format, Id};
use number::{Number, Written};

use crate::input::text::plain;

#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    Id(Id),
    /// What was an ID, and why it is none now.
    Damaged(String),
    /// What was written of an ID before its last digits were lost, and the IDs it can have been.
    Rounded(String, Id, Id),
    /// As long as an ID, but more likely a date, a count, a list or a part of a word.
    Lookalike(String),
}

/// How many columns a message names.
const MOST_COLUMNS: usize = 10;

pub struct Scanner {
    format: Format,
    /// `None` if every number is taken as an ID.
    lookalikes: Option<Lookalikes>,
    columns: Columns,
    columns_with_ids: Vec<String>,
}

impl Scanner {
    pub fn new(format: Format, lookalikes: Option<Lookalikes>) -> Self {
        Self { format, lookalikes, columns: Columns::default(), columns_with_ids: Vec::new() }
    }

    /// What one line holds. Lines are given in order, since a header says what later ones mean.
    pub fn scan(&mut self, line: &str) -> Vec<Finding> {
        let line = escapes::as_separators(plain(line));
        if !self.is_decimal() {
            return self.words(&line);
        }
        self.columns.learn(&line);
        let (cells, mut findings) = (self.columns.cells(&line), Vec::new());
        for &(heading, cell) in &cells {
            let found = self.numbers(cell, heading);
            let known = &mut self.columns_with_ids;
            if let Some(heading) = heading
                && found.iter().any(|finding| matches!(finding, Finding::Id(_)))
                && known.len() < MOST_COLUMNS
                && !known.iter().any(|name| name == heading)
            {
                known.push(heading.to_owned());
            }
            findings.extend(found);
        }
        findings
    }

    /// What a single argument, cell or field holds.
    pub fn scan_value(&self, value: &str) -> Vec<Finding> {
        let value = escapes::as_separators(plain(value));
        if self.is_decimal() { self.numbers(&value, None) } else { self.words(&value) }
    }

    /// The headings under which IDs have been found.
    pub fn columns_with_ids(&self) -> &[String] {
        &self.columns_with_ids
    }

    fn is_decimal(&self) -> bool {
        matches!(self.format, Format::Decimal | Format::Padded)
    }

    fn numbers(&self, cell: &str, heading: Option<&str>) -> Vec<Finding> {
        let numbers = number::find_all(cell, self.lookalikes.is_none());
        numbers.iter().filter_map(|number| self.judge(number, heading)).collect()
    }

    fn judge(&self, number: &Number<'_>, heading: Option<&str>) -> Option<Finding> {
        let text = || number.text.chars().take(48).collect::<String>();
        if let Some(lookalikes) = &self.lookalikes {
            let (label, alone) = (number.label.or(heading), number.alone && heading.is_none());
            if lookalikes.is_too_small(number.value) {
                return None;
            }
            if number.written == Written::Doubtful
                || lookalikes.is_other(number.value, label, alone)
            {
                return Some(Finding::Lookalike(text()));
            }
        }
        let id_of = |value: u128| Id::try_from(u64::try_from(value).ok()?).ok();
        // A double has 53 bits. A number with more cannot have come through one.
        let slack = (number.value >> 53).checked_ilog2().map_or(0, |bits| 1_u128 << bits);
        let slack = match number.written {
            Written::Scientific { half_unit } => half_unit.max(slack),
            Written::WithZeroDecimals if number.value as f64 as u128 == number.value => slack,
            _ => 0,
        };
        Some(match id_of(number.value.saturating_sub(slack)) {
            _ if number.negative => {
                Finding::Damaged(format!("-{} is negative, and IDs never are", text()))
            }
            None => {
                Finding::Damaged(format!("{} is too large; the largest ID is {}", text(), Id::MAX))
            }
            Some(id) if slack == 0 => Finding::Id(id),
            Some(low) => {
                Finding::Rounded(text(), low, id_of(number.value + slack).unwrap_or(Id::MAX))
            }
        })
    }

    /// The other forms have a fixed width. Among other words, only one with a digit is taken.
    fn words(&self, line: &str) -> Vec<Finding> {
        let in_word =
            |c: char| c.is_ascii_alphanumeric() || (c == '-' && self.format == Format::Base32);
        let words: Vec<_> = line.split(|c| !in_word(c)).filter(|word| !word.is_empty()).collect();
        let width = Id::MAX.encode(self.format).len();
        let judge = |word: &&str| {
            let has_digit = word.contains(|c: char| c.is_ascii_digit());
            let length = word.replace('-', "").len();
            match Id::parse(word, self.format) {
                Ok(id) if words.len() == 1 => Some(Finding::Id(id)),
                // A date such as 2026-12-25T1142 is well-formed base32, and Unix time base32 or hex.
                Ok(_)
                    if self.format != Format::Binary
                        && self.lookalikes.is_some()
                        && !word.starts_with('0')
                        && word.bytes().take(8).all(|b| b.is_ascii_digit() || b == b'-') =>
                {
                    Some(Finding::Lookalike((*word).to_owned()))
                }
                Ok(id) => (has_digit && length >= width).then_some(Finding::Id(id)),
                Err(error) => {
                    let meant = words.len() == 1 && has_digit && length.abs_diff(width) <= 2;
                    meant.then(|| Finding::Damaged(error.to_string()))
                }
            }
        };
        words.iter().filter_map(judge).collect()
    }
}
