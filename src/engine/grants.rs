//! Receiving a lease: a node, a ceiling, and leave to follow a forward jump of the clock.
//!
//! The orderings protect this: **who follows a jump sees the ceiling that covers it,** so a jump
//! causes no error. The jump is granted with `Release` after the ceiling, and read with `Acquire`.
//!
//! And this: **who sees a later jump limit sees the node and the jump that came with it,** so a
//! restored snapshot makes no ID of its old node and time. The limit is set last,
//! with `Release`, and read first, with `Acquire`.

use std::ops::Range;

use super::Engine;
use crate::clock::Mode;
use crate::error::Error;
use crate::lockfree::sync::Ordering;
use crate::sys::thread::Thread;
use crate::time::{Grant, LEAST_JUMP, LEAST_RESTORE, Micros, Now, Reach, Tick};

impl Engine {
    /// Goes on with another node, leased for `floor..ceiling`.
    pub(crate) fn move_to(&self, node: u64, floor: Micros, ceiling: Micros) -> Result<(), Error> {
        self.end_the_outage();
        let [floor, ceiling] = [floor, ceiling].map(|time| self.layout.tick_from(time));
        let moved =
            self.word.move_to(self.layout.place_node(node), floor, ceiling, self.first_tick);
        self.inherit(moved.map_err(|refusal| self.explain(refusal, self.now()))?);
        Ok(())
    }

    /// Makes no more IDs until the next move. The engine must have no added nodes.
    pub(crate) fn end_the_lease(&self) {
        let word = &self.word;
        // A word that cannot move is closed, or in the layout's last tick.
        if word.move_to(word.node_bits(), Tick(0), word.tick(), self.first_tick).is_err() {
            self.close();
        }
    }

    /// Also uses this node, whose lease covers `window`. Says whether it can.
    pub(crate) fn add_node(&self, node: u64, window: Range<Micros>) -> bool {
        let window = self.layout.tick_from(window.start)..self.layout.tick_from(window.end);
        let is_added = self.word.add_node(self.layout.place_node(node), window);
        self.note_the_growth();
        is_added
    }

    /// The lease of each added node now reaches this far.
    pub(crate) fn extend_added_nodes(&self, ceiling: Micros) {
        self.word.raise_added(self.layout.tick_from(ceiling));
    }

    /// Stops using an added node, and returns a time that none of its IDs has reached.
    pub(crate) fn remove_node(&self, node: u64) -> Micros {
        let unused = self.word.remove_node(self.layout.place_node(node));
        self.note_the_growth();
        self.layout.start_of(unused)
    }

    /// Publishes a longer lease.
    pub(crate) fn extend(&self, Grant { ceiling, wall_minus_steady, jump_limit }: Grant) {
        self.end_the_outage();
        self.word.raise(self.layout.tick_from(ceiling));
        // See the top of the file.
        self.granted_jump.store(wall_minus_steady.0, Ordering::Release);
        // Relaxed: if this undoes a caller's newer wish, the next call makes it again.
        self.wanted_jump.store(wall_minus_steady.0, Ordering::Relaxed);
        // See the top of the file.
        self.jump_limit.store(jump_limit.0, Ordering::Release);
    }

    /// How far IDs can have got, also once the clocks of the earlier reading `seen` are granted.
    pub(crate) fn reach(&self, seen: Now) -> Reach {
        // Relaxed: only the lease's thread writes it, and calls this.
        let (now, granted) = (self.now(), Micros(self.granted_jump.load(Ordering::Relaxed)));
        let wall = granted.max(seen.wall_minus_steady()) + now.steady + LEAST_JUMP;
        // Rare calls follow a small jump without a grant.
        let by_the_clock = wall + self.lead.most.max(LEAST_RESTORE);
        let time = by_the_clock.max(now.reached).max(self.lead.line_at(now.steady));
        Reach { time, margin: self.layout.tick + self.layout.tick }
    }

    pub(super) fn jump_limit(&self) -> Micros {
        // See the top of the file.
        Micros(self.jump_limit.load(Ordering::Acquire))
    }

    /// Whether the wall clock has made a jump that was not granted when `followed` was worked out.
    pub(super) fn has_left_out_a_jump(&self, seen: Now, followed: Now) -> bool {
        match self.mode {
            // It leaves out granted jumps too. Relaxed: the jump limit orders what matters.
            Mode::Counting => seen.has_jumped(Micros(self.granted_jump.load(Ordering::Relaxed))),
            _ => followed.wall != seen.wall,
        }
    }

    /// `now` as IDs follow it: as the clock mode sees it, and without a jump that is not granted.
    #[inline]
    pub(super) fn followed(&self, now: Now) -> Now {
        // See the top of the file.
        let granted = Micros(self.granted_jump.load(Ordering::Acquire));
        self.mode.view(now, self.first_distance).without_jump(granted)
    }

    pub(super) fn is_jump_wanted(&self, now: Now) -> bool {
        // Relaxed, here and below: the lease thread only needs to see it soon.
        !now.has_jumped(Micros(self.wanted_jump.load(Ordering::Relaxed)))
    }

    /// Asks the lease thread, once, for a jump that a call has met.
    pub(super) fn ask_for_jump(&self, now: Now) {
        let now = self.mode.view(now, self.first_distance);
        if !self.is_jump_wanted(now) {
            self.wanted_jump.store(now.wall_minus_steady().0, Ordering::Relaxed);
            self.wake_lease_thread();
        }
    }

    pub(crate) fn set_lease_thread(&self, thread: &Thread) {
        self.lease_thread.get_or_init(|| thread.clone());
    }

    pub(crate) fn wake_lease_thread(&self) {
        self.wake(&self.lease_thread);
    }
}
