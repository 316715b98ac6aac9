//! What serde does not tell about a format, read from the names of its types.
//!
//! Those names are not promised. If one changes, a number is refused with an error, or BSON gets a
//! string, which is still read; the tests use the real crates, so that we learn of it.

use std::any::type_name;

/// Formats whose numbers may have passed through JavaScript, and one that hides which it is.
const MAY_BE_ROUNDED: [&str; 5] = ["json", "sonic", "yaml", "wasm", "erased"];

/// BSON says that it is text when it goes through a `Document`, and binary otherwise. A filter must
/// match what was stored, so it gets an integer both ways. `E` is the format's error.
#[inline]
pub(super) fn is_bson<E>() -> bool {
    type_name::<E>().starts_with("bson::")
}

/// Whether a deserializer that says it is text holds exact numbers.
///
/// For a tagged enum or `#[serde(flatten)]`, serde first reads all into a buffer, which always says
/// that it is text. Only its error type is still that of the real format.
#[inline]
pub(super) fn has_exact_numbers<'de, D: serde::Deserializer<'de>>() -> bool {
    let (name, error) = (type_name::<D>(), type_name::<D::Error>());
    let is_buffer = (name.starts_with("serde::") || name.starts_with("serde_core::"))
        && name.contains("::Content");
    is_bson::<D::Error>() || (is_buffer && !MAY_BE_ROUNDED.iter().any(|it| error.contains(it)))
}
