//! What the lease thread does to an engine. The files beside this one have the callers' side, and say what
//! the orderings protect.

use std::ops::Range;

use Ordering::Relaxed;

use super::Engine;
use super::pulse::HEAVY_SCORE;
use crate::clock::Reading;
use crate::error::Error;
use crate::lockfree::MOST_NODES;
use crate::lockfree::sync::Ordering;
use crate::sys::thread::Thread;
use crate::time::{Grant, LEAST_JUMP, LEAST_RESTORE, Micros, Now, Reach, Tick};

/// Nodes and ceilings.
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

    /// Adds a node whose lease covers `window`. Returns false if the node cannot be used yet.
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
        // See the top of `jumps.rs`.
        self.granted_jump.store(wall_minus_steady.0, Ordering::Release);
        // Relaxed: if this undoes a caller's newer wish, the next call makes it again.
        self.wanted_jump.store(wall_minus_steady.0, Ordering::Relaxed);
        // See the top of `jumps.rs`.
        self.jump_limit.store(jump_limit.0, Ordering::Release);
    }

    /// Returns a time that no ID can have reached. It also holds if a jump that the earlier reading `seen`
    /// showed is granted later.
    pub(crate) fn reach(&self, seen: Now) -> Reach {
        // Relaxed: only the lease thread writes `granted_jump`, and only the lease thread calls this
        // function.
        let (now, granted) = (self.now(), Micros(self.granted_jump.load(Ordering::Relaxed)));
        let wall = granted.max(seen.wall_minus_steady()) + now.steady + LEAST_JUMP;
        // Rare calls follow a small jump without a grant.
        let by_the_clock = wall + self.lead.most.max(LEAST_RESTORE);
        let time = by_the_clock.max(now.reached).max(self.lead.line_at(now.steady));
        Reach { time, margin: self.layout.tick + self.layout.tick }
    }

    pub(crate) fn set_lease_thread(&self, thread: &Thread) {
        self.lease_thread.get_or_init(|| thread.clone());
    }
}

/// What has happened since the lease thread's last review.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// Whether the engine has kept filling its ticks.
    pub(crate) is_sustained: bool,
    /// The most blocks of nodes that one tick has used.
    pub(crate) most_blocks: u64,
}

/// Growth; see `demand.rs`.
impl Engine {
    /// Call this after each change of the added nodes.
    fn note_the_growth(&self) {
        let is_fully_grown = self.word.added_nodes().count() >= MOST_NODES / 2;
        self.lead.is_fully_grown.store(is_fully_grown, Ordering::Relaxed);
    }

    pub(crate) fn has_sustained_demand(&self) -> bool {
        self.full_ticks.load(Ordering::Relaxed) >= self.sustained_ticks()
    }

    pub(crate) fn take_demand(&self) -> Demand {
        let is_sustained = self.full_ticks.swap(0, Ordering::Relaxed) >= self.sustained_ticks();
        Demand { is_sustained, most_blocks: self.word.take_most_nodes_used().max(1) }
    }
}

/// Whether the store answers; see `outage.rs`.
impl Engine {
    /// Runs `sleep`, which should take `time` at most.
    pub(crate) fn nap(&self, time: Micros, sleep: impl FnOnce()) {
        self.outage.nap_ends.store((self.source.wall() + time).0, Relaxed);
        sleep();
        self.forget_what_came_before_a_freeze();
        self.outage.nap_ends.store(Micros::MAX.0, Relaxed);
        self.notice_the_end_of_an_outage();
    }

    /// A call to the store begins, and is late after `time`.
    pub(crate) fn expect_an_answer(&self, time: Micros) {
        if self.outage.answer_due.load(Relaxed) != Micros::MIN.0 {
            self.outage.answer_due.store((self.source.steady() + time).0, Relaxed);
        }
    }

    pub(crate) fn note_a_contact(&self, has_failed: bool) {
        let due = if has_failed { Micros::MIN } else { Micros::MAX };
        self.outage.answer_due.store(due.0, Relaxed);
        self.notice_the_end_of_an_outage();
    }

    fn notice_the_end_of_an_outage(&self) {
        if self.can_go_on(self.now()) {
            self.end_the_outage();
        }
    }
}

/// The pulse, which only the lease thread writes; see `pulse.rs`.
impl Engine {
    /// Beats, if the load is heavy, and says how soon the next beat is due. Otherwise stops the pulse.
    pub(crate) fn beat(&self) -> Option<Micros> {
        let (wall, load) = (self.source.wall(), &self.load);
        let is_count_recent = (0..=1).contains(&(wall.as_millis() - load.milli.load(Relaxed)));
        if !is_count_recent || load.score.load(Relaxed) < HEAVY_SCORE {
            self.stop_the_pulse();
            return None;
        }
        // See the top of `pulse.rs`.
        self.pulse.0.store((self.pulse.0.load(Relaxed) + 1) | 1, Ordering::Release);
        Some(Micros::millis(wall.as_millis() + 1) - wall)
    }

    pub(crate) fn stop_the_pulse(&self) {
        if let Some(Reading(beat)) = self.pulse.beat() {
            self.pulse.0.store(beat + 1, Relaxed);
        }
    }
}
