//! IDs that say what they identify.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::str::FromStr;

use super::{Encoded, Format, Id};
use crate::error::Error;

/// The [`Id`] of a `T`, which cannot be passed for the ID of anything else.
///
/// It has the size, the text, the methods and the order of an `Id`, and works with serde, the schema crates
/// and the database crates in the same way. `T` can be any type, and needs no traits.
///
/// ```
/// struct Order { id: OrderId }
/// type OrderId = nivis::TypedId<Order>;
///
/// let ids = nivis::Generator::without_store(7)?;
/// let order = Order { id: ids.next_id()?.into() };
/// assert_eq!(order.id.to_string().parse::<OrderId>()?, order.id);
/// assert_eq!(ids.layout().decode(order.id.id())?.node(), 7);
/// # Ok::<(), nivis::Error>(())
/// ```
///
/// Mixing two kinds does not compile:
///
/// ```compile_fail,E0308
/// # struct Order; struct User;
/// fn cancel(order: nivis::TypedId<Order>) {}
/// cancel(nivis::TypedId::<User>::new(nivis::Id::MAX));
/// ```
#[cfg_attr(
    feature = "diesel",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel", diesel(sql_type = diesel::sql_types::BigInt))]
#[repr(transparent)]
pub struct TypedId<T> {
    id: Id,
    /// A function, so that the ID is `Send` and `Sync` whatever `T` is.
    of: PhantomData<fn() -> T>,
}

impl<T> TypedId<T> {
    /// As [`Id::MIN`].
    pub const MIN: Self = Self::new(Id::MIN);
    /// As [`Id::MAX`].
    pub const MAX: Self = Self::new(Id::MAX);

    /// Declares that `id` is the ID of a `T`. `id.into()` does the same.
    #[inline]
    pub const fn new(id: Id) -> Self {
        Self { id, of: PhantomData }
    }

    /// The ID without its type.
    #[inline]
    pub const fn id(self) -> Id {
        self.id
    }

    /// As [`Id::as_i64`].
    #[inline]
    pub const fn as_i64(self) -> i64 {
        self.id.as_i64()
    }

    /// As [`Id::as_u64`].
    #[inline]
    pub const fn as_u64(self) -> u64 {
        self.id.as_u64()
    }

    /// As [`Id::to_be_bytes`].
    #[inline]
    pub const fn to_be_bytes(self) -> [u8; 8] {
        self.id.to_be_bytes()
    }

    /// As [`Id::from_be_bytes`].
    ///
    /// # Errors
    /// If the highest bit is set.
    #[inline]
    pub fn from_be_bytes(bytes: [u8; 8]) -> Result<Self, Error> {
        Id::from_be_bytes(bytes).map(Self::new)
    }

    /// As [`Id::encode`].
    #[inline]
    pub fn encode(self, format: Format) -> Encoded {
        self.id.encode(format)
    }

    /// As [`Id::parse`].
    ///
    /// # Errors
    /// If the text is not an ID in that form.
    #[inline]
    pub fn parse(text: &str, format: Format) -> Result<Self, Error> {
        Id::parse(text, format).map(Self::new)
    }

    #[cfg(feature = "diesel")]
    pub(crate) const fn as_i64_ref(&self) -> &i64 {
        self.id.as_i64_ref()
    }
}

// Deriving these would demand the same traits of `T`.

impl<T> Copy for TypedId<T> {}

impl<T> Clone for TypedId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for TypedId<T> {
    fn default() -> Self {
        Self::MIN
    }
}

impl<T> Eq for TypedId<T> {}

impl<T> PartialEq for TypedId<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Ord for TypedId<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<T> PartialOrd for TypedId<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Hash for TypedId<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

macro_rules! format_as_id {
    ($($form:ident),*) => {$(
        impl<T> fmt::$form for TypedId<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$form::fmt(&self.id, f)
            }
        }
    )*};
}
format_as_id!(Debug, Display, LowerHex, UpperHex);

impl<T> FromStr for TypedId<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self::new)
    }
}

impl<T> From<Id> for TypedId<T> {
    fn from(id: Id) -> Self {
        Self::new(id)
    }
}

impl<T> From<TypedId<T>> for Id {
    fn from(typed: TypedId<T>) -> Self {
        typed.id
    }
}

macro_rules! convert_as_id {
    ($($plain:ty),*) => {$(
        impl<T> TryFrom<$plain> for TypedId<T> {
            type Error = Error;

            fn try_from(value: $plain) -> Result<Self, Error> {
                Id::try_from(value).map(Self::new)
            }
        }

        impl<T> From<TypedId<T>> for $plain {
            fn from(typed: TypedId<T>) -> Self {
                typed.id.into()
            }
        }
    )*};
}
convert_as_id!(i64, u64, String);

impl<T> TryFrom<&str> for TypedId<T> {
    type Error = Error;

    fn try_from(text: &str) -> Result<Self, Error> {
        text.parse()
    }
}
