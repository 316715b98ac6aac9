//! The lead: ticks that a burst borrows from the future, when the present tick is full.
//!
//! **A lead is for bursts, and buys nothing under a load that lasts.** So once a call has had to wait, no more
//! ticks are borrowed, and the lead is repaid as a clock rollback is. Each tick that is then left unfilled
//! may be borrowed again. A generator that has grown to its last doubling borrows nothing.
//!
//! The counts are `Relaxed`, and loom does not follow them: a wrong count only makes a call wait, or borrow,
//! a little longer.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering};

use super::Engine;
use crate::clock::Offset;
use crate::time::{Micros, Now, Tick};

#[derive(Debug)]
pub(super) struct Lead {
    /// The line through the latest borrowed tick. It tells a lead from a clock rollback, and lets a
    /// burst go on borrowing after a rollback.
    line: Offset,
    /// The user's limit.
    pub(super) most: Micros,
    /// How far ahead of the clock a tick may be borrowed at present.
    allowed: AtomicI64,
    /// The tick after the latest full tick.
    wanted: AtomicU64,
    pub(super) is_fully_grown: AtomicBool,
}

impl Lead {
    pub(super) fn new(most: Micros) -> Self {
        Self {
            line: Offset::new(),
            most,
            allowed: AtomicI64::new(most.0),
            wanted: AtomicU64::new(0),
            is_fully_grown: AtomicBool::new(false),
        }
    }

    pub(super) fn line_at(&self, steady: Micros) -> Micros {
        self.line.at(steady)
    }
}

impl Engine {
    /// A call needs the tick `wanted`, which is ahead of the clock. Says whether the call may have it.
    pub(super) fn borrow(&self, wanted: Tick, now: Now) -> bool {
        let (lead, start) = (&self.lead, self.layout.start_of(wanted));
        let mut allowed = Micros(lead.allowed.load(Ordering::Relaxed));
        let wanted_before = Tick(lead.wanted.fetch_max(wanted.0, Ordering::Relaxed));
        if wanted_before < wanted {
            let unfilled = start - self.layout.start_of(wanted_before.next());
            let most =
                if lead.is_fully_grown.load(Ordering::Relaxed) { Micros::ZERO } else { lead.most };
            allowed = most.min(allowed + unfilled);
            lead.allowed.store(allowed.0, Ordering::Relaxed);
            self.count_a_full_tick();
        }
        if start > (now.wall + allowed).max(lead.line.at(now.steady)) {
            lead.allowed.store(0, Ordering::Relaxed);
            return false;
        }
        // Before the CAS, so that no other thread takes the borrowed tick for a rollback.
        lead.line.reach(start, now.steady);
        true
    }
}
