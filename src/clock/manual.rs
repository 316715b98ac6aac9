//! The clock that tests turn by hand.
//!
//! The wall clock is kept as a distance from the steady one, so that `advance` is one write
//! and no reader sees half of it. The orderings protect this: **who sees that time has
//! passed sees every earlier jump,** so the wall clock never reads later than it has been.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::lockfree::sync::{AtomicI64, AtomicU64, Ordering};
use crate::time::Micros;

/// Turns a [manual clock](crate::Clock::manual). Clones turn the same clock.
///
/// ```
/// use nivis::{Clock, Generator, Layout};
/// use std::time::Duration;
///
/// let start = Layout::DEFAULT.epoch() + Duration::from_secs(60);
/// let (clock, dial) = Clock::manual(start);
/// let ids = Generator::builder(Layout::DEFAULT).node(7).clock(clock).build()?;
/// let before = ids.next_id()?;
///
/// dial.set_wall(start - Duration::from_secs(5));
/// assert!(ids.next_id()? > before);
/// assert_eq!(ids.status().clock_offset(), Duration::from_secs(5));
///
/// dial.advance(Duration::from_secs(20));
/// assert_eq!(ids.status().clock_offset(), Duration::ZERO);
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dial(Arc<Times>);

#[derive(Debug)]
struct Times {
    steady_nanos: AtomicU64,
    wall_minus_steady: AtomicI64,
}

impl Dial {
    pub(super) fn new(start: SystemTime) -> Self {
        let wall_minus_steady = AtomicI64::new(Micros::from(start).0);
        Self(Arc::new(Times { steady_nanos: AtomicU64::new(0), wall_minus_steady }))
    }

    /// Lets time pass. In all, up to 584 years can.
    pub fn advance(&self, by: Duration) {
        let by = u64::try_from(by.as_nanos()).unwrap_or(u64::MAX);
        // The closure always returns a value, so this cannot fail.
        let later = |at: u64| Some(at.saturating_add(by));
        let _ = self.0.steady_nanos.fetch_update(Ordering::Release, Ordering::Relaxed, later);
    }

    /// Steps the wall clock while no time passes, as NTP or a resume from suspend does.
    pub fn set_wall(&self, to: SystemTime) {
        self.0.wall_minus_steady.store((Micros::from(to) - self.steady()).0, Ordering::Relaxed);
    }

    #[cold]
    pub(super) fn wall(&self) -> Micros {
        // Steady time first: with a later distance it reads early, never late.
        self.steady() + Micros(self.0.wall_minus_steady.load(Ordering::Relaxed))
    }

    pub(super) fn steady(&self) -> Micros {
        Duration::from_nanos(self.0.steady_nanos.load(Ordering::Acquire)).into()
    }
}
