//! The word: the `AtomicU64` that holds the last ID, timestamp and sequence together.
//!
//! Uniqueness and order need only the word's own modification order, which every ordering gives. The
//! stronger orderings here are for a change of nodes, as `leased.rs` explains.

mod growth;
#[cfg(feature = "store")]
mod leased;
mod node_set;

#[cfg(feature = "store")]
pub(crate) use node_set::MOST_NODES;
use node_set::NodeSet;

use super::back_off::BackOff;
use super::busy::{Busy, SAMPLE_EVERY};
use super::cas::{advance, attempt};
use super::rule::{Bounds, CLOSED, Masks, Refusal, Run};
use super::sync::{AtomicU64, Ordering};
use crate::layout::Layout;
use crate::time::Tick;

/// Set in the ceiling while there are several nodes.
const GROWN: u64 = 1 << 63;

/// The engine gives the word a cache line of its own. All that a successful call reads is in the first 56
/// bytes.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Word {
    last: AtomicU64,
    /// The first tick that is past the layout's end, or past the lease of the generator's own node. Only a
    /// move lowers the ceiling.
    ceiling: AtomicU64,
    masks: Masks,
    busy: Busy,
    back_off: BackOff,
    /// Empty unless the generator has grown.
    nodes: NodeSet,
}

impl Word {
    pub(crate) fn new(layout: &Layout, masks: Masks, last: u64, ceiling: Tick) -> Self {
        let (last, back_off) = (AtomicU64::new(last), BackOff::new(layout.tick));
        let (busy, nodes) = (Busy::default(), NodeSet::new());
        let word = Self { last, ceiling: AtomicU64::new(0), masks, busy, back_off, nodes };
        word.raise(ceiling);
        word
    }

    /// Up to `want` IDs. A refusal changes nothing.
    pub(crate) fn next_run(&self, bounds: Bounds, want: u64) -> Result<Run, Refusal> {
        match attempt(&self.last, |last| self.rule(last, bounds, want))? {
            Some(run) => Ok(run),
            None => self.next_run_after_lost_race(bounds, want),
        }
    }

    /// One ID, when the clock is in the tick `now`. This is the part of [`Self::next_run`] that is worth
    /// inlining: the first attempt, on the word's present node.
    #[inline(always)]
    pub(super) fn next_at_once(&self, now: Tick) -> Option<u64> {
        let id = attempt(
            &self.last,
            #[inline(always)]
            |last| self.rule_for_one_id(last, now),
        );
        match id.ok()? {
            None => self.next_id_after_lost_race(now),
            id => id,
        }
    }

    /// Returns the first ID of the tick `now`, if this call is the one that opens the tick. That ID is
    /// below every run of the tick, so any caller may have it, whichever run the caller holds.
    #[inline(always)]
    pub(super) fn open(&self, now: Tick) -> Option<u64> {
        let opened = attempt(
            &self.last,
            #[inline(always)]
            |last| match self.masks.tick_of(last) < now {
                true => self.rule_for_one_id(last, now),
                false => Err(()),
            },
        );
        opened.ok()?
    }

    #[inline(always)]
    pub(crate) fn is_busy(&self) -> bool {
        self.busy.covers(self.last())
    }

    /// Whether a call in the tick `now` takes a run. A busy tick does not make the next one busy.
    pub(super) fn is_busy_in(&self, now: Tick) -> bool {
        self.is_busy() && now <= self.tick()
    }

    pub(crate) fn mark_busy(&self, id: u64) {
        self.busy.mark(&self.masks, id);
    }

    /// Takes note of every 64th ID, to find out whether its tick is busy.
    pub(crate) fn note_a_sample(&self, id: u64) {
        self.busy.sample(&self.masks, id);
    }

    /// As [`Self::next_at_once`], and it takes note of samples.
    #[inline(never)]
    pub(super) fn next_towards_busy(&self, now: Tick) -> Option<u64> {
        let id = self.next_at_once(now)?;
        if self.masks.is_multiple(id, SAMPLE_EVERY) {
            self.note_a_sample(id);
        }
        Some(id)
    }

    #[cold]
    #[inline(never)]
    fn next_id_after_lost_race(&self, now: Tick) -> Option<u64> {
        Some(self.next_run_after_lost_race(Bounds::at(now), 1).ok()?.first)
    }

    #[cold]
    #[inline(never)]
    fn next_run_after_lost_race(&self, bounds: Bounds, want: u64) -> Result<Run, Refusal> {
        let back_off = || self.back_off.after_lost_race(&self.masks, self.last());
        advance(&self.last, |last| self.rule(last, bounds, want), back_off)
    }

