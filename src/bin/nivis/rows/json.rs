//! One JSON document of any length, for `--field`.
//!
//! A field's name is the keys that lead to it, joined by dots. Arrays add nothing to it.

use json_event_parser::{JsonEvent, LowLevelJsonParser};

use super::fields::Field;
use super::{Rows, Style};
use crate::failure::Failure;
use crate::input::{BYTE_ORDER_MARK, Input};

/// Deeper than any real document, and it bounds the memory.
const DEEPEST: usize = 512;

/// An object or array that is open.
struct Level {
    is_array: bool,
    /// The length of its own name in the path.
    name_len: usize,
    has_field: bool,
    rows_before: u64,
}

/// Whether an object, or an array of objects, comes next. A log's `[INFO]` is neither.
pub(super) fn is_next(input: &mut Input<'_>, rows: &mut Rows<'_, '_>) -> Result<bool, Failure> {
    loop {
        let unread = input.unread().strip_prefix(BYTE_ORDER_MARK).unwrap_or(input.unread());
        // White space up to a line break is a blank line, or the end of one.
        let indent = unread.iter().take_while(|byte| b" \t".contains(byte)).count();
        if unread.get(indent).is_some_and(|byte| !b"[{".contains(byte)) {
            return Ok(false);
        }
        let marks = unread.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
        let mut marks = marks.skip_while(|&byte| byte == b'[');
        match (marks.next(), marks.next()) {
            (Some(b'{'), Some(second)) => return Ok(b"\"}".contains(&second)),
            (Some(b'{') | None, None) if input.fill(rows.out)? => {}
            _ => return Ok(false),
        }
    }
}

/// Reads the document, and says whether it had any row.
pub(super) fn read(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    field: &mut Field,
) -> Result<bool, Failure> {
    let mut parser = LowLevelJsonParser::new().with_max_stack_size(DEEPEST);
    let (mut levels, mut path, mut value, mut count) =
        (Vec::<Level>::new(), String::new(), String::new(), 0);
    loop {
        let parsed = parser.parse_next(input.unread(), input.is_at_end());
        let in_array = levels.last().is_some_and(|level| level.is_array);
        let found = match parsed.event {
            None => Found::NeedsMore,
            Some(Err(error)) => {
                Found::NotJson(format!("this is not valid JSON: {}", error.message()))
            }
            Some(Ok(JsonEvent::ObjectKey(key))) => {
                let Some(level) = levels.last_mut() else { return Ok(count > 0) };
                path.truncate(level.name_len);
                path.push_str(if path.is_empty() { "" } else { "." });
                path.extend(key.chars().flat_map(char::to_lowercase));
                match field.matches(&path) && std::mem::replace(&mut level.has_field, true) {
                    true => Found::Fault(field.twice()),
                    false => Found::Nothing,
                }
            }
            Some(Ok(event @ (JsonEvent::StartObject | JsonEvent::StartArray))) => {
                let is_array = event == JsonEvent::StartArray;
                levels.push(Level {
                    is_array,
                    name_len: path.len(),
                    has_field: false,
                    rows_before: count,
                });
                match !is_array && path == field.name {
                    true => Found::Fault(format!(
                        "the field is an object; name one inside it, as in {path}.id"
                    )),
                    false => Found::Nothing,
                }
            }
            Some(Ok(JsonEvent::EndObject | JsonEvent::EndArray)) => {
                let Some(closed) = levels.pop() else { return Ok(count > 0) };
                path.truncate(closed.name_len);
                let could_have_it = path.is_empty()
                    || field.name.strip_prefix(&path).is_some_and(|rest| rest.starts_with('.'));
                let is_row = !closed.is_array && levels.last().is_some_and(|level| level.is_array);
                if is_row && could_have_it && closed.rows_before == count {
                    Found::Blank
                } else {
                    Found::Nothing
                }
            }
            Some(Ok(_)) if path != field.name => Found::Nothing,
            Some(Ok(_)) if in_array && rows.added.is_some() => Found::Fault(
                "the field is a list, and --append can add to single values only".into(),
            ),
            Some(Ok(scalar)) => {
                value.clear();
                match scalar {
                    JsonEvent::String(text) | JsonEvent::Number(text) => value.push_str(&text),
                    JsonEvent::Boolean(truth) => value.push_str(&truth.to_string()),
                    _ => {}
                }
                Found::Value
            }
        };
        rows.pass(input.consume(parsed.consumed_bytes))?;
        count += u64::from(matches!(found, Found::Value | Found::Blank | Found::Fault(_)));
        match found {
            Found::NeedsMore => {
                input.fill(rows.out)?;
                continue;
            }
            Found::Nothing => {}
            Found::Value => rows.value(input.line(), &value, Style::Json)?,
            Found::Blank => rows.blank(input.line())?,
            Found::Fault(message) => rows.fault(input.line(), &message)?,
            Found::NotJson(message) => {
                rows.fault(input.line(), &message)?;
                let rest = input.rest_of_line(usize::MAX, rows.out)?;
                return rows.pass(input.consume(rest)).map(|()| true);
            }
        }
        if levels.is_empty() {
            return Ok(count > 0);
        }
    }
}

/// What one event of the parser means for the rows.
enum Found {
    Nothing,
    NeedsMore,
    Value,
    /// An item of a list that lacks the field.
    Blank,
    Fault(String),
    NotJson(String),
}
