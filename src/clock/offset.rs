//! The offset that absorbs a clock rollback, and repays itself.
//!
//! It is a line that passes through the latest time reached and climbs at three quarters of
//! steady time. Generator time is the later of this line and the wall clock. A healthy wall
//! clock is always above the line; one that jumps back finds the line waiting, and gains a
//! quarter of a second on it each second.
//!
//! The line is only ever lifted to a time, so threads cannot race to add a rollback twice.
//! `Relaxed` suffices: the value stands alone, and a stale one only delays a caller, since the
//! word keeps IDs unique.

use crate::lockfree::sync::{AtomicI64, Ordering::Relaxed};
use crate::time::Micros;

#[derive(Debug)]
pub(crate) struct Offset {
    /// The line's height at steady time zero.
    base: AtomicI64,
}

impl Offset {
    pub(crate) fn new() -> Self {
        Self { base: AtomicI64::new(Micros::MIN.0) }
    }

    /// Lifts the line to pass through `time`.
    ///
    /// `steady` must be read after `time`. A thread that is descheduled between the two then
    /// offers a line too low, which is ignored, never one too high.
    #[inline]
    pub(crate) fn reach(&self, time: Micros, steady: Micros) {
        self.base.fetch_max((time - slowed(steady)).0, Relaxed);
    }

    #[inline]
    pub(crate) fn at(&self, steady: Micros) -> Micros {
        Micros(self.base.load(Relaxed)) + slowed(steady)
    }

    /// How long a line needs to climb by `height`, rounded up.
    pub(crate) fn time_to_climb(height: Micros) -> Micros {
        height.scaled(4, 3) + Micros(2)
    }
}

fn slowed(steady: Micros) -> Micros {
    steady.scaled(3, 4)
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn the_line_climbs_a_quarter_slow_from_the_highest_time_reached() {
        let offset = Offset::new();
        assert!(offset.at(Micros::secs(100)) < Micros::ZERO);
        offset.reach(Micros(10_000), Micros(400));
        offset.reach(Micros(5_000), Micros(800));
        assert_eq!(offset.at(Micros(400)), Micros(10_000));
        assert_eq!(offset.at(Micros(4_400)), Micros(13_000));
    }

    #[test]
    fn the_time_to_climb_is_enough_and_barely_more() {
        for (start, height) in (0..8).flat_map(|start| (1..50).map(move |height| (start, height))) {
            let (offset, start, height) = (Offset::new(), Micros(start), Micros(height));
            offset.reach(Micros::ZERO, start);
            let climbed = offset.at(start + Offset::time_to_climb(height));
            assert!(height <= climbed && climbed <= height + Micros(2), "{start:?} {height:?}");
        }
    }
}