    #[inline(always)]
    fn rule(&self, last: u64, bounds: Bounds, want: u64) -> Result<(u64, Run), Refusal> {
        let run = match self.masks.next_run(last, bounds, || self.ceiling_unless_grown(), want) {
            Err(Refusal::Ceiling | Refusal::Ended) => self.rule_for_any_nodes(last, bounds, want),
            other => other,
        }?;
        Ok((run.last, run))
    }

    #[inline(always)]
    fn rule_for_one_id(&self, last: u64, now: Tick) -> Result<(u64, u64), ()> {
        match self.masks.next_run(last, Bounds::at(now), || self.ceiling_unless_grown(), 1) {
            Ok(run) => Ok((run.last, run.last)),
            Err(_) => Err(()),
        }
    }

    /// Zero with several nodes, so that the plain rule only goes on within its node and tick.
    #[inline(always)]
    fn ceiling_unless_grown(&self) -> Tick {
        Tick(self.marked_ceiling().cast_signed().max(0).cast_unsigned())
    }

    /// Publishes a ceiling that the store has recorded for its own node.
    pub(crate) fn raise(&self, ceiling: Tick) {
        let (old, new) = (self.marked_ceiling(), ceiling.min(self.masks.last_tick.next()).0);
        self.set_ceiling(old.max(new | (old & GROWN)));
    }

    /// Only one thread at a time calls this function, so a plain store loses no change.
    fn set_ceiling(&self, marked: u64) {
        // See the top of `leased.rs`.
        self.ceiling.store(marked, Ordering::Release);
    }

    /// Stops the word for good, and returns its last value.
    pub(crate) fn close(&self) -> u64 {
        // Relaxed: every CAS is either before this in the word's order, or fails.
        self.last.fetch_or(CLOSED, Ordering::Relaxed) & !CLOSED
    }

    pub(crate) fn is_full(&self) -> bool {
        let last = self.last();
        last == self.masks.end_of_block(last)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.last() & CLOSED != 0
    }

    /// Whether a held run may still be used. `end_of_tick` is [`Masks::end_of_tick`] of the run. A later
    /// tick, a move and a close all make the word larger than that value.
    #[inline(always)]
    pub(super) fn is_within(&self, end_of_tick: u64) -> bool {
        self.last() <= end_of_tick
    }

    #[inline(always)]
    pub(crate) fn last(&self) -> u64 {
        // Relaxed: a change that happened before this call is seen, and no more is promised.
        self.last.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub(crate) fn tick(&self) -> Tick {
        self.masks.tick_of(self.last())
    }

    #[inline(always)]
    pub(crate) fn ceiling(&self) -> Tick {
        Tick(self.marked_ceiling() & !GROWN)
    }

    #[inline(always)]
    fn marked_ceiling(&self) -> u64 {
        // See the top of `leased.rs`.
        self.ceiling.load(Ordering::Acquire)
    }

    #[inline(always)]
    pub(crate) fn masks(&self) -> &Masks {
        &self.masks
    }
}

#[cfg(test)]
impl Word {
    /// What calls write to, apart from a lost race.
    pub(super) fn shared_values(&self) -> [u64; 2] {
        [self.last(), self.busy.value()]
    }

    pub(crate) fn ceiling_of_added_nodes(&self) -> Tick {
        self.ceiling().min(self.nodes.ceiling())
    }

