//! The nodes that leased generators use.

use std::ops::Range;
use std::sync::Arc;

use super::{Use, lock_unwatched};
use crate::engine::Engine;
use crate::time::Micros;

/// Keeps storeless generators off the nodes that `engine` is about to lease, and says what time
/// earlier storeless generators reached there. `None` if such a generator is still open.
pub(crate) fn exclude_storeless(engine: &Arc<Engine>, nodes: Range<u64>) -> Option<Micros> {
    let (geometry, uses) = (engine.layout().geometry(), &mut lock_unwatched().uses);
    let mut floor = Micros::ZERO;
    for used in
        uses.iter().filter(|used| used.storeless.is_some() && used.overlaps(geometry, &nodes))
    {
        if used.is_open() {
            return None;
        }
        floor = floor.max(geometry.start_of(used.end()));
    }
    for used in uses.iter_mut().filter(|used| Arc::ptr_eq(&used.engine, engine)) {
        used.may_have_moved = true;
    }
    // Of the leases that these nodes have had, only the one that got furthest still matters.
    let is_past = |used: &Use| {
        used.storeless.is_none()
            && !used.is_open()
            && (used.geometry, &used.nodes) == (geometry, &nodes)
    };
    let past: Vec<_> = uses.extract_if(.., |used| is_past(used)).collect();
    uses.extend(past.into_iter().max_by_key(Use::end));
    uses.push(Use {
        geometry,
        nodes,
        engine: engine.clone(),
        storeless: None,
        may_have_moved: false,
        in_parent: false,
    });
    Some(floor)
}
