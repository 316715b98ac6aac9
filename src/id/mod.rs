//! The ID itself.

mod alphabet;
mod decimal;
#[cfg(feature = "public-id")]
mod public;
mod text;
mod typed;

use std::fmt;

#[cfg(feature = "public-id")]
pub use public::{Keyring, PublicId};
pub use text::{Encoded, Format};
pub use typed::TypedId;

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
///
/// The default is [`Id::MIN`], so that a row type can derive `Default`. It is a placeholder, and no new ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

    /// The ID with this value; `None` if the value is above `i64::MAX`.
    ///
    /// ```
    /// const SYSTEM_USER: nivis::Id = nivis::Id::new(1541815603606036480).unwrap();
    /// assert_eq!(format!("{SYSTEM_USER:x}"), "1565a11f6217a000");
    /// ```
    #[inline]
    pub const fn new(value: u64) -> Option<Self> {
        if value.cast_signed() < 0 { None } else { Some(Self::from_bits(value)) }
    }

    /// The ID as eight bytes, highest first. They sort as the IDs do, so they suit a key-value store.
    ///
    /// ```
    /// let id = nivis::Generator::without_store(7)?.next_id()?;
    /// assert_eq!(nivis::Id::from_be_bytes(id.to_be_bytes())?, id);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    #[inline]
    pub const fn to_be_bytes(self) -> [u8; 8] {
        self.0.to_be_bytes()
    }

    /// Reads what [`to_be_bytes`](Self::to_be_bytes) wrote.
    ///
    /// # Errors
    /// If the highest bit is set.
    #[inline]
    pub fn from_be_bytes(bytes: [u8; 8]) -> Result<Self, Error> {
        u64::from_be_bytes(bytes).try_into()
    }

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

impl fmt::LowerHex for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.0, f)
    }
}

impl fmt::UpperHex for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&self.0, f)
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
