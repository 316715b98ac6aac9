//! The one CAS loop.
//!
//! `Relaxed` throughout: the value is all that is shared here, and the CAS checks it.

use super::sync::{AtomicU64, Ordering};

/// Replaces `cell` by the value that `rule` makes of it, and returns the rule's result.
///
/// Only the first attempt is inlined, so that a caller's hot path is a straight line.
#[inline(always)]
pub(super) fn advance<T, E>(
    cell: &AtomicU64,
    rule: impl Fn(u64) -> Result<(u64, T), E> + Copy,
    after_lost_race: impl Fn(),
) -> Result<T, E> {
    match attempt(cell, rule)? {
        Some(result) => Ok(result),
        None => retry(cell, rule, after_lost_race),
    }
}

/// It goes round only when another thread has made progress.
#[cold]
#[inline(never)]
fn retry<T, E>(
    cell: &AtomicU64,
    rule: impl Fn(u64) -> Result<(u64, T), E> + Copy,
    after_lost_race: impl Fn(),
) -> Result<T, E> {
    loop {
        after_lost_race();
        if let Some(result) = attempt(cell, rule)? {
            return Ok(result);
        }
    }
}

/// `None` if another thread got there first.
#[inline(always)]
fn attempt<T, E>(
    cell: &AtomicU64,
    rule: impl Fn(u64) -> Result<(u64, T), E>,
) -> Result<Option<T>, E> {
    let old = cell.load(Ordering::Relaxed);
    let (new, result) = rule(old)?;
    let swap = cell.compare_exchange(old, new, Ordering::Relaxed, Ordering::Relaxed);
    Ok(swap.is_ok().then_some(result))
}
