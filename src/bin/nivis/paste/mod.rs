//! Finding IDs in pasted text: lists, logs, JSON, CSV and `psql` tables.

mod columns;
mod lookalike;
mod number;

use std::time::SystemTime;

use columns::Columns;
use lookalike::Lookalikes;
use nivis::{Format, Id, Layout};
use number::{Number, Written};

#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    Id(Id),
    /// What was an ID, and why it is none now.
    Damaged(String),
    /// What was written of an ID before its last digits were lost, and the IDs it can have been.
    Rounded(String, Id, Id),
    /// As long as an ID, but more likely a date or a count.
    Lookalike(String),
}

pub struct Scanner {
    format: Format,
    lookalikes: Lookalikes,
    columns: Columns,
}

impl Scanner {
    pub fn new(layout: &Layout, format: Format, now: SystemTime) -> Self {
        Self { format, lookalikes: Lookalikes::new(layout, now), columns: Columns::default() }
    }

    /// What one line holds. Lines are given in order, since a header says what later ones mean.
    pub fn scan(&mut self, line: &str) -> Vec<Finding> {
        let line = plain(line);
        if !matches!(self.format, Format::Decimal | Format::Padded) {
            return self.words(&line);
        }
        let mut findings = Vec::new();
        self.columns.learn(&line);
        let cells = self.columns.cells(&line);
        for (heading, cell) in &cells {
            for number in number::find_all(cell) {
                let label = number.label.or(*heading);
                let alone = cells.len() == 1 && number.alone;
                findings.extend(self.judge(&number, label, alone));
            }
        }
        findings
    }

    fn judge(&self, number: &Number<'_>, label: Option<&str>, alone: bool) -> Option<Finding> {
        let text = number.text.chars().take(48).collect();
        if self.lookalikes.is_too_small(number.value) {
            return None;
        }
        if number.written == Written::MaybeCells
            || self.lookalikes.is_other(number.value, label, alone)
        {
            return Some(Finding::Lookalike(text));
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
                Finding::Damaged(format!("-{text} is negative, and IDs never are"))
            }
            None => Finding::Damaged(format!("{text} is too large; the largest ID is {}", Id::MAX)),
            Some(id) if slack == 0 => Finding::Id(id),
            Some(low) => {
                Finding::Rounded(text, low, id_of(number.value + slack).unwrap_or(Id::MAX))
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

/// The line without colour codes and invisible characters, and with ASCII for wide characters,
/// minus signs and unusual spaces.
fn plain(line: &str) -> String {
    // anstream also drops control characters, which must go on separating two numbers.
    let spaced =
        line.replace(|c: char| c.is_ascii_control() && !matches!(c, '\x1b' | '\x07' | '\t'), " ");
    let mut text = String::with_capacity(line.len());
    for c in anstream::adapter::strip_str(&spaced).flat_map(str::chars) {
        match c {
            '\u{ad}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}' => {}
            '！'..='～' => text.extend(char::from_u32(u32::from(c) - 0xfee0)),
            '−' => text.push('-'),
            '’' => text.push('\''),
            '│' => text.push('|'),
            _ if c.is_whitespace() && c != '\t' => text.push(' '),
            _ => text.push(c),
        }
    }
    text
}
