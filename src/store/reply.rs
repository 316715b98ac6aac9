//! From what a client returns to what the lease protocol takes.

use std::error::Error as StdError;

use super::record::{Contents, Key};

/// An error and its causes, which clients often keep out of their own message.
pub(super) fn describe(error: &(dyn StdError + 'static)) -> String {
    let causes =
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

/// The entries that are ours. Text that is not UTF-8 is kept, to be reported as damaged.
pub(super) fn contents<T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (String, T)>) -> Contents {
    let text = |bytes: T| String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let texts =
        entries.into_iter().filter_map(|(name, bytes)| Some((Key::parse(&name)?, text(bytes))));
    Contents { texts: texts.collect(), ..Contents::default() }
}
