//! `--field`: logs with `name=value`, and JSON wherever it starts. One input may have both.

use std::collections::BTreeSet;

use super::{MOST_LISTED, Rows, Style, json, listed};
use crate::failure::Failure;
use crate::input::{Input, is_line_break, text};
use crate::output::quoted;

/// The field that is looked for.
#[derive(Default)]
pub(super) struct Field {
    /// In lower case.
    pub name: String,
    is_found: bool,
    /// The names of other fields, until it is found.
    others: BTreeSet<String>,
    /// The latest line that was searched for `name=value`. A line may have many documents.
    searched: u64,
}

impl Field {
    /// Whether `name`, in lower case, is this field's.
    pub fn matches(&mut self, name: &str) -> bool {
        self.is_found |= name == self.name;
        if !self.is_found && self.others.len() <= MOST_LISTED && !self.others.contains(name) {
            self.others.insert(name.chars().take(64).collect());
        }
        name == self.name
    }

    pub fn twice(&self) -> String {
        format!("the field {} appears twice", quoted(&self.name))
    }
}

pub(super) fn read(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    name: &str,
) -> Result<(), Failure> {
    let mut field = Field { name: name.trim().to_lowercase(), ..Field::default() };
    // `None` until the line has any text.
    let mut line_has_row = None;
    while let Some(first) = input.peek(rows.out)? {
        if is_line_break(&first) {
            if line_has_row.take() != Some(true) && !input.is_within_line_break() {
                rows.blank(input.line())?;
            }
            rows.pass(input.consume(1));
            if !input.is_within_line_break() {
                rows.end_row()?;
            }
        } else {
            let has_row = match json::is_next(input.unread()) {
                None if input.fill(rows.out)? => continue,
                Some(true) => json::read(input, rows, &mut field)?,
                _ => read_text(input, rows, &mut field)?,
            };
            line_has_row = Some(has_row || line_has_row == Some(true));
        }
    }
    if line_has_row == Some(false) {
        rows.blank(input.line())?;
    }
    if !field.is_found {
        let (name, others) = (quoted(name), listed(&field.others));
        return Err(Failure::Failed(format!("no field is named {name}; the fields are {others}")));
    }
    Ok(())
}

/// Reads the rest of a line, and says whether it has the field. If not, it stops where JSON starts.
fn read_text(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    field: &mut Field,
) -> Result<bool, Failure> {
    let line = input.line();
    if std::mem::replace(&mut field.searched, line) != line {
        let len = input.rest_of_line(usize::MAX, rows.out)?;
        if input.unread()[..len].contains(&0) {
            input.check_is_text()?;
        }
        let text = text::plain(&text::of(&input.unread()[..len]));
        let mut values = pairs(&text).filter(|(name, _)| field.matches(&name.to_lowercase()));
        if let (Some((_, value)), second) = (values.next(), values.next()) {
            drop(values);
            rows.pass(input.consume(len));
            rows.check_is_new(pairs(&text).map(|(name, _)| name))?;
            match second {
                None => rows.value(line, value, Style::Log)?,
                Some(_) => rows.fault(line, &field.twice())?,
            }
            return Ok(true);
        }
    }
    let rest = input.unread();
    let is_end = |&at: &usize| is_line_break(&rest[at]) || rest[at..].starts_with(b"{\"");
    rows.pass(input.consume((1..rest.len()).find(is_end).unwrap_or(rest.len())));
    Ok(false)
}

/// Each `name=value`, `name = value` and `name="a value"`. Nothing inside such quotes is a pair.
fn pairs(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (before, after) = text.split_once('=')?;
        let after = if before.ends_with(' ') { after.trim_start() } else { after };
        let before = before.trim_end();
        let name = &before
            [before.trim_end_matches(|c: char| c.is_alphanumeric() || "_.-@".contains(c)).len()..];
        let (value, rest) = in_quotes(after).unwrap_or_else(|| {
            // A comma between digits may separate thousands, or two IDs. Neither may be cut off.
            let is_end = |&(at, c): &(usize, char)| {
                c.is_whitespace()
                    || "=;&\")]}".contains(c)
                    || (c == ',' && !after[at + 1..].starts_with(|c: char| c.is_ascii_digit()))
            };
            // A URL has pairs of its own.
            (&after[..after.char_indices().find(is_end).map_or(after.len(), |(at, _)| at)], after)
        });
        text = rest;
        Some((name.trim_start_matches('-'), value))
    })
    .filter(|(name, _)| !name.is_empty())
}

/// What is inside the quotes that start `text`, and what follows them.
fn in_quotes(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let mut escaped = false;
    text[1..].split_once(|c| {
        let is_end = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        is_end
    })
}
