//! What the first user of a namespace writes: its layout, and in a directory where claims start.

use crate::error::{Error, ErrorKind};
use crate::layout::Layout;
use crate::store::record::{self, Contents, Key, Swap};

/// The layout comes first, so that a read which shows it also shows the start.
pub(super) const KEYS: [Key; 2] = [Key::Layout, Key::Start];

/// A new directory starts at one of this many nodes, by chance. Two machines that should
/// share a store, and have a directory each, then rarely meet.
const STARTS: u64 = 928;
/// Other generators have the nodes below this by default.
const FIRST_START: u64 = 32;

/// The next write that gives a new namespace its layout. `start` is a random number for a
/// directory, and `None` for a server.
///
/// It fails if the namespace has another layout.
pub(super) fn prepare(
    contents: &Contents,
    layout: &Layout,
    start: Option<u64>,
) -> Result<Option<Swap>, Error> {
    let ours = layout.geometry();
    let Some(text) = contents.texts.get(&Key::Layout) else {
        return Ok(Some(match start.filter(|_| !contents.texts.contains_key(&Key::Start)) {
            Some(random) => {
                contents.set(Key::Start, record::start_text(FIRST_START + random % STARTS))
            }
            None => contents.set(Key::Layout, record::layout_text(&ours)),
        }));
    };
    let theirs = record::parse_layout(text)?.geometry();
    if theirs != ours {
        let message = format!(
            "the namespace has the layout {theirs}, and not {ours}; use that layout, or another namespace"
        );
        return Err(Error::new(ErrorKind::LayoutMismatch, message));
    }
    Ok(None)
}

/// Where a directory's claims start. Without a record of that, it is the lowest node.
pub(super) fn start(contents: &Contents) -> Result<u64, Error> {
    contents.texts.get(&Key::Start).map_or(Ok(0), |text| record::parse_start(text))
}
