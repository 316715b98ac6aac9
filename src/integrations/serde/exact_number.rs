//! Makes serde treat a field as an [`ExactNumber`], without changing the field's type.
//!
//! The field can be an [`Id`](crate::Id), a [`TypedId`](crate::TypedId), or an `Option` or `Vec` of those.
//!
//! ```
//! type OrderId = nivis::TypedId<Order>;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     #[serde(with = "nivis::exact_number")]
//!     id: OrderId,
//!     #[serde(default, with = "nivis::exact_number")]
//!     replaces: Option<OrderId>,
//! }
//!
//! let order: Order = serde_json::from_str(r#"{"id":"1541815603606036481"}"#)?;
//! assert_eq!(serde_json::to_string(&order)?, r#"{"id":1541815603606036481,"replaces":null}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ExactNumber;
use super::sealed::Ids;

/// Writes each ID as a bare number.
///
/// # Errors
/// Those of the serializer.
pub fn serialize<T: Ids, S: Serializer>(ids: &T, serializer: S) -> Result<S::Ok, S::Error> {
    ids.wrapped::<ExactNumber>().serialize(serializer)
}

/// Reads each ID from a bare number; in a text format, also from a string.
///
/// # Errors
/// If a value is not a whole number from 0 to `i64::MAX`.
pub fn deserialize<'de, T: Ids, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::As::<ExactNumber>::deserialize(deserializer).map(T::unwrapped)
}
