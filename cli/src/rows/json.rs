//! One JSON document of any length, for `--field`.
//!
//! A field's name is the keys that lead to it, joined by dots. Arrays add nothing to it.
//! MongoDB wraps a value in an object that may have no other key, as in `{"$date": ...}`. Such a
//! wrapper counts as its value, and `--append` adds its cells after it.

use json_event_parser::{JsonEvent, LowLevelJsonParser, LowLevelJsonParserResult};

use super::fields::Field;
use super::{Rows, Style};
use crate::failure::Failure;
use crate::input::{BYTE_ORDER_MARK, Input};

/// Deeper than any real document, and it bounds the memory.
const DEEPEST: usize = 512;
/// `--append` prints a longer document in parts: whole rows, unless one is eight times as long.
const MOST_HELD: usize = 1 << 20;
/// A log's line that starts with `[` shows within so many bytes that it is not JSON.
const SHOWS_WITHIN: usize = 256;
/// The keys of MongoDB's Extended JSON. Other keys that start with `$` are ordinary ones.
const WRAPPERS: &str = "$date $numberLong $numberInt $numberDouble $numberDecimal $timestamp $oid \
                        $uuid $binary $symbol $code $regularExpression $dbPointer $minKey $maxKey";

/// An object or array that is open.
#[derive(Default)]
struct Level {
    is_array: bool,
    /// The length of its own name in the path.
    name_len: usize,
    has_field: bool,
    rows_before: u64,
    /// Whether its latest key is a wrapper's.
    is_wrapper: bool,
    /// Whether `--append` has added to it; and why it may not, if it has one of the added keys.
    has_cells: bool,
    clash: Option<Failure>,
}

fn is_wrapper(key: &str) -> bool {
    key.starts_with('$') && WRAPPERS.split(' ').any(|wrapper| wrapper.eq_ignore_ascii_case(key))
}

/// The key that `--append` adds its cells after.
pub(super) fn last_key(name: &str) -> Option<&str> {
    let mut keys = name.split('.');
    keys.next().into_iter().chain(keys.take_while(|key| !is_wrapper(key))).last()
}

/// The parser's next event. Python also writes three words for numbers, which it gets as strings.
fn next_event<'a>(
    parser: &mut LowLevelJsonParser,
    bytes: &'a [u8],
    is_all: bool,
) -> LowLevelJsonParserResult<'a> {
    let (marks, rest) =
        bytes.split_at(bytes.iter().take_while(|it| b" \t\r\n,:".contains(it)).count());
    for string in [&br#""NaN""#[..], br#""Infinity""#, br#""-Infinity""#] {
        let word = &string[1..string.len() - 1];
        if rest.starts_with(word) || (!is_all && word.starts_with(rest)) {
            let before = parser.parse_next(marks, false);
            if before.event.is_some() || rest.len() < word.len() {
                return before;
            }
            let event = parser.parse_next(string, false).event;
            return LowLevelJsonParserResult { consumed_bytes: marks.len() + word.len(), event };
        }
    }
    parser.parse_next(bytes, is_all)
}

