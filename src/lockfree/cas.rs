//! The one CAS loop.
//!
//! The CAS is `Relaxed`, since it checks the value itself. The load is `Acquire`, so that the rule sees
//! the nodes and the ceiling that the lease thread published with the value, as `word/leased.rs` explains.

use super::sync::{AtomicU64, Ordering};

/// Replaces the value of `cell` by the value that `rule` makes of it, and returns the rule's result. The
/// loop repeats only when another thread has made progress.
#[inline(always)]
pub(super) fn advance<T, E>(
    cell: &AtomicU64,
    rule: impl Fn(u64) -> Result<(u64, T), E>,
    before_each_attempt: impl Fn(),
) -> Result<T, E> {
    loop {
        before_each_attempt();
        if let Some(result) = attempt(cell, &rule)? {
            return Ok(result);
        }
    }
}

/// One round of the loop. `None` if another thread got there first.
#[inline(always)]
pub(super) fn attempt<T, E>(
    cell: &AtomicU64,
    rule: impl Fn(u64) -> Result<(u64, T), E>,
) -> Result<Option<T>, E> {
    // See the top of the file.
    let old = cell.load(Ordering::Acquire);
    let (new, result) = rule(old)?;
    let swap = cell.compare_exchange(old, new, Ordering::Relaxed, Ordering::Relaxed);
    Ok(swap.is_ok().then_some(result))
}
