//! From bytes to the text that a person sees.

use std::borrow::Cow;

/// Digits are the same in UTF-8 and in every legacy encoding, and other bytes become U+FFFD.
pub fn of(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// The text without colour codes and invisible characters, and with ASCII for wide characters,
/// minus signs and unusual spaces.
pub fn plain(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
        return text.to_owned();
    }
    // anstream also drops control characters, which must go on separating two numbers.
    let spaced =
        text.replace(|c: char| c.is_ascii_control() && !matches!(c, '\x1b' | '\x07' | '\t'), " ");
    let mut plain = String::with_capacity(text.len());
    for c in anstream::adapter::strip_str(&spaced).flat_map(str::chars) {
        match c {
            '\u{ad}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}' => {}
            '！'..='～' => plain.extend(char::from_u32(u32::from(c) - 0xfee0)),
            '−' => plain.push('-'),
            '’' => plain.push('\''),
            '│' => plain.push('|'),
            // Locales put these between thousands, and nobody puts them between the items of a list.
            '\u{a0}' | '\u{2009}' | '\u{202f}' | '\u{fffd}'
                if plain.ends_with(|c: char| c.is_ascii_digit()) =>
            {
                plain.push('_');
            }
            _ if c.is_whitespace() && c != '\t' => plain.push(' '),
            _ => plain.push(c),
        }
    }
    plain
}

/// A lone value without the white space and quotes that copying leaves around it, or the `="..."`
/// that keeps it text in a spreadsheet.
pub fn unwrapped(text: &str) -> &str {
    let text = text.trim_matches(|c: char| {
        !c.is_ascii_alphanumeric()
            && (c.is_whitespace() || "\"'`‘’“”,;\u{feff}\u{200b}\u{fffd}".contains(c))
    });
    text.strip_prefix("=\"").unwrap_or(text)
}

/// Whether an unwrapped value is empty, or is how a database or a language writes a missing one.
pub fn is_blank(value: &str) -> bool {
    let words = ["", "\\N", "NULL", "None", "NaN", "NaT", "NA", "N/A"];
    words.iter().any(|word| word.eq_ignore_ascii_case(value)) || value.starts_with("0000-00-00")
}