/// Whether the bytes start with an object or an array, if they show it. A log's `[INFO]` is neither.
pub(super) fn is_next(bytes: &[u8]) -> Option<bool> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let bytes = &bytes[bytes.iter().position(|byte| !b" \t".contains(byte))?..];
    if bytes.starts_with(b"{\"") || !b"[{".contains(&bytes[0]) {
        return Some(bytes[0] == b'{');
    }
    let (mut parser, mut depth) = (LowLevelJsonParser::new(), 0);
    let mut rest = &bytes[..bytes.len().min(SHOWS_WITHIN)];
    loop {
        let parsed = next_event(&mut parser, rest, false);
        rest = &rest[parsed.consumed_bytes..];
        match parsed.event {
            None => return (bytes.len() >= SHOWS_WITHIN).then_some(true),
            Some(Ok(JsonEvent::StartArray | JsonEvent::StartObject)) => depth += 1,
            Some(Ok(JsonEvent::EndArray)) if depth > 1 => depth -= 1,
            Some(Ok(JsonEvent::EndArray | JsonEvent::EndObject | JsonEvent::ObjectKey(_))) => {
                return Some(true);
            }
            Some(Ok(_)) => {}
            Some(Err(_)) => return Some(false),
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
    // From a value until the wrappers around it are closed: how many levels are outside them.
    let mut value_depth = None;
    loop {
        let mut is_row_end = false;
        let parsed = next_event(&mut parser, input.unread(), input.is_at_end());
        let mut found = match parsed.event {
            None => {
                rows.pass(input.consume(parsed.consumed_bytes));
                input.fill(rows.out)?;
                continue;
            }
            Some(Err(error)) => {
                rows.pass(input.consume(parsed.consumed_bytes));
                rows.fault(input.line(), &format!("this is not valid JSON: {}", error.message()))?;
                let rest = input.rest_of_line(usize::MAX, rows.out)?;
                rows.pass(input.consume(rest));
                return Ok(true);
            }
            Some(Ok(JsonEvent::ObjectKey(key))) => {
                let Some(level) = levels.last_mut() else { return Ok(count > 0) };
                path.truncate(level.name_len);
                level.is_wrapper = !path.is_empty() && is_wrapper(&key);
                level.clash = level.clash.take().or_else(|| rows.check_is_new([&*key]).err());
                path.push_str(if path.is_empty() { "" } else { "." });
                path.extend(key.chars().flat_map(char::to_lowercase));
                match field.matches(&path) && std::mem::replace(&mut level.has_field, true) {
                    true => Found::Fault(field.twice()),
                    false => Found::Nothing,
                }
            }
            Some(Ok(event @ (JsonEvent::StartObject | JsonEvent::StartArray))) => {
                let is_array = event == JsonEvent::StartArray;
                let (name_len, rows_before) = (path.len(), count);
                levels.push(Level { is_array, name_len, rows_before, ..Level::default() });
                Found::Nothing
            }
            Some(Ok(JsonEvent::EndObject | JsonEvent::EndArray)) => {
                let Some(closed) = levels.pop() else { return Ok(count > 0) };
                path.truncate(closed.name_len);
                let could_have_it = path.is_empty()
                    || field.name.strip_prefix(&path).is_some_and(|rest| rest.starts_with('.'));
                let is_row = !closed.is_array && levels.last().is_some_and(|level| level.is_array);
                is_row_end = is_row && could_have_it;
                if value_depth.is_some() {
                    Found::Nothing
                } else if !closed.is_array && path == field.name {
                    Found::Fault(format!("the field is an object; try one such as {path}.id"))
                } else if is_row_end && closed.rows_before == count {
                    Found::Blank
                } else {
                    Found::Nothing
                }
            }
            Some(Ok(_)) if !is_within(&path, &field.name) => Found::Nothing,
            Some(Ok(_)) if value_depth.is_some() => Found::Fault(field.twice()),
            Some(Ok(scalar)) => {
                value.clear();
                match scalar {
                    JsonEvent::String(text) | JsonEvent::Number(text) => value.push_str(&text),
                    JsonEvent::Boolean(truth) => value.push_str(&truth.to_string()),
                    _ => {}
                }
                // A date's number is in milliseconds, however few digits it has.
                if (path.ends_with(".$date") || path.ends_with(".$date.$numberlong"))
                    && let Ok(Ok(time)) = value.parse().map(jiff::Timestamp::from_millisecond)
                {
                    value = time.to_string();
                }
                value_depth =
                    levels.iter().position(|level| level.is_wrapper).or(Some(levels.len()));
                Found::Nothing
            }
        };
        if value_depth.take_if(|depth| *depth == levels.len()).is_some()
            && let Some(level) = levels.last_mut()
        {
            level.has_cells = true;
            found = match level.is_array && rows.added.is_some() {
                true => Found::Fault("the field is a list; --append needs one value".into()),
                false => Found::Value,
            };
        }
        if let Some(clash) =
            levels.last_mut().filter(|level| level.has_cells).and_then(|level| level.clash.take())
        {
            return Err(clash);
        }
        rows.pass(input.consume(parsed.consumed_bytes));
        count += u64::from(!matches!(found, Found::Nothing));
        match found {
            Found::Nothing => {}
            Found::Value => rows.value(input.line(), &value, Style::Json)?,
            Found::Blank => rows.blank(input.line())?,
            Found::Fault(message) => rows.fault(input.line(), &message)?,
        }
        if rows.held.len() > MOST_HELD * if is_row_end || levels.is_empty() { 1 } else { 8 } {
            rows.end_row()?;
        }
        if levels.is_empty() {
            return Ok(count > 0);
        }
    }
}

/// Whether the path is the name, alone or followed by wrappers.
fn is_within(path: &str, name: &str) -> bool {
    let mut rest = path.strip_prefix(name).into_iter().flat_map(|rest| rest.split('.'));
    rest.next() == Some("") && rest.all(is_wrapper)
}

/// What one event of the parser means for the rows.
enum Found {
    Nothing,
    Value,
    /// An item of a list that lacks the field.
    Blank,
    Fault(String),
}
