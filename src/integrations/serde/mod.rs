//! `Id` as a decimal string in text formats, and as an integer in binary ones.

pub mod as_i64;
pub mod exact_number;
mod formats;
mod sealed;

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::id::{Format, Id, TypedId};
use crate::layout::Layout;

/// JavaScript's `Number.MAX_SAFE_INTEGER`: any larger number may have been rounded on its way.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A decimal string in text formats, since JavaScript rounds numbers above 2^53; a `u64` in
/// binary ones and in BSON. For data that was written as an `i64`, see [`as_i64`]. [`ExactNumber`] is a number in both.
impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && !formats::is_bson::<S::Error>() {
            serializer.serialize_str(&self.encode(Format::Decimal))
        } else {
            serializer.serialize_u64(self.as_u64())
        }
    }
}

/// In text formats only a string is read: a bare number may have been rounded onto another ID.
impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Not `deserialize_any`: URL paths do not support it, and CSV would guess a number.
        if !deserializer.is_human_readable() {
            deserializer.deserialize_u64(IdVisitor::EXACT)
        } else if formats::has_exact_numbers::<D>() {
            deserializer.deserialize_any(IdVisitor::EXACT)
        } else {
            deserializer.deserialize_str(IdVisitor { max_number: MAX_SAFE_INTEGER })
        }
    }
}

impl<T> Serialize for TypedId<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for TypedId<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Id::deserialize(deserializer).map(Self::new)
    }
}

/// An [`Id`] that serde writes as a bare number, for peers that keep 64-bit integers exact, such
/// as Java. Never use it towards JavaScript.
///
/// In text formats it reads a number or a string, so peers can change form one at a time.
/// [`exact_number`] does the same for a field of any ID type, [`TypedId`] included.
///
/// ```
/// use nivis::{ExactNumber, Id};
///
/// let id: Id = "1541815603606036481".parse()?;
/// assert_eq!(serde_json::to_string(&id)?, r#""1541815603606036481""#);
/// assert_eq!(serde_json::to_string(&ExactNumber(id))?, "1541815603606036481");
/// assert_eq!(serde_json::from_str::<ExactNumber>("1541815603606036481")?.0, id);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExactNumber(pub Id);

impl Serialize for ExactNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0.as_u64())
    }
}

impl<'de> Deserialize<'de> for ExactNumber {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let visitor = IdVisitor::EXACT;
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(visitor).map(Self),
            false => deserializer.deserialize_u64(visitor).map(Self),
        }
    }
}

struct IdVisitor {
    /// The largest bare number to trust, where a format offers one.
    max_number: u64,
}

impl IdVisitor {
    const EXACT: Self = Self { max_number: u64::MAX };
}

impl<'de> Visitor<'de> for IdVisitor {
    type Value = Id;

    // JSON refuses a number itself, so the reason has to be part of what is expected.
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.max_number {
            u64::MAX => "an ID as an integer",
            _ => "an ID as a string, since JavaScript may have rounded a number",
        })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Id, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Id, E> {
        if number > self.max_number {
            return Err(E::invalid_type(de::Unexpected::Unsigned(number), &self));
        }
        Id::try_from(number).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Id, E> {
        self.visit_u64(Id::try_from(number).map_err(E::custom)?.as_u64())
    }

    /// This is how XML gives the text of an element to a type that takes any kind of value.
    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Id, A::Error> {
        match map.next_key::<String>()?.as_deref() {
            Some("$text") => {
                let text: String = map.next_value()?;
                while map.next_entry::<de::IgnoredAny, de::IgnoredAny>()?.is_some() {}
                self.visit_str(text.trim())
            }
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}

/// Its text form, in every format.
impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A preset or fields, as in its text form.
impl<'de> Deserialize<'de> for Layout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// Its 14 characters, in every format.
#[cfg(feature = "public-id")]
impl Serialize for crate::id::PublicId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "public-id")]
impl<'de> Deserialize<'de> for crate::id::PublicId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
