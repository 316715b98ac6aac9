//! Makes serde read and write a field exactly as it does an `i64`, for data from before the field
//! was an [`Id`].
//!
//! Formats such as postcard and bincode write an `i64` and a `u64` differently, and do not say which
//! it was. Without this, such an `i64` is read as an ID of twice its value.
//!
//! The field can be an `Id`, a [`TypedId`](crate::TypedId), or an `Option` or `Vec` of those.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     #[serde(with = "nivis::as_i64")]
//!     id: nivis::Id,
//! }
//!
//! let stored = postcard::to_allocvec(&549778942823895041_i64)?;
//! assert_eq!(postcard::from_bytes::<Order>(&stored)?.id.as_i64(), 549778942823895041);
//! # Ok::<(), postcard::Error>(())
//! ```

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::sealed::{Form, Ids};
use crate::id::Id;

/// Writes each ID as an `i64`.
///
/// # Errors
/// Those of the serializer.
pub fn serialize<T: Ids, S: Serializer>(ids: &T, serializer: S) -> Result<S::Ok, S::Error> {
    ids.wrapped::<Signed>().serialize(serializer)
}

/// Reads each ID from an `i64`.
///
/// # Errors
/// If a value is negative, or is not an `i64`.
pub fn deserialize<'de, T: Ids, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::As::<Signed>::deserialize(deserializer).map(T::unwrapped)
}

struct Signed(Id);

impl Form for Signed {
    fn of(id: Id) -> Self {
        Self(id)
    }

    fn id(self) -> Id {
        self.0
    }
}

impl Serialize for Signed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_i64().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Signed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        i64::deserialize(deserializer)?.try_into().map(Self).map_err(de::Error::custom)
    }
}
