//! Decimal numbers in text, however a program or a locale has written them.

/// A whole number. One beyond `u128` has its largest value.
pub struct Number<'a> {
    /// As written, without its sign.
    pub text: &'a str,
    pub value: u128,
    pub negative: bool,
    pub written: Written,
    /// The name before it, as in `name=1` or `"name": "1"`.
    pub label: Option<&'a str>,
    /// Whether the text has no other letter or digit.
    pub alone: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    InFull,
    /// `1234.0`: it may have been a floating-point number.
    WithZeroDecimals,
    /// `1.2E+3`, whose last digit is worth twice `half_unit`.
    Scientific {
        half_unit: u128,
    },
    /// A list that reads like groups of thousands, or digits inside a word or a fraction.
    Doubtful,
}

const SEPARATORS: &[u8] = b",.' _";

/// What programming languages and InfluxDB write after a long number. Any other letters make it a
/// hash or a measure.
const SUFFIXES: [&str; 10] = ["", "l", "ll", "ul", "ull", "n", "i", "u", "i64", "u64"];

/// With `all`, a list is read as its items, and no run of digits is doubtful.
pub fn find_all(text: &str, all: bool) -> Vec<Number<'_>> {
    let (mut numbers, mut at) = (Vec::new(), 0);
    while let Some(skip) = text[at..].find(|c: char| c.is_ascii_digit()) {
        let (before, from) = text.split_at(at + skip);
        let is_wanted = |(_, read): &Read| !all || !matches!(read, Some((_, Written::Doubtful)));
        let (len, read) = scientific(from)
            .or_else(|| grouped(before, from).filter(is_wanted))
            .unwrap_or_else(|| ungrouped(from));
        let (written_text, after) = from.split_at(len);
        let suffix = word_at(after);
        let whole_word = !is_hex_word(before, len)
            && SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix));
        if let Some((value, written)) = read.filter(|_| whole_word) {
            let sign = before.strip_suffix('-');
            let negative =
                sign.is_some_and(|rest| !rest.ends_with(|c: char| c.is_alphanumeric() || c == '-'));
            let (alone, label) = (is_alone(before, after), label_of(sign.unwrap_or(before)));
            numbers.push(Number { text: written_text, value, negative, written, label, alone });
        } else {
            /// Shorter runs are in every hash, and no layout's IDs are so short for long.
            const SHORTEST_RUN: usize = 11;
            let runs = from[..len + suffix.len()].split(|c: char| !c.is_ascii_digit());
            numbers.extend(runs.filter(|run| run.len() >= SHORTEST_RUN).map(|run| Number {
                text: run,
                value: value_of(run),
                negative: false,
                written: Written::Doubtful,
                label: None,
                alone: false,
            }));
        }
        at += skip + len + suffix.len();
    }
    numbers
}

fn is_alone(before: &str, after: &str) -> bool {
    // Outwards from the number, so that a long line costs little.
    before.rfind(char::is_alphanumeric).is_none() && !after.contains(char::is_alphanumeric)
}

/// How many bytes a number takes; and unless it has a fraction, its value.
type Read = (usize, Option<(u128, Written)>);

fn ungrouped(text: &str) -> Read {
    let digits = digits_at(text);
    with_decimals(text, digits.len(), value_of(digits), '.')
}

/// Takes in the decimals, if `mark` and digits follow the first `len` bytes.
fn with_decimals(text: &str, len: usize, value: u128, mark: char) -> Read {
    match text[len..].strip_prefix(mark).map_or("", digits_at) {
        "" => (len, Some((value, Written::InFull))),
        // A file's name, such as 1821504102737842437.1.jpg.
        part if starts_an_extension(&text[len + 1 + part.len()..]) => {
            (len, Some((value, Written::InFull)))
        }
        decimals => (
            len + 1 + decimals.len(),
            (value_of(decimals) == 0).then_some((value, Written::WithZeroDecimals)),
        ),
    }
}

fn starts_an_extension(text: &str) -> bool {
    text.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
}

