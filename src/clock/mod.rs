//! Where time comes from. The rule for a clock rollback is in `offset.rs`.

mod counter;
mod hint;
mod manual;
mod mode;
mod offset;
mod source;

use std::time::SystemTime;

pub(crate) use counter::CycleCounter;
pub(crate) use hint::{Announcement, AtomicHint, Hint, Reading};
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
///
/// # When a clock is wrong
///
/// A warning here is a `ClockAhead` in `status().store_error()`. It lasts from the next contact with
/// the store until the fault ends. `nivis generate` prints one that it has at its start.
///
/// | What happens | What nivis does | Warning |
/// |---|---|---|
/// | The host's clock jumps forward, and the server's does not | Calls wait until the server has answered, and then go on as if there were no jump. Only a jump of up to half a second is followed. | yes |
/// | The host's clock jumps forward, with a directory store | It follows when an ID is asked for, or after 10 s. A shorter fault with no ID leaves no trace. | no |
/// | The host's clock jumps forward while the store is down | After a jump of over 250 ms, calls fail until the store is back. | the outage |
/// | The host's clock jumps forward with no store, and an ID is made before it is corrected | IDs stay ahead for four times the jump. A restart forgets that, and can repeat them: do not restart until `clock_offset()` is zero, or take another node. A store prevents the repeat. | no |
/// | The server's clock is over a minute ahead of the host's | Leases go by the host's clock. A killed process's node is free within a term and a minute. | yes |
/// | The node's last holder got more than a term ahead | On a server, it takes that node only if no other is free. A directory allows a day. | yes |
///
/// # When a snapshot is restored
///
/// These cases do not show the clock's jump in time, so two copies can repeat IDs:
///
/// - A restore that keeps the old wall clock, or comes within 250 ms of the snapshot.
/// - A generator that made an ID in the millisecond before the snapshot. It goes on in its old tick
///   for up to a millisecond. Under a heavy load, that millisecond lasts until the lease thread has run.
/// - A cached or counting clock that made an ID in the last 0.2 s. It goes on until its thread runs,
///   which is within 10 ms on an idle machine.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    pub(crate) mode: Mode,
    pub(crate) dial: Option<Dial>,
}

impl Clock {
    /// Reads the cheapest clock that keeps timestamps true: the wall clock while calls are rare, and the
    /// processor's cycle counter while they are frequent.
    ///
    /// From about eight million IDs a second, the thread of a leased generator marks each millisecond, and
    /// only every 64th call reads the counter. If that thread is late, up to 64 IDs in a row are stale, or 192
    /// with shards or a local handle.
    ///
    /// A process calibrates the counter once, which takes about a millisecond and 200 ms at most. With a
    /// store, a short-lived thread does that, and `build` waits only 2 ms for it.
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
