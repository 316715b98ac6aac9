//! An ID's text forms.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::str::FromStr;

use super::alphabet::{Alphabet, BASE32, BASE62, BINARY, DECIMAL, HEX};
use super::decimal;
use crate::error::{Error, ErrorKind, quoted};
use crate::id::Id;

/// A text form of an [`Id`]. In all but `Decimal`, texts sort bytewise as their IDs do.
///
/// It displays and parses as its name in lower case.
///
/// ```
/// use nivis::{Format, Id};
///
/// let id = Id::parse("0AXS476XSZ43M", Format::Base32)?;
/// assert_eq!(id.encode(Format::Hex).as_str(), "05772439bb9f9074");
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// As many digits as needed. Leading zeros are read.
    #[default]
    Decimal,
    /// 19 decimal digits.
    Padded,
    /// 16 digits in lower case. Either case is read, and after `0x` fewer digits are.
    Hex,
    /// 13 of Crockford's digits in upper case, as TSID writes them. Either case is read, I and L
    /// as 1, O as 0, and hyphens are ignored.
    Base32,
    /// 11 of `0-9A-Za-z`, as TSID writes them. Case matters.
    Base62,
    /// 64 zeros and ones.
    Binary,
}

const FORMATS: [Format; 6] =
    [Format::Decimal, Format::Padded, Format::Hex, Format::Base32, Format::Base62, Format::Binary];

impl Format {
    /// The name, the digits, and how many of them the largest ID takes.
    #[inline(always)]
    fn spec(self) -> (&'static str, &'static Alphabet, usize) {
        match self {
            Self::Decimal => ("decimal", &DECIMAL, 19),
            Self::Padded => ("padded", &DECIMAL, 19),
            Self::Hex => ("hex", &HEX, 16),
            Self::Base32 => ("base32", &BASE32, 13),
            Self::Base62 => ("base62", &BASE62, 11),
            Self::Binary => ("binary", &BINARY, 64),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spec().0)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        FORMATS.into_iter().find(|format| format.spec().0.eq_ignore_ascii_case(name)).ok_or_else(
            || {
                let names = FORMATS.map(|format| format.spec().0).join(", ");
                Error::option(format!("no format is named {}; use one of {names}", quoted(name)))
            },
        )
    }
}

/// An ID's text, on the stack. From [`Id::encode`]; it dereferences to `str`, and compares and
/// hashes as its text does.
///
/// ```
/// let text = nivis::Id::MAX.encode(nivis::Format::Base62);
/// assert_eq!(format!("/orders/{text}"), "/orders/AzL8n0Y58m7");
/// ```
#[derive(Clone, Copy)]
pub struct Encoded {
    /// All ASCII.
    bytes: [u8; 64],
    start: u8,
    end: u8,
}

impl Encoded {
    /// The text.
    #[inline]
    #[allow(unsafe_code)]
    pub fn as_str(&self) -> &str {
        // SAFETY: `Id::encode` alone makes this type, from zeros, decimal digits, and `Alphabet`
        // digits, which are asserted to be ASCII. Checking again would take longer than the encoding did.
        unsafe { str::from_utf8_unchecked(&self.bytes[self.start.into()..self.end.into()]) }
    }
}

impl Deref for Encoded {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Encoded {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq for Encoded {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Encoded {}

impl PartialOrd for Encoded {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Encoded {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl Hash for Encoded {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Id {
    /// The ID as text, without allocating; see [`Format`] for an example.
    #[inline(always)]
    pub fn encode(self, format: Format) -> Encoded {
        let (value, mut bytes) = (self.as_u64(), [0; 64]);
        // An arm each, so that every radix and width is a constant.
        let mut write = |format: Format| {
            let (_, alphabet, width) = format.spec();
            alphabet.write(value, &mut bytes[..width]);
            width as u8
        };
        let (start, end) = match format {
            Format::Decimal => (decimal::write(value, &mut bytes), decimal::WIDTH),
            Format::Padded => {
                decimal::write(value, &mut bytes);
                (1, decimal::WIDTH)
            }
            Format::Hex => (0, write(Format::Hex)),
            Format::Base32 => (0, write(Format::Base32)),
            Format::Base62 => (0, write(Format::Base62)),
            Format::Binary => (0, write(Format::Binary)),
        };
        Encoded { bytes, start, end }
    }

