//! From an ID to its parts, and from times to IDs.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::time::{Duration, SystemTime};

use super::{Layout, invalid};
use crate::error::{Error, ErrorKind};
use crate::id::Id;
use crate::time::{Micros, Rfc3339, Tick};

/// What an ID says, from [`Layout::decode`].
///
/// ```
/// let twitter: nivis::Layout = "twitter".parse()?;
/// let parts = twitter.decode("1541815603606036480".parse()?)?;
/// assert_eq!(parts.unix_millis(), 1_656_432_460_105);
/// assert_eq!((parts.node(), parts.sequence()), (378, 0));
/// assert_eq!((parts.datacenter(), parts.worker()), (Some(11), Some(26)));
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parts {
    time: Micros,
    node: u64,
    datacenter: Option<u64>,
    worker: Option<u64>,
    sequence: u64,
}

impl Parts {
    /// The start of the ID's tick.
    pub fn time(&self) -> SystemTime {
        self.time.system_time()
    }

    /// The same time in milliseconds since 1970.
    #[inline]
    pub fn unix_millis(&self) -> u64 {
        self.time.0.unsigned_abs() / 1_000
    }

    /// The node id; 0 in a layout without one.
    #[inline]
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The node id's upper part, if the layout has a `datacenter` field.
    #[inline]
    pub fn datacenter(&self) -> Option<u64> {
        self.datacenter
    }

    /// The node id's lower part, if the layout has a `worker` field.
    #[inline]
    pub fn worker(&self) -> Option<u64> {
        self.worker
    }

    /// The sequence number. A tick's first one need not be 0.
    #[inline]
    pub fn sequence(&self) -> u64 {
        self.sequence
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = f.debug_struct("Parts");
        parts.field("time", &format_args!("{}", Rfc3339(self.time))).field("node", &self.node);
        for (name, value) in [("datacenter", self.datacenter), ("worker", self.worker)] {
            if let Some(value) = value {
                parts.field(name, &value);
            }
        }
        parts.field("sequence", &self.sequence).finish()
    }
}

impl Layout {
    /// Takes an ID apart; see [`Parts`] for an example.
    ///
    /// # Errors
    /// If the ID has more bits than the layout, or a time past [its end](Layout::ends_at).
    #[inline(always)]
    pub fn decode(&self, id: Id) -> Result<Parts, Error> {
        let bits = id.as_u64();
        let tick = Tick(self.time.read(bits));
        let width = self.time.bits + self.datacenter.bits + self.worker.bits + self.seq.bits;
        if bits >> width != 0 || tick > self.last_tick() {
            return Err(self.does_not_hold(id));
        }
        let named = |span: super::Span| (self.split && span.bits > 0).then(|| span.read(bits));
        Ok(Parts {
            time: self.start_of(tick),
            node: self.node_of(bits),
            datacenter: named(self.datacenter),
            worker: named(self.worker),
            sequence: self.seq.read(bits),
        })
    }

    #[cold]
    #[inline(never)]
    fn does_not_hold(&self, id: Id) -> Error {
        let message = format!(
            "{id} is too large for the layout {self}; it may have been made with a different layout"
        );
        Error::new(ErrorKind::InvalidId, message)
    }

    /// The ID with these parts, in the tick that holds `time`.
    ///
    /// It reserves nothing: a generator on that node may make the same ID.
    ///
    /// ```
    /// let layout = nivis::Layout::DEFAULT;
    /// assert_eq!(layout.compose(layout.epoch(), 1, 2)?.as_u64(), 4098);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a part does not fit its field.
    pub fn compose(&self, time: SystemTime, node: u64, sequence: u64) -> Result<Id, Error> {
        let tick = self.checked_tick_at(time.into())?;
        let node = self.place_node(self.checked_node(node)?);
        let sequence = super::node::checked("sequence", sequence, self.seq.max())?;
        Ok(Id::from_bits(tick.0 << self.time.shift | node | sequence << self.seq.shift))
    }

    /// The first and last ID whose time is in `times`, as for SQL's `BETWEEN`.
    ///
    /// Times outside the layout are clamped to it; if no tick starts in `times` the range is
    /// empty. An ID made under a lead or an offset carries a later time than the clock's, and
    /// can fall outside the range of the moment when it was made.
    ///
    /// ```
    /// use std::time::{Duration, SystemTime};
    ///
    /// let id = nivis::Generator::without_store(7)?.next_id()?;
    /// let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
    /// assert!(nivis::Layout::DEFAULT.range(now - hour..now + hour)?.contains(&id));
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `times` ends before it starts, or time is not the layout's top field.
    pub fn range(&self, times: Range<SystemTime>) -> Result<RangeInclusive<Id>, Error> {
        if let Some(top) = self.fields().next().filter(|top| top.name != "time") {
            return Err(invalid(format!(
                "IDs of this layout do not sort by time, since its top field is {}; \
                 filter on a time column instead",
                top.name
            )));
        }
        if times.start > times.end {
            return Err(Error::option("the range ends before it starts; swap the two times"));
        }
        let [first, end] = [times.start, times.end].map(|time| {
            let rounded_up = time.checked_add(Duration::from_nanos(999)).unwrap_or(time);
            self.tick_from(rounded_up.into()).min(self.last_tick().next()).0 << self.time.shift
        });
        let (first, last) = if first < end { (first, end - 1) } else { (1, 0) };
        Ok(Id::from_bits(first)..=Id::from_bits(last))
    }
}
