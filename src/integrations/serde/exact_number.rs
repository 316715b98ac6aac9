//! Makes serde treat a field as an [`ExactNumber`], without changing the field's type.
//!
//! The field can be an [`Id`], a [`TypedId`], or an `Option` or `Vec` of those.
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

use sealed::Ids;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ExactNumber;
use crate::id::{Id, TypedId};

/// Writes each ID as a bare number.
///
/// # Errors
/// Those of the serializer.
pub fn serialize<T: Ids, S: Serializer>(ids: &T, serializer: S) -> Result<S::Ok, S::Error> {
    ids.to_exact().serialize(serializer)
}

/// Reads each ID from a bare number; in a text format, also from a string.
///
/// # Errors
/// If a value is not a whole number from 0 to `i64::MAX`.
pub fn deserialize<'de, T: Ids, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::Exact::deserialize(deserializer).map(T::from_exact)
}

mod sealed {
    /// A type that holds IDs, and its twin that holds an `ExactNumber` for each.
    pub trait Ids {
        type Exact: serde::Serialize + serde::de::DeserializeOwned;

        fn to_exact(&self) -> Self::Exact;
        fn from_exact(exact: Self::Exact) -> Self;
    }
}

macro_rules! as_exact_number {
    ($id:ty $(, $of:ident)?) => {
        impl<$($of)?> Ids for $id {
            type Exact = ExactNumber;

            fn to_exact(&self) -> ExactNumber {
                ExactNumber((*self).into())
            }

            fn from_exact(exact: ExactNumber) -> Self {
                exact.0.into()
            }
        }
    };
}
as_exact_number!(Id);
as_exact_number!(TypedId<T>, T);

impl<T: Ids> Ids for Option<T> {
    type Exact = Option<T::Exact>;

    fn to_exact(&self) -> Self::Exact {
        self.as_ref().map(T::to_exact)
    }

    fn from_exact(exact: Self::Exact) -> Self {
        exact.map(T::from_exact)
    }
}

impl<T: Ids> Ids for Vec<T> {
    type Exact = Vec<T::Exact>;

    fn to_exact(&self) -> Self::Exact {
        self.iter().map(T::to_exact).collect()
    }

    fn from_exact(exact: Self::Exact) -> Self {
        exact.into_iter().map(T::from_exact).collect()
    }
}
