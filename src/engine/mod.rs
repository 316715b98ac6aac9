//! The word and the clock together: everything that making an ID touches.

mod report;
mod take;
mod ticker;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::thread::Thread;

use crossbeam_utils::CachePadded;

pub(crate) use ticker::start_ticker;

use crate::clock::{Clock, Gate, Kind, Offset, Source};
use crate::error::Error;
use crate::events;
use crate::layout::Layout;
use crate::step::Shape;
use crate::units::{Micros, Tick};
use crate::word::Word;

/// What decides an engine's IDs, apart from its node.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) layout: Layout,
    pub(crate) node_count: u64,
    pub(crate) clock: Clock,
    pub(crate) max_lead: Micros,
}

/// Where a new engine goes on from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Start {
    /// On a node that the user vouches for, in this tick or later.
    Fixed { node: u64, floor: Tick },
    /// Right after the last value of an engine with the same nodes.
    After(u64),
    /// Nowhere, until [`Engine::move_to`] gives it a lease.
    Unleased,
}

#[derive(Debug)]
pub(crate) struct Engine {
    pub(crate) word: Word,
    pub(crate) gate: Gate,
    pub(crate) layout: Layout,
    pub(crate) source: Source,
    max_lead: Micros,
    /// With a counting clock: its first tick, and the wall clock less steady time back then.
    counting: Option<(Tick, Micros)>,
    /// Written about once a tick, so kept off the lines that every call reads.
    lines: CachePadded<Lines>,
    /// The wall clock less steady time, as the store last granted it. Without a lease, no limit.
    granted_skew: AtomicI64,
    /// The same as the latest call saw it, if that was more.
    wanted_skew: AtomicI64,
    /// The thread that renews the lease.
    pub(crate) keeper: OnceLock<Thread>,
    forked: AtomicBool,
    pub(crate) steps: events::StepWatch,
}

#[derive(Debug)]
struct Lines {
    /// Generator time while the wall clock is behind it.
    time: Offset,
    /// The same for borrowed ticks. Without it, a step back during a lead would stall callers
    /// until generator time had caught up with the word.
    lead: Offset,
}

impl Engine {
    pub(crate) fn new(setup: &Setup, start: Start) -> Result<Self, Error> {
        let Setup { layout, max_lead, .. } = *setup;
        let (gate, source) = (Gate::new(setup.clock.kind), Source::new(&setup.clock));
        let (wall, steady) = source.read();
        let now = layout.checked_tick_at(wall)?;
        let shape = Shape::new(&layout, setup.node_count);
        let (last, ceiling) = match start {
            Start::Fixed { node, floor } => {
                (shape.fresh(layout.place_node(node), floor, now), Tick::MAX)
            }
            Start::After(last) => (Ok(last), Tick::MAX),
            Start::Unleased => (shape.fresh(0, Tick(0), now), Tick(0)),
        };
        let last = last.map_err(|_| Error::ended(layout.end()))?;
        let skew = if matches!(start, Start::Unleased) { wall - steady } else { Micros::MAX };
        let engine = Self {
            word: Word::new(shape, last, ceiling),
            gate,
            layout,
            source,
            max_lead,
            counting: (setup.clock.kind == Kind::Counting).then_some((now, wall - steady)),
            lines: CachePadded::new(Lines { time: Offset::new(), lead: Offset::new() }),
            granted_skew: AtomicI64::new(skew.0),
            wanted_skew: AtomicI64::new(skew.0),
            keeper: OnceLock::new(),
            forked: AtomicBool::new(false),
            steps: events::StepWatch::new(wall - steady),
        };
        engine.inherit(shape.tick_of(last));
        Ok(engine)
    }

    /// Goes on with another node, leased for `floor..ceiling`.
    pub(crate) fn move_to(&self, node: u64, floor: Micros, ceiling: Micros) -> Result<(), Error> {
        let [floor, ceiling] = [floor, ceiling].map(|time| self.layout.tick_from(time));
        let moved = self.word.move_to(self.layout.place_node(node), floor, ceiling);
        self.inherit(moved.map_err(|refusal| self.explain(refusal, self.read()))?);
        Ok(())
    }

    /// Publishes a longer lease, granted for a wall clock that is `skew` ahead of steady time.
    pub(crate) fn extend(&self, ceiling: Micros, skew: Micros) {
        self.word.raise(self.layout.tick_from(ceiling));
        // Release: see `Engine::read`.
        self.granted_skew.store(skew.0, Ordering::Release);
        // Relaxed: if this undoes a caller's newer wish, the next call makes it again.
        self.wanted_skew.store(skew.0, Ordering::Relaxed);
    }

    /// Makes generator time at least `floor`, by an offset if the wall clock is behind it.
    fn inherit(&self, floor: Tick) {
        self.lines.time.reach(self.layout.start_of(floor), self.source.steady());
    }

    /// Stops the engine, and returns the end of the last tick that it used.
    pub(crate) fn shut(&self) -> Micros {
        self.layout.start_of(self.word.shape.tick_of(self.word.shut()).next())
    }

    /// Stops an engine that a forked child has inherited.
    pub(crate) fn disown(&self) {
        // Relaxed, here and in `is_forked`: the child has one thread at this point.
        self.forked.store(true, Ordering::Relaxed);
        self.word.shut();
    }

    pub(crate) fn is_forked(&self) -> bool {
        self.forked.load(Ordering::Relaxed)
    }

    pub(crate) fn wake_keeper(&self) {
        if let Some(keeper) = self.keeper.get().filter(|_| !self.is_forked()) {
            keeper.unpark();
        }
    }

    pub(crate) fn node(&self) -> u64 {
        self.layout.node_of(self.word.shape.node_bits(self.word.state()))
    }

    /// The end of the lease; the end of all time without one.
    fn ceiling(&self) -> Micros {
        self.layout.start_of(self.word.ceiling())
    }

    fn word_tick(&self) -> Tick {
        self.word.shape.tick_of(self.word.state())
    }
}

#[cfg(test)]
impl Engine {
    /// What a restored memory image holds: the same state, from now on apart.
    pub(crate) fn copy(&self, setup: &Setup) -> Self {
        let copy = Self::new(setup, Start::Unleased).unwrap();
        let word = Word::new(self.word.shape, self.word.state(), self.word.ceiling());
        let granted_skew = self.granted_skew.load(Ordering::Relaxed).into();
        let copy = Self { word, granted_skew, ..copy };
        copy.inherit(copy.word_tick());
        copy
    }
}

#[cfg(test)]
mod tests;