/// `1.54182E+18`. Without its point or its plus it would be hex, such as `4e17`.
fn scientific(text: &str) -> Option<Read> {
    let decimals = text[1..].strip_prefix(['.', ',']).map_or("", digits_at);
    let mantissa = &text[..1 + decimals.len() + usize::from(!decimals.is_empty())];
    let signed = text[mantissa.len()..].strip_prefix(['e', 'E'])?;
    let unsigned = signed.strip_prefix('+').or((!decimals.is_empty()).then_some(signed))?;
    let exponent = digits_at(unsigned);
    let len = text.len() - unsigned.len() + exponent.len();
    // Past 10^19 it was never an ID.
    let Some(exponent) = exponent.parse::<usize>().ok().filter(|&exponent| exponent <= 19) else {
        return Some((len, None));
    };
    let kept = decimals.len().min(exponent);
    let unit = 10_u128.pow((exponent - kept) as u32);
    let value = value_of(&mantissa[..mantissa.len() - (decimals.len() - kept)]) * unit;
    Some((len, Some((value, Written::Scientific { half_unit: unit / 2 }))))
}

/// `1,541,815,603,606,036,480`, or the Indian `15,41,81,56,03,60,60,36,480`.
fn grouped(before: &str, text: &str) -> Option<Read> {
    /// Fewer groups are too small for an ID, and more too large even for a damaged one.
    const GROUPS: std::ops::RangeInclusive<usize> = 4..=9;
    let mut len = digits_at(text).len();
    let separator =
        char::from(*text.as_bytes().get(len).filter(|byte| len <= 3 && SEPARATORS.contains(byte))?);
    let mut sizes = Vec::new();
    while let Some(size @ 2..=3) =
        text[len..].strip_prefix(separator).map(|rest| digits_at(rest).len())
    {
        sizes.push(size);
        len += 1 + size;
        if sizes.len() > *GROUPS.end() {
            return None;
        }
    }
    let (&last, earlier) = sizes.split_last().filter(|_| GROUPS.contains(&sizes.len()))?;
    let regular = last == 3
        && earlier.iter().all(|&size| size == earlier[0] && (size == 3 || separator == ','));
    if !regular || len - sizes.len() > 20 {
        return None;
    }
    // A comma with a cell on its other side shows that the commas between are likely not thousands.
    let cell_before = before
        .strip_suffix(separator)
        .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit() || separator == ','));
    let cell_after = text[len..]
        .strip_prefix(',')
        .is_some_and(|rest| separator == ',' && !rest.is_empty() && !rest.starts_with(' '));
    let value = value_of(&text[..len]);
    Some(match cell_before || cell_after || is_list(before, &text[..len], &text[len..]) {
        true => (len, Some((value, Written::Doubtful))),
        false => with_decimals(text, len, value, if separator == '.' { ',' } else { '.' }),
    })
}

/// Whether groups between commas or spaces are more likely a list than one number.
fn is_list(before: &str, groups: &str, after: &str) -> bool {
    let Some(first_len) = groups.find([',', ' ']) else { return false };
    let has_leading_zero = groups.split([',', ' ']).skip(1).any(|group| group.starts_with('0'));
    let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let name = before.trim_end_matches([' ', ':', '=', '#']);
    let is_named_id = name.ends_with("id") || name.ends_with("Id") || name.ends_with("ID");
    let is_in_brackets = before.trim_end().ends_with(['[', '(', '{']);
    !has_leading_zero
        && (is_in_brackets
            || !(first_len == 1 || is_quoted || is_named_id || is_alone(before, after)))
}

/// Whether the letters before `len` digits make them a hash, such as a trace's 16 or 32 hex digits.
fn is_hex_word(before: &str, len: usize) -> bool {
    let prefix = &before[before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
    !prefix.is_empty()
        && prefix.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (prefix.len() + len).is_multiple_of(16)
}

fn label_of(before: &str) -> Option<&str> {
    let padding = [' ', '\t', '"', '\'', '\\'];
    let name = before.trim_end_matches(padding).strip_suffix(['=', ':'])?.trim_end_matches(padding);
    if let Some(outer) = name.strip_suffix("$numberLong") {
        // MongoDB's wrapper stands between a name and its number.
        return label_of(outer.trim_end_matches(padding).strip_suffix('{')?);
    }
    let stem = name.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
    Some(&name[stem.len()..]).filter(|name| !name.is_empty())
}

fn digits_at(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

fn word_at(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_alphanumeric).count()]
}

fn value_of(text: &str) -> u128 {
    let digits = text.bytes().filter(u8::is_ascii_digit);
    digits.fold(0, |value: u128, digit| {
        value.saturating_mul(10).saturating_add((digit - b'0').into())
    })
}
