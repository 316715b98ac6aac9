//! Forward jumps of the wall clock. A leased engine follows a jump only once its lease has granted the jump.
//!
//! The orderings protect this: **who follows a jump sees the ceiling that covers it,** so a jump
//! causes no error. The jump is granted with `Release` after the ceiling, and read with `Acquire`.
//!
//! And this: **who sees a later jump limit sees the node and the jump that came with it,** so a
//! restored snapshot makes no ID of its old node and time. The limit is set last,
//! with `Release`, and read first, with `Acquire`.

use super::Engine;
use crate::clock::Mode;
use crate::lockfree::sync::Ordering;
use crate::time::{Micros, Now};

impl Engine {
    pub(super) fn jump_limit(&self) -> Micros {
        // See the top of the file.
        Micros(self.jump_limit.load(Ordering::Acquire))
    }

    /// Whether the wall clock has made a jump that was not granted when `followed` was worked out.
    pub(super) fn has_left_out_a_jump(&self, seen: Now, followed: Now) -> bool {
        match self.mode {
            // The counting clock leaves out granted jumps too, so `followed` cannot tell. Relaxed: the jump
            // limit orders what matters.
            Mode::Counting => seen.has_jumped(Micros(self.granted_jump.load(Ordering::Relaxed))),
            _ => followed.wall != seen.wall,
        }
    }

    /// Returns the time that new IDs follow: `now` as the clock mode sees it, without a jump that the lease
    /// has not granted.
    #[inline]
    pub(super) fn followed(&self, now: Now) -> Now {
        // See the top of the file.
        let granted = Micros(self.granted_jump.load(Ordering::Acquire));
        self.mode.view(now, self.first_distance).without_jump(granted)
    }

    pub(super) fn is_jump_wanted(&self, now: Now) -> bool {
        // Relaxed, here and below: the lease thread only needs to see the wish soon.
        !now.has_jumped(Micros(self.wanted_jump.load(Ordering::Relaxed)))
    }

    /// A call has met a jump. The first such call wakes the lease thread, which decides whether to grant
    /// the jump.
    pub(super) fn ask_for_jump(&self, now: Now) {
        let now = self.mode.view(now, self.first_distance);
        if !self.is_jump_wanted(now) {
            self.wanted_jump.store(now.wall_minus_steady().0, Ordering::Relaxed);
            self.wake_lease_thread();
        }
    }

    pub(crate) fn wake_lease_thread(&self) {
        self.wake(&self.lease_thread);
    }
}
