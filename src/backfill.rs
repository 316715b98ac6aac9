//! IDs for rows that are older than the generator.

use std::collections::HashMap;
use std::fmt;
use std::time::SystemTime;

use crate::error::{Error, ErrorKind};
use crate::generator::registry::refuse_open_node;
use crate::id::Id;
use crate::layout::Layout;
use crate::sys;
use crate::time::{Micros, Rfc3339, Tick};

/// Gives existing rows unique IDs that carry their own times.
///
/// Times may come in any order. The same times in the same order give the same IDs, in every
/// version of nivis, so a job can be run again from its first row.
///
/// When a tick is full, as with times that are only dates, its further rows spill into the next
/// ticks. They take at most half of each, which leaves room for the rows that belong there.
/// It keeps up to 35 bytes for each tick that it has used, and 45 while its table grows.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
///
/// # let folder = tempfile::tempdir()?;
/// # let store = nivis::Store::dir(folder.path());
/// let layout = nivis::Layout::TWITTER;
/// let created = [UNIX_EPOCH + Duration::from_secs(1_600_000_000); 2];
///
/// let ids = nivis::Backfill::ids(&store, layout, "orders", &created)?;
/// assert_ne!(ids[0], ids[1]);
/// assert_eq!(layout.decode(ids[1])?.time(), created[1]);
/// assert_eq!(nivis::Backfill::ids(&store, layout, "orders", &created)?, ids);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Backfill {
    layout: Layout,
    node: u64,
    /// How many IDs a tick holds.
    capacity: u32,
    /// How many IDs of each tick are taken. A key of two halves makes an entry 12 bytes, not 16.
    taken: HashMap<[u32; 2], u32>,
    /// For ticks that take no more spilled rows: no tick before this later one does either.
    skip_to: HashMap<u64, Tick>,
    /// The wall clock when it was last read.
    now: Micros,
}

impl Backfill {
    /// A back-fill that takes one row at a time, on a node that you choose: no generator and no
    /// other back-fill may use it, or ever have. [`Store::reserve_unused`](crate::Store::reserve_unused) gives such a node.
    ///
    /// ```
    /// let mut backfill = nivis::Backfill::without_store(nivis::Layout::TWITTER, 1023)?;
    /// let id = backfill.id_at(std::time::SystemTime::now())?;
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the node does not fit the layout, or an open generator of this process has it.
    pub fn without_store(layout: Layout, node: u64) -> Result<Self, Error> {
        refuse_open_node(layout, node)?;
        Self::on(layout, node)
    }

    pub(crate) fn on(layout: Layout, node: u64) -> Result<Self, Error> {
        Ok(Self {
            layout,
            node: layout.checked_node(node)?,
            capacity: 1 << layout.seq.bits.min(31),
            taken: HashMap::new(),
            skip_to: HashMap::new(),
            now: Micros::MIN,
        })
    }

    /// A new ID for a row of this time.
    ///
    /// # Errors
    /// If the time is in the future, before the layout's epoch, or past its end. The IDs of later
    /// calls are then as if this call had not been made.
    pub fn id_at(&mut self, time: SystemTime) -> Result<Id, Error> {
        let mut tick = self.tick_of(time.into())?;
        if self.taken_in(tick) == self.capacity {
            tick = self.first_with_room_after(tick);
        }
        let sequence = (self.first_sequence(tick) + self.taken_in(tick)) % self.capacity;
        let start = self.layout.start_of(tick).system_time();
        let id = self.layout.compose(start, self.node, sequence.into())?;
        *self.taken.entry(key(tick)).or_default() += 1;
        Ok(id)
    }

    pub(crate) fn tick_of(&mut self, time: Micros) -> Result<Tick, Error> {
        if time > self.now {
            self.now = sys::clock::wall();
        }
        let (written, epoch) = (Rfc3339(time), self.layout.start_of(Tick(0)));
        let message = if time > self.now {
            format!("{written} is in the future; check its time zone and its unit")
        } else if time < epoch {
            format!(
                "{written} is before the layout's epoch, {}; use a layout with an earlier epoch, such \
                 as twitter (2010) or default,epoch:2000-01-01T00:00:00Z, for the new rows too",
                Rfc3339(epoch)
            )
        } else {
            return self.layout.checked_tick_at(time);
        };
        Err(Error::new(ErrorKind::TimeOutOfRange, message))
    }

    fn taken_in(&self, tick: Tick) -> u32 {
        self.taken.get(&key(tick)).copied().unwrap_or(0)
    }

    fn first_with_room_after(&mut self, full: Tick) -> Tick {
        let after = |skip_to: &HashMap<u64, Tick>, tick: Tick| {
            skip_to.get(&tick.0).copied().unwrap_or(tick.next())
        };
        let mut found = after(&self.skip_to, full);
        while self.taken_in(found) >= self.capacity / 2 {
            found = after(&self.skip_to, found);
        }
        // So that no later row walks this way again.
        let mut passed = full;
        while passed < found {
            passed = self.skip_to.insert(passed.0, found).unwrap_or(passed.next());
        }
        found
    }

    /// A hash of the tick, so that `id % 16` is even when each tick has one row. It is low enough
    /// that the IDs of a tick increase until three quarters of a wide sequence are taken.
    fn first_sequence(&self, tick: Tick) -> u32 {
        // 2^64 divided by the golden ratio. Two rounds, since the ticks of dates share many factors.
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let mixed = tick.0.wrapping_mul(ODD);
        let hash = ((mixed ^ (mixed >> 32)).wrapping_mul(ODD) >> 32) as u32;
        hash % (self.capacity / 4).max(16)
    }
}

fn key(tick: Tick) -> [u32; 2] {
    [(tick.0 >> 32) as u32, tick.0 as u32]
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layout, node, .. } = self;
        f.debug_struct("Backfill")
            .field("layout", layout)
            .field("node", node)
            .finish_non_exhaustive()
    }
}
