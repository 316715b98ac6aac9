//! The ID itself.

mod alphabet;
#[cfg(feature = "public-id")]
mod public;
mod text;

use std::fmt;

#[cfg(feature = "public-id")]
pub use public::{Keyring, PublicId};
pub use text::{Encoded, Format};

use crate::error::{Error, ErrorKind};

/// A Snowflake ID: an integer from 0 to `i64::MAX`, so it fits both `i64` and `u64`.
///
/// It displays and parses as decimal; [`Id::encode`] gives the other text forms, and
/// [`Layout::decode`](crate::Layout::decode) its time, node and sequence.
///
/// ```
/// use nivis::Id;
///
/// let id: Id = "1541815603606036480".parse()?;
/// assert_eq!(id, Id::try_from(1541815603606036480_i64)?);
/// assert!(Id::try_from(-1_i64).is_err());
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "diesel",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel", diesel(sql_type = diesel::sql_types::BigInt))]
#[repr(transparent)]
pub struct Id(i64);

impl Id {
    /// The least ID, 0.
    pub const MIN: Self = Self(0);
    /// The greatest ID, `i64::MAX`.
    pub const MAX: Self = Self(i64::MAX);

    /// The ID as a signed integer, which is never negative.
    #[inline]
    pub const fn as_i64(self) -> i64 {
        self.0
    }

    /// The ID as an unsigned integer.
    #[inline]
    pub const fn as_u64(self) -> u64 {
        self.0.cast_unsigned()
    }

    /// Wraps bits that are known to leave the sign bit clear.
    #[inline]
    pub(crate) const fn from_bits(bits: u64) -> Self {
        Self(bits.cast_signed())
    }

    /// Diesel encodes from a reference.
    #[cfg(feature = "diesel")]
    pub(crate) const fn as_i64_ref(&self) -> &i64 {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.as_u64(), f)
    }
}

impl TryFrom<i64> for Id {
    type Error = Error;

    #[inline]
    fn try_from(value: i64) -> Result<Self, Error> {
        if value < 0 { Err(out_of_range(value.into())) } else { Ok(Self(value)) }
    }
}

impl TryFrom<u64> for Id {
    type Error = Error;

    #[inline]
    fn try_from(value: u64) -> Result<Self, Error> {
        i64::try_from(value).map(Self).map_err(|_| out_of_range(value.into()))
    }
}

impl From<Id> for i64 {
    fn from(id: Id) -> Self {
        id.as_i64()
    }
}

impl From<Id> for u64 {
    fn from(id: Id) -> Self {
        id.as_u64()
    }
}

#[cold]
fn out_of_range(value: i128) -> Error {
    let fault = if value < 0 { "negative" } else { "too large" };
    Error::new(ErrorKind::InvalidId, format!("{value} is {fault}: IDs run from 0 to {}", i64::MAX))
}
