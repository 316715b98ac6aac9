//! The escapes of URLs and JSON, whose digits would join the number that follows.

/// The text with a `/` in place of each `%2C`, `\x22` and `\u0022`.
pub fn as_separators(text: String) -> String {
    if !text.contains(['%', '\\']) {
        return text;
    }
    let (mut plain, mut rest, mut after_escape) =
        (String::with_capacity(text.len()), text.as_str(), false);
    while let Some(at) = rest.find(['%', '\\']) {
        let (before, from) = rest.split_at(at);
        let len = match from.as_bytes() {
            // SQL's LIKE '%1541...%'.
            [b'%', b'0'..=b'9', b'0'..=b'9', ..] if before.ends_with('\'') => None,
            [b'%', code @ ..] => byte_code_len(code, after_escape && at == 0).map(|len| len + 1),
            [b'\\', b'x', code @ ..] => {
                byte_code_len(code, after_escape && at == 0).map(|len| len + 2)
            }
            [b'\\', b'u', code @ ..] => {
                code.get(..4).filter(|code| code.iter().all(u8::is_ascii_hexdigit)).map(|_| 6)
            }
            _ => None,
        };
        plain.extend([before, if len.is_some() { "/" } else { &from[..1] }]);
        (rest, after_escape) = (&from[len.unwrap_or(1)..], len.is_some());
    }
    plain + rest
}

/// The length of the code after a `%`, if encoders write that code. They write no `%15`, so an ID
/// that starts so after a percent sign keeps its digits.
fn byte_code_len(code: &[u8], after_escape: bool) -> Option<usize> {
    match *code {
        // A percent sign, in a URL that was encoded twice.
        [b'2', b'5', high, low, ..] if (high, low) != (b'2', b'5') => Some(
            2 + byte_code_len(&[high, low], after_escape)
                .filter(|_| high == b'2' || !low.is_ascii_digit())
                .unwrap_or(0),
        ),
        [high, low, ..] if high.is_ascii_digit() && low.is_ascii_digit() => {
            let is_written = matches!([high, low], [b'0' | b'2', _] | [b'4' | b'6', b'0']);
            // The later bytes of a UTF-8 character.
            (is_written || (after_escape && high >= b'8')).then_some(2)
        }
        [high, low, ..] => (high.is_ascii_hexdigit() && low.is_ascii_hexdigit()).then_some(2),
        _ => None,
    }
}
