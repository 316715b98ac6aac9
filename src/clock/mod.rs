//! Where time comes from. The rule for a clock rollback is in `offset.rs`.

mod manual;
mod mode;
mod offset;
mod source;

use std::time::SystemTime;

pub use manual::Dial;
pub(crate) use mode::Mode;
pub(crate) use offset::Offset;
pub(crate) use source::Source;

/// How a generator reads the time. The default is [`Clock::precise`].
///
/// With every clock, a clock rollback is absorbed by an offset that repays
/// itself: it is never an error, a stall or a duplicate.
///
/// ```
/// use nivis::{Clock, Generator, Layout};
///
/// let ids = Generator::builder(Layout::DEFAULT).without_store().node(7).clock(Clock::cached()).build()?;
/// ids.next_id()?;
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Clock {
    pub(crate) mode: Mode,
    pub(crate) dial: Option<Dial>,
}

impl Clock {
    /// Reads the processor's cycle counter on each call, and the wall clock at most once a
    /// millisecond. It starts no thread.
    ///
    /// The first such generator of a process calibrates the counter, for 200 ms at most.
    pub fn precise() -> Self {
        Self::default()
    }

    /// Has a thread announce each new tick, so that a call reads one atomic. The fastest clock
    /// whose timestamps follow the time.
    ///
    /// A late thread makes timestamps stale but never stalls a call. The thread sleeps after 0.2 s
    /// without a call; the next call then reads the clocks itself, and wakes it with one system
    /// call. A process that is frozen while the thread is awake gets stale timestamps until it runs
    /// again. The thread ends with the generator's last clone.
    pub fn cached() -> Self {
        Self { mode: Mode::Cached, dial: None }
    }

    /// Reads the operating system's clocks on every call, for machines with a bad counter.
    pub fn os() -> Self {
        Self { mode: Mode::Os, dial: None }
    }

    /// Takes the time once, when the generator is built, and then only counts.
    ///
    /// The timestamp moves on when the sequence is full, so it falls behind in quiet times and
    /// a burst can use all that was saved. It never runs ahead of the elapsed time plus
    /// [`max_lead`](crate::Builder::max_lead), and leases go by real time: with a store, a
    /// thread watches the wall clock while IDs are being made.
    pub fn counting() -> Self {
        Self { mode: Mode::Counting, dial: None }
    }

    /// A clock for tests, which stands at `start` until its [`Dial`] is turned.
    ///
    /// A generator on it makes the same IDs on every run, and knows nothing of the process's
    /// other generators.
    pub fn manual(start: SystemTime) -> (Self, Dial) {
        let dial = Dial::new(start);
        (Self { mode: Mode::Os, dial: Some(dial.clone()) }, dial)
    }
}