    /// Reads an ID in the given form; see [`Format`] for an example.
    ///
    /// # Errors
    /// If the text has another length or character than the form allows, or is too large.
    #[inline(always)]
    pub fn parse(text: &str, format: Format) -> Result<Self, Error> {
        let (_, alphabet, width) = format.spec();
        let fits =
            text.len() == width || (format == Format::Decimal && (1..width).contains(&text.len()));
        let value = if fits { alphabet.read_id(text.as_bytes()) } else { None };
        value.map_or_else(|| parse_leniently(text, format), |value| Ok(Self::from_bits(value)))
    }
}

/// Twice the widest form. Longer text is refused unread.
const LONGEST_TEXT: usize = 128;

/// Why text is not an ID.
enum Fault {
    Negative,
    Stranger(char),
    Empty,
    Width(usize),
    TooLarge,
}

/// The other spellings that a format allows, or else the error.
#[cold]
fn parse_leniently(text: &str, format: Format) -> Result<Id, Error> {
    if text.len() > LONGEST_TEXT {
        let fault = format!("it is too long ({} bytes)", text.len());
        return Err(Error::new(ErrorKind::InvalidId, refusal(text, format, &fault)));
    }
    // The only other spelling of a decimal is a longer one, with leading zeros.
    let may_be_valid = format != Format::Decimal || text.len() > format.spec().2;
    match may_be_valid.then(|| read_leniently(text, format)) {
        Some(Ok(id)) => Ok(id),
        // Services refuse such text all the time, and seldom read the message.
        _ => Err(Error::invalid_id(text, format as u8, explain)),
    }
}

fn read_leniently(text: &str, format: Format) -> Result<Id, Fault> {
    let (_, alphabet, width) = format.spec();
    let (digits, any_width) = match (format, text.get(..2)) {
        (Format::Hex, Some("0x" | "0X")) => (&text[2..], true),
        _ => (text, format == Format::Decimal),
    };
    let (mut value, mut count) = (0_u64, 0);
    for (at, digit) in digits.bytes().enumerate() {
        match alphabet.value(digit.into()) {
            Some(digit) => (value, count) = (alphabet.append(value, digit), count + 1),
            None if digit == b'-' && format == Format::Base32 => {}
            None if digit == b'-' && text.starts_with('-') => return Err(Fault::Negative),
            None => return Err(Fault::Stranger(digits[at..].chars().next().unwrap_or_default())),
        }
    }
    match count {
        0 => Err(Fault::Empty),
        _ if count != width && !any_width => Err(Fault::Width(count)),
        _ if value > Id::MAX.as_u64() => Err(Fault::TooLarge),
        _ => Ok(Id::from_bits(value)),
    }
}

fn explain(text: &str, format: u8) -> String {
    let format = FORMATS[usize::from(format)];
    let fault = match read_leniently(text, format) {
        Err(Fault::Negative) => "IDs are never negative".into(),
        Err(Fault::Stranger(stranger)) => format!("{stranger:?} is not one of its digits"),
        Err(Fault::Empty) => "it is empty".into(),
        Err(Fault::Width(count)) => format!("it has {count} digits instead of {}", format.spec().2),
        Err(Fault::TooLarge) | Ok(_) => {
            format!("it is too large; the largest is {}", Id::MAX.encode(format))
        }
    };
    refusal(text, format, &fault)
}

fn refusal(text: &str, format: Format, fault: &str) -> String {
    format!("{} is not a valid {format} ID: {fault}", quoted(text))
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, Format::Decimal)
    }
}

impl TryFrom<&str> for Id {
    type Error = Error;

    fn try_from(text: &str) -> Result<Self, Error> {
        text.parse()
    }
}

impl TryFrom<String> for Id {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.encode(Format::Decimal).into()
    }
}

impl From<Encoded> for String {
    fn from(text: Encoded) -> Self {
        text.as_str().to_owned()
    }
}
