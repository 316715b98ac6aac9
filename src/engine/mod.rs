//! The word and the clock together: everything that making an ID touches.
//!
//! | File | Has |
//! |---|---|
//! | `next` | The steps of making an ID. Read it first. |
//! | `shortcuts`, `pulse`, `ticker` | How a call learns the current tick without reading both clocks. |
//! | `now`, `jumps` | Reading both clocks; a clock rollback, and a jump forward. |
//! | `lead`, `demand` | What happens when a tick is full. |
//! | `outage`, `status` | Whether to wait for a lease, and what an engine says of itself. |
//! | `leased` | What the lease thread does to an engine. |

mod demand;
mod jumps;
mod lead;
#[cfg(feature = "store")]
mod leased;
mod next;
mod now;
mod outage;
mod pulse;
mod shortcuts;
mod status;
mod ticker;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use crossbeam_utils::CachePadded;
use lead::Lead;
#[cfg(feature = "store")]
pub(crate) use leased::Demand;
pub(crate) use next::Caller;
use outage::Outage;
use pulse::{Load, Pulse};
pub(crate) use ticker::start_ticker;

use crate::clock::{Announcement, AtomicHint, Clock, Mode, Offset, Source};
use crate::error::Error;
use crate::events::Events;
use crate::layout::Layout;
use crate::lockfree::sync::{AtomicBool, AtomicI64, Ordering};
use crate::lockfree::{Masks, Word};
use crate::sys::thread::Thread;
use crate::time::{LEAST_RESTORE, Micros, Tick};

/// The settings that decide an engine's IDs, apart from its node.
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
    /// On a node that the user has given, in this tick or later.
    Fixed { node: u64, floor: Tick },
    /// Right after the last value of an engine with the same nodes.
    After(u64),
}

/// `hint` and `word` share the one cache line that calls write to. The padding of the next field keeps
/// everything else off that line. Only step 3 of a call reads the fields after `source`.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Engine {
    hint: AtomicHint,
    word: Word,
    announcement: CachePadded<Announcement>,
    pulse: CachePadded<Pulse>,
    load: CachePadded<Load>,
    #[cfg(test)]
    mock_counter: Option<crate::clock::CycleCounter>,
    layout: Layout,
    source: Source,
    /// Gives the generator's time after a clock rollback, until the wall clock has caught up.
    offset: CachePadded<Offset>,
    lead: Lead,
    /// How many ticks were full since the lease thread's last review.
    full_ticks: AtomicU64,
    mode: Mode,
    /// The current tick, and the wall clock minus steady time, when the engine was built.
    first_tick: Tick,
    first_distance: Micros,
    /// IDs may follow a wall clock that is this far ahead of steady time. An engine without a store has no
    /// such limit.
    granted_jump: AtomicI64,
    /// The wall clock minus steady time as the latest call saw it, if that was more than the lease allows.
    wanted_jump: AtomicI64,
    /// If the wall clock gets further ahead of steady time than this, IDs stop until the store answers.
    jump_limit: AtomicI64,
    /// The thread that renews the lease, and the thread that announces ticks for the cached clock.
    lease_thread: OnceLock<Thread>,
    ticker: OnceLock<Thread>,
    /// Whether the ticker waits for a call to wake it.
    ticker_is_idle: AtomicBool,
    /// Set at the close. The word shows that too, but the ticker must not take its cache line from the callers.
    ticker_may_end: AtomicBool,
    forked: AtomicBool,
    outage: Outage,
    /// The counts have a cache line of their own, since waiting calls write to them.
    events: CachePadded<Events>,
}

impl Engine {
    /// Without a `start`, the engine makes no ID until it gets a lease.
    pub(crate) fn new(setup: &Setup, start: impl Into<Option<Start>>) -> Result<Self, Error> {
        let start = start.into();
        let Setup { layout, max_lead, clock: Clock { mode, .. }, .. } = *setup;
        let (source, offset) = (Source::new(&setup.clock), Offset::new());
        let built = now::read_clocks(&source, &offset);
        let tick = layout.checked_tick_at(built.wall)?;
        let masks = Masks::new(&layout, setup.node_count);
        let (last, ceiling, jump) = match start {
            Some(Start::Fixed { node, floor }) => {
                (masks.fresh(layout.place_node(node), floor, tick), Tick::MAX, Micros::MAX)
            }
            Some(Start::After(last)) => (Ok(last), Tick::MAX, Micros::MAX),
            None => (Ok(masks.unleased()), Tick(0), built.wall_minus_steady()),
        };
        let last = last.map_err(|_| Error::ended(layout.end()))?;
        let leased = start.is_none();
        let engine = Self {
            hint: AtomicHint::new(shortcuts::first_hint(mode, &layout)),
            word: Word::new(&layout, masks, last, ceiling),
            announcement: CachePadded::new(Announcement::new()),
            pulse: CachePadded::default(),
            load: CachePadded::default(),
            #[cfg(test)]
            mock_counter: None,
            layout,
            source,
            offset: CachePadded::new(offset),
            lead: Lead::new(max_lead),
            full_ticks: AtomicU64::new(0),
            mode,
            first_tick: tick,
            first_distance: built.wall_minus_steady(),
            granted_jump: AtomicI64::new(jump.0),
            wanted_jump: AtomicI64::new(jump.0),
            jump_limit: AtomicI64::new((jump + LEAST_RESTORE).0),
            lease_thread: OnceLock::new(),
            ticker: OnceLock::new(),
            ticker_is_idle: AtomicBool::new(false),
            ticker_may_end: AtomicBool::new(false),
            forked: AtomicBool::new(false),
            outage: Outage::default(),
            events: CachePadded::new(Events::new(built.wall_minus_steady())),
        };
        engine.inherit(masks.tick_of(last));
        if mode == Mode::Counting && !mode.needs_ticker(leased) {
            engine.announcement.set(Some(tick));
        }
        Ok(engine)
    }

