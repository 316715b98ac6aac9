//! Which bits of an ID mean what.

mod decode;
#[cfg(feature = "store")]
mod leased;
mod node;
mod pool;
mod presets;
mod text;

use std::time::{Duration, SystemTime};

pub use decode::Parts;
pub(crate) use pool::{Pool, ends_of};

use crate::error::{Error, ErrorKind};
use crate::time::{END_OF_TIME, Micros, Rfc3339, Tick};

/// The fields of an ID, the length of a tick, and the epoch.
///
/// A layout is parsed from a [preset's name](Layout::presets), or from its fields, highest
/// first: `time`, `seq`, and either `node` or `datacenter` and `worker`. Either form may add
/// `tick` (default `1ms`) and `epoch` (Unix milliseconds or RFC 3339; default 2026-01-01).
/// The node id is the datacenter and the worker read as one number.
///
/// ```
/// use nivis::Layout;
///
/// let java: Layout = "twitter,epoch:1543766400000".parse()?;
/// assert_eq!(java.to_string(), "time:41,datacenter:5,worker:5,seq:12,epoch:2018-12-02T16:00:00Z");
///
/// let slow: Layout = "time:39,seq:8,node:16,tick:10ms".parse()?;
/// assert_eq!(slow.tick().as_millis(), 10);
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub(crate) time: Span,
    pub(crate) datacenter: Span,
    /// The whole node field, where it is not split.
    pub(crate) worker: Span,
    pub(crate) seq: Span,
    /// Whether the node is named `datacenter` and `worker`.
    split: bool,
    /// Whether the top field was declared with the sign bit, which its span leaves out.
    signed: bool,
    pub(crate) tick: Micros,
    epoch: Micros,
}

/// One field of a [`Layout`], from [`Layout::fields`].
///
/// ```
/// let time = nivis::Layout::DEFAULT.fields().next().unwrap();
/// assert_eq!((time.name(), time.bits(), time.shift()), ("time", 41, 22));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    name: &'static str,
    span: Span,
}

impl Field {
    /// `time`, `node`, `datacenter`, `worker` or `seq`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The field's width. The sign bit of a 64-bit layout is never set and is not counted.
    pub fn bits(&self) -> u32 {
        self.span.bits.into()
    }

    /// How many bits lie below the field.
    pub fn shift(&self) -> u32 {
        self.span.shift.into()
    }
}

/// A run of bits below the sign bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) shift: u8,
    pub(crate) bits: u8,
}

impl Span {
    const ABSENT: Self = Self { shift: 0, bits: 0 };

    #[inline]
    pub(crate) fn max(self) -> u64 {
        (1 << self.bits) - 1
    }

    fn top(self) -> u8 {
        self.shift + self.bits
    }

    #[inline]
    fn read(self, id: u64) -> u64 {
        (id >> self.shift) & self.max()
    }
}

impl Layout {
    /// The fields, from the highest bit down.
    pub fn fields(&self) -> impl Iterator<Item = Field> + use<> {
        let mut fields = [
            ("time", self.time),
            ("datacenter", self.datacenter),
            (if self.split { "worker" } else { "node" }, self.worker),
            ("seq", self.seq),
        ];
        fields.sort_unstable_by_key(|(_, span)| std::cmp::Reverse(span.shift));
        fields
            .into_iter()
            .filter(|(_, span)| span.bits > 0)
            .map(|(name, span)| Field { name, span })
    }

    /// The unit of the time field.
    pub fn tick(&self) -> Duration {
        self.tick.duration()
    }

    /// How many IDs one node can make in a tick.
    ///
    /// ```
    /// assert_eq!(nivis::Layout::DEFAULT.ids_per_tick(), 4096);
    /// ```
    pub const fn ids_per_tick(&self) -> u64 {
        1 << self.seq.bits
    }

    /// The time at which the time field is zero.
    pub fn epoch(&self) -> SystemTime {
        self.epoch.system_time()
    }

    /// The first time that the layout cannot hold, or the end of the year 9999 if that is sooner.
    ///
    /// ```
    /// assert!(nivis::Layout::DEFAULT.ends_at() > std::time::SystemTime::now());
    /// ```
    pub fn ends_at(&self) -> SystemTime {
        self.end().system_time()
    }

    pub(crate) fn end(&self) -> Micros {
        self.start_of(self.last_tick().next())
    }

    #[inline]
    pub(crate) fn last_tick(&self) -> Tick {
        // Parsing has checked that one whole tick fits before the end of time.
        Tick(self.time.max().min(self.tick_at(END_OF_TIME).0 - 1))
    }

    /// The tick that holds `time`; tick 0 for a time before the epoch.
    #[inline]
    pub(crate) fn tick_at(&self, time: Micros) -> Tick {
        self.tick_and_rest_at(time).0
    }

    /// The tick that holds `time`, and how much of it is left.
    #[inline(always)]
    pub(crate) fn tick_and_rest_at(&self, time: Micros) -> (Tick, Micros) {
        let since = (time - self.epoch).0.max(0).unsigned_abs();
        // The compiler turns a division by a constant into a much faster multiplication.
        let tick =
            if self.tick == Micros::millis(1) { since / 1_000 } else { self.ticks_in(since) };
        (Tick(tick), Micros(self.tick.0 - (since.cast_signed() - tick.cast_signed() * self.tick.0)))
    }

    /// Not inlined, or the compiler would use this division for a millisecond too.
    #[inline(never)]
    fn ticks_in(&self, micros: u64) -> u64 {
        micros / self.tick.0.unsigned_abs()
    }

    /// The first tick that starts at or after `time`.
    pub(crate) fn tick_from(&self, time: Micros) -> Tick {
        self.tick_at(time + (self.tick - Micros(1)))
    }

    #[inline]
    pub(crate) fn start_of(&self, tick: Tick) -> Micros {
        self.epoch + self.tick.scaled(i64::try_from(tick.0).unwrap_or(i64::MAX), 1)
    }

    /// The tick that holds `time`, if the layout has one.
    pub(crate) fn checked_tick_at(&self, time: Micros) -> Result<Tick, Error> {
        if time < self.epoch {
            let (epoch, time) = (Rfc3339(self.epoch), Rfc3339(time));
            let message = format!("the layout's epoch, {epoch}, is later than the time, {time}");
            return Err(Error::new(ErrorKind::TimeOutOfRange, message));
        }
        if time >= self.end() { Err(Error::ended(self.end())) } else { Ok(self.tick_at(time)) }
    }

    /// The layout without its spelling: two with one geometry make the same IDs.
    pub(crate) fn geometry(&self) -> Self {
        let plain = Self { signed: false, ..*self };
        let shift = match (self.datacenter.bits, self.worker.bits) {
            (_, 0) => self.datacenter.shift,
            (0, _) => self.worker.shift,
            _ if self.datacenter.shift == self.worker.top() => self.worker.shift,
            _ => return plain,
        };
        let worker = Span { shift, bits: self.datacenter.bits + self.worker.bits };
        Self { datacenter: Span::ABSENT, worker, split: false, ..plain }
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self::DEFAULT
    }
}

#[cold]
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidLayout, message)
}
