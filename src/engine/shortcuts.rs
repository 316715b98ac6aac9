//! How the default clock spares most calls from reading both clocks. The best way depends on the rate:
//!
//! | Hint | IDs in a millisecond | A call reads | Because |
//! |---|---|---|---|
//! | `Quiet` | under about 100 | the wall clock | most calls open a tick, and their time is cache misses |
//! | `Steady` | more, so that the tick is busy | the cycle counter | the counter takes a third of the wall clock's time |
//! | `Heavy` | from 8,192 | the pulse, as `pulse.rs` explains | the counter takes half of a call's time |
//!
//! Only step 3 of a call sets a hint. Every 64th ID is a *sample*, which measures the rate, and clears
//! a hint that no longer fits.

use super::Engine;
use crate::clock::{CycleCounter, Hint, Mode, Reading};
use crate::layout::Layout;
use crate::lockfree::SAMPLE_EVERY;
use crate::lockfree::sync::cold_path;
use crate::time::{LONGEST_UNCHECKED_GAP, Micros, Now, Tick};

/// Calls can be quiet only with a tick of this many microseconds, so that their code is short.
const QUIET_TICK: u64 = 1_000;
/// A quiet call trusts the wall clock if the last ID is fewer ticks old than this. A jump of the clock
/// that hides in so short a gap is too small for a restored snapshot.
const LONGEST_QUIET_GAP: u64 = LONGEST_UNCHECKED_GAP.0.unsigned_abs() / QUIET_TICK;

/// The hint that a new engine starts with. Only the default clock ever changes its hint.
pub(super) fn first_hint(mode: Mode, layout: &Layout) -> Hint {
    match mode {
        Mode::Precise => quiet_hint(layout).unwrap_or(Hint::Nothing),
        Mode::Cached | Mode::Counting => Hint::Announced,
        Mode::Os => Hint::Nothing,
    }
}

fn quiet_hint(layout: &Layout) -> Option<Hint> {
    let epoch = layout.start_of(Tick(0));
    (layout.tick.0 == QUIET_TICK.cast_signed()).then_some(Hint::Quiet { epoch })
}

/// What step 3 reads before the clocks. A delay after that only makes a hint run out sooner.
#[derive(Clone, Copy)]
pub(super) struct ReadingsBefore {
    /// Whether the last tick that had IDs was busy. A burst after a pause is then quick from its start.
    was_busy: bool,
    beat: Option<Reading>,
    count: Option<Reading>,
}

/// For steps 1 and 2 of a call.
impl Engine {
    /// The wall clock's tick, if that is the word's tick or comes soon after it. The first call may also come
    /// soon after the build. Step 3 would take it microseconds, which a benchmark can mistake for the usual time.
    #[inline(always)]
    pub(super) fn tick_by_the_wall_clock(&self, epoch: Micros) -> Option<Tick> {
        // A time before the epoch, or a tick before the other one, wraps to a long gap.
        let since = self.source.default_wall().0.wrapping_sub(epoch.0).cast_unsigned();
        let (tick, last) = (Tick(since / QUIET_TICK), self.word.tick());
        let is_soon_after = |earlier: Tick| tick.0.wrapping_sub(earlier.0) < LONGEST_QUIET_GAP;
        if is_soon_after(last) {
            return Some(tick);
        }
        cold_path();
        (last < tick && is_soon_after(self.first_tick)).then_some(tick)
    }

    #[inline(always)]
    pub(super) fn is_before(&self, deadline: Reading) -> bool {
        match self.counter() {
            Some(counter) => counter.is_within(deadline),
            None => false,
        }
    }

    /// Takes note of an ID that a call is about to return.
    #[inline(always)]
    pub(super) fn sample(&self, id: u64) {
        if self.masks().is_multiple(id, SAMPLE_EVERY) {
            self.review_the_hint(id);
        }
    }

    #[cold]
    #[inline(never)]
    fn review_the_hint(&self, sample: u64) {
        self.word.note_a_sample(sample);
        let is_out_of_date = match self.hint.get() {
            Hint::Quiet { .. } => self.word.is_busy(),
            Hint::Steady { .. } => {
                self.load.count_a_sample();
                false
            }
            Hint::Heavy { .. } => {
                self.load.count_a_sample();
                // The pulse may be late.
                !self.is_before(self.load.deadline())
            }
            Hint::Announced | Hint::Nothing => false,
        };
        if is_out_of_date {
            self.hint.set(Hint::Nothing);
        }
    }

    #[inline(always)]
    fn counter(&self) -> Option<&CycleCounter> {
        #[cfg(test)]
        return self.mock_counter.as_ref();
        #[cfg(not(test))]
        CycleCounter::of_the_process()
    }
}

/// For step 3 of a call.
impl Engine {
    /// `None` unless the clock is the default one.
    pub(super) fn read_for_a_hint(&self) -> Option<ReadingsBefore> {
        (self.mode == Mode::Precise).then(|| ReadingsBefore {
            was_busy: self.word.is_busy(),
            beat: self.pulse.beat(),
            count: self.counter().map(CycleCounter::read),
        })
    }

    /// A call has just got its IDs. `seen` is what the clocks said, and `now` what the IDs followed.
    pub(super) fn set_a_hint(&self, before: ReadingsBefore, seen: Now, now: Now) {
        let (_, rest) = self.layout.tick_and_rest_at(now.time());
        let deadline = self.counter().zip(before.count).map(|(it, count)| it.deadline(count, rest));
        if self.load.is_heavy_at(seen.wall) {
            match before.beat.zip(deadline) {
                Some((beat, deadline)) => {
                    self.load.set_deadline(deadline);
                    return self.hint.set(Hint::Heavy { beat });
                }
                None => self.wake_lease_thread(),
            }
        }
        // A quiet call would follow a jump that is not granted. And if the word is ahead of the clock,
        // the gap since the word's tick does not show how long ago the last call was.
        let is_on_time = now.wall == seen.wall && self.word.tick() == self.layout.tick_at(now.wall);
        let quiet = quiet_hint(&self.layout).filter(|_| is_on_time);
        let steady = deadline.map(|deadline| Hint::Steady { deadline });
        let hint = if before.was_busy { steady.or(quiet) } else { quiet.or(steady) };
        self.hint.set(hint.unwrap_or(Hint::Nothing));
    }
}
