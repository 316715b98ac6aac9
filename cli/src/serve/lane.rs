//! A line of requests of about one size, and how long it would make a new request wait.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A lane's speed is measured over one or two of these, once it has been busy for that long.
const PERIOD: Duration = Duration::from_millis(250);

/// How fast the layout lets the nodes make IDs.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub ids_per_tick: u64,
    pub tick: Duration,
}

impl Capacity {
    /// The least time for so many IDs. The first and the last tick need not pass in full.
    pub fn time_for(&self, count: usize) -> Duration {
        let ticks = (count as u64).div_ceil(self.ids_per_tick).saturating_sub(2);
        self.tick.saturating_mul(ticks.try_into().unwrap_or(u32::MAX))
    }
}

pub struct Lane {
    state: Mutex<State>,
}

struct State {
    /// IDs that requests are waiting for.
    owed: usize,
    /// IDs made since the lane was last empty.
    made: usize,
    /// The time and `made` at the start of the last period, and of this one.
    marks: [(Instant, usize); 2],
}

/// A request's place in a lane. Dropping it gives up the IDs that it is still owed.
pub struct Ticket<'a> {
    lane: &'a Lane,
    owed: usize,
}

impl State {
    fn empty() -> Self {
        Self { owed: 0, made: 0, marks: [(Instant::now(), 0); 2] }
    }

    /// The processor, or another lane, may hold it below the layout's capacity.
    fn wait(&self, capacity: Capacity) -> Duration {
        let (since, made_then) = self.marks[0];
        let (time, made) = (since.elapsed(), self.made - made_then);
        let measured =
            (time >= PERIOD && made > 0).then(|| time.mul_f64(self.owed as f64 / made as f64));
        capacity.time_for(self.owed).max(measured.unwrap_or_default())
    }
}

impl Lane {
    pub fn new() -> Self {
        Self { state: Mutex::new(State::empty()) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How long the requests that are in it will take.
    pub fn wait(&self, capacity: Capacity) -> Duration {
        self.lock().wait(capacity)
    }

    /// Joins it for `count` IDs, unless the wait would be longer than `longest`.
    pub fn join(&self, count: usize, capacity: Capacity, longest: Duration) -> Option<Ticket<'_>> {
        let mut state = self.lock();
        if state.owed == 0 {
            *state = State::empty();
        } else if state.wait(capacity) > longest {
            return None;
        }
        state.owed += count;
        Some(Ticket { lane: self, owed: count })
    }
}

impl Ticket<'_> {
    pub fn received(&mut self, count: usize) {
        let (mut state, now) = (self.lane.lock(), Instant::now());
        self.owed -= count;
        state.owed -= count;
        state.made += count;
        if now - state.marks[1].0 >= PERIOD {
            state.marks = [state.marks[1], (now, state.made)];
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.lane.lock().owed -= self.owed;
    }
}