    /// Makes generator time at least `floor`, by an offset if the wall clock is behind it.
    fn inherit(&self, floor: Tick) {
        self.offset.reach(self.layout.start_of(floor), self.source.steady());
    }

    /// Stops the engine for good, and returns the end of the last tick that it used.
    pub(crate) fn close(&self) -> Micros {
        let last = self.word.close();
        // Relaxed: the ticker is woken after this, and waking orders the two.
        self.ticker_may_end.store(true, Ordering::Relaxed);
        self.layout.start_of(self.masks().tick_of(last).next())
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.word.is_closed()
    }

    /// Stops an engine that a forked child has inherited.
    pub(crate) fn close_in_child(&self) {
        // Relaxed, here and in `is_forked`: the child has one thread at this point.
        self.forked.store(true, Ordering::Relaxed);
        self.close();
    }

    pub(crate) fn is_forked(&self) -> bool {
        self.forked.load(Ordering::Relaxed)
    }

    /// Stops the engine, and says how another one with the same nodes goes on after it.
    pub(crate) fn hand_over(&self) -> Start {
        self.close();
        Start::After(self.word.close())
    }

    pub(crate) fn events(&self) -> &Events {
        &self.events
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    #[inline]
    pub(crate) fn masks(&self) -> &Masks {
        self.word.masks()
    }

    /// The first of the engine's own nodes, which it has without growing.
    pub(crate) fn node(&self) -> u64 {
        self.layout.node_of(self.word.node_bits())
    }

    /// The first node of each block that the engine makes IDs on.
    fn blocks(&self) -> impl Iterator<Item = u64> {
        let added = self.word.added_nodes().map(|bits| self.layout.node_of(bits));
        std::iter::once(self.node()).chain(added)
    }

    fn block_width(&self) -> u64 {
        self.layout.node_of(self.masks().end_of_block(0)) + 1
    }

    /// How many nodes the engine makes IDs on.
    pub(crate) fn node_count(&self) -> u64 {
        self.blocks().count() as u64 * self.block_width()
    }

    pub(crate) fn has_node(&self, node: u64) -> bool {
        self.blocks().any(|first| (first..first + self.block_width()).contains(&node))
    }

    /// False if the engine is closed, has no lease yet, or is on a test's clock.
    pub(crate) fn is_in_real_use(&self) -> bool {
        self.is_on_a_real_clock() && !self.is_closed() && self.word.ceiling() > Tick(0)
    }

    pub(crate) fn is_on_a_real_clock(&self) -> bool {
        matches!(self.source, Source::System { .. })
    }

    /// Wakes one of the engine's threads. A forked child does not have those threads, so there it does
    /// nothing.
    fn wake(&self, thread: &OnceLock<Thread>) {
        if let Some(thread) = thread.get().filter(|_| !self.is_forked()) {
            thread.unpark();
        }
    }

    pub(crate) fn first_unused_tick(&self) -> Tick {
        self.word.tick().next()
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests;

/// For the tests of other modules, and loom's.
#[cfg(test)]
impl Engine {
    pub(crate) fn with_counter(self, counter: quanta::Clock) -> Self {
        Self { mock_counter: Some(crate::clock::CycleCounter::new(counter)), ..self }
    }

    pub(crate) fn word(&self) -> &Word {
        &self.word
    }

    /// What a restored memory image holds: the same state, from now on apart.
    pub(crate) fn copy(&self, setup: &Setup) -> Self {
        let word = self.word.copy(&self.layout);
        let [granted_jump, jump_limit] = [&self.granted_jump, &self.jump_limit]
            .map(|value| AtomicI64::new(value.load(Ordering::Relaxed)));
        Self { word, granted_jump, jump_limit, ..Self::new(setup, None).unwrap() }
    }
}