    pub(crate) fn copy(&self, layout: &Layout) -> Self {
        let copy = Self::new(layout, self.masks, self.last(), Tick(0));
        copy.ceiling.store(self.marked_ceiling(), Ordering::Relaxed);
        self.nodes.iter().for_each(|node| _ = copy.nodes.insert(node));
        copy.raise_added(self.nodes.ceiling());
        copy
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    const AT_9: Bounds = Bounds { now: Tick(9), limit: Tick(9) };

    fn word() -> Word {
        let layout = "time:8,node:4,seq:8".parse().unwrap();
        Word::new(&layout, Masks::new(&layout, 1), 0x5710, Tick(6))
    }

    #[test]
    fn a_refusal_changes_nothing_and_a_ceiling_only_rises() {
        let word = word();
        assert_eq!((word.next_run(AT_9, 1), word.last()), (Err(Refusal::Ceiling), 0x5710));
        word.raise(Tick(10));
        word.raise(Tick(7));
        assert_eq!(word.next_run(AT_9, 2), Ok(Run { first: 0x9711, last: 0x9712 }));
        assert_eq!(word.last(), 0x9712);
    }

    #[test]
    fn a_move_ends_held_runs_and_brings_its_ceiling() {
        let word = word();
        assert!(word.is_within(0x57ff));
        assert_eq!(word.move_to(0x200, Tick(2), Tick(10), Tick(1)), Ok(Tick(6)));
        assert!(!word.is_within(0x57ff));
        assert_eq!(word.next_run(AT_9, 1).unwrap().first, 0x9211);
    }

    #[test]
    fn an_unleased_word_gives_no_id_and_its_first_lease_spreads_the_sequence() {
        let layout = "time:8,node:4,seq:8".parse().unwrap();
        let masks = Masks::new(&layout, 1);
        let word = Word::new(&layout, masks, masks.unleased(), Tick(0));
        assert_eq!(word.next_run(Bounds::at(Tick(0)), 1), Err(Refusal::Ceiling));
        assert_eq!(word.move_to(0x200, Tick(2), Tick(10), Tick(9)), Ok(Tick(2)));
        assert_eq!(Ok(word.last()), masks.fresh(0x200, Tick(2), Tick(9)));
    }

    #[test]
    fn a_full_node_passes_to_the_next_larger_one_and_a_tick_opens_on_the_lowest() {
        let word = word();
        word.raise(Tick(7));
        assert!(!word.add_node(0x300, Tick(6)..Tick(12)), "the word is below the floor");
        word.raise_added(Tick(12));
        assert!(!word.add_node(0x300, Tick(5)..Tick(11)), "the others reach further");
        assert!([0xc00, 0x200, 0x900].iter().all(|&node| word.add_node(node, Tick(5)..Tick(12))));
        let next = |now| word.next_run(Bounds::at(Tick(now)), 256).map(|run| run.first);
        assert_eq!(
            [5; 4].map(next),
            [Ok(0x5711), Ok(0x5900), Ok(0x5c00), Err(Refusal::Until(Tick(6)))]
        );
        assert_eq!([6; 2].map(next), [Ok(0x6200), Ok(0x6700)]);
        assert_eq!([word.take_most_nodes_used(), word.take_most_nodes_used()], [4, 0]);
        assert_eq!((word.node_bits(), word.added_nodes().count()), (0x700, 3));

        // The word is now at the ceiling, where no node has an ID.
        assert_eq!(word.remove_node(0x900), Tick(7));
        assert_eq!(next(7), Err(Refusal::Ceiling));
        word.raise(Tick(12));
        assert_eq!([7, 8].map(next), [Ok(0x7c00), Ok(0x8200)]);
        assert_eq!([0x200, 0xc00].map(|node| word.remove_node(node)), [Tick(9), Tick(10)]);
        assert_eq!(word.last(), 0x973f + 1, "the second one only skips an ID");
        assert_eq!([11; 2].map(next), [Ok(0xb701), Err(Refusal::Ceiling)]);
    }

    #[test]
    fn a_move_may_lower_the_ceiling_even_to_the_words_own_tick() {
        for (ceiling, first) in [(7, Ok(0x6211)), (6, Err(Refusal::Ceiling))] {
            let word = word();
            word.raise(Tick(100));
            word.move_to(0x200, Tick(2), Tick(ceiling), Tick(1)).unwrap();
            let next = |now| word.next_run(Bounds::at(Tick(now)), 1).map(|run| run.first);
            assert_eq!([6, 7].map(next), [first, Err(Refusal::Ceiling)]);
        }
    }

    #[test]
    fn past_the_ceiling_of_the_added_nodes_only_the_own_node_is_used() {
        let word = word();
        word.raise(Tick(20));
        assert!([0x200, 0x900].iter().all(|&node| word.add_node(node, Tick(5)..Tick(7))));
        word.raise_added(Tick(7));
        let next = |now| word.next_run(Bounds::at(Tick(now)), 256).map(|run| run.first);
        assert_eq!([6, 7, 7].map(next), [Ok(0x6211), Ok(0x7700), Err(Refusal::Until(Tick(8)))]);
        word.raise_added(Tick(9));
        assert_eq!([7, 8].map(next), [Ok(0x7900), Ok(0x8200)]);
    }

    #[test]
    fn closing_is_for_good_and_keeps_the_last_value() {
        let word = word();
        assert!(!word.is_closed());
        assert_eq!([word.close(), word.close()], [0x5710; 2]);
        assert_eq!(word.move_to(0x200, Tick(2), Tick(10), Tick(1)), Err(Refusal::Closed));
        assert!(word.is_closed() && !word.is_within(0x57ff));
        assert_eq!(word.ceiling(), Tick(6));
    }
}
