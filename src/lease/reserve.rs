//! Reservations as users make them. `protocol/reserve.rs` decides, and this calls the store.

use std::ops::{RangeBounds, RangeInclusive};
use std::time::{Duration, SystemTime};

use super::protocol::{Reserver, Wish};
use crate::error::Error;
use crate::layout::{Layout, ends_of};
use crate::store::{Backend, Store, record, unavailable};
use crate::sys::{clock::wall, host, thread};
use crate::time::{END_OF_TIME, Micros};

/// Each node is a record to write.
const MOST_NODES: u64 = 1024;
/// Another round of reading and writing is needed only for a new namespace, or after a lost race.
const MOST_ROUNDS: u32 = 20;
const PAUSE_AFTER_A_RACE: Duration = Duration::from_millis(50);

/// Nodes that no generator will lease; see [`Store::reserve`] for an example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reservation {
    node: u64,
    safe_from: Micros,
    is_new: bool,
}

impl Reservation {
    /// The node; the first, if there are several.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The time from which IDs of these nodes are safe, since earlier holders made IDs before it.
    /// That is 1970 if none of them was ever leased.
    pub fn safe_from(&self) -> SystemTime {
        self.safe_from.min(END_OF_TIME).system_time()
    }

    /// False if every node was reserved already, with the same label.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    fn of(reserver: &Reserver) -> Self {
        let (nodes, records) = reserver.written.iter().cloned().unzip::<_, _, Vec<_>, Vec<_>>();
        Self {
            node: nodes.into_iter().min().unwrap_or_default(),
            safe_from: records.iter().map(|it| it.used_until()).fold(Micros::ZERO, Ord::max),
            is_new: reserver.is_new,
        }
    }
}

impl Store {
    /// Keeps every generator off `nodes`, until they are [given back](Self::unreserve). They are
    /// then yours, for a writer that leases none, such as an older service.
    ///
    /// The label is as a [holder's](crate::Builder::holder). Reserving again with the same label
    /// succeeds, so this can stand in a migration. It blocks while it calls the store.
    ///
    /// ```
    /// use nivis::{Generator, Layout, Store};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let store = Store::dir(folder.path());
    /// let reservation = store.reserve(Layout::DEFAULT, 0..=31, "java-service")?;
    /// assert!(reservation.is_new() && reservation.safe_from() == std::time::UNIX_EPOCH);
    ///
    /// let ids = Generator::builder(Layout::DEFAULT).store(store.clone()).build()?;
    /// assert!(ids.status().node() > 31);
    /// assert_eq!(store.unreserve(Layout::DEFAULT, 0..=31)?, 32);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a node is held, or is reserved with another label; if there are over 1,024, or they do
    /// not fit the layout; or if the store fails. If that
    /// happens after the first write, some of the nodes stay reserved.
    pub fn reserve(
        &self,
        layout: Layout,
        nodes: RangeInclusive<u64>,
        label: &str,
    ) -> Result<Reservation, Error> {
        record::check_label("the reservation", label)?;
        let wish = Wish::All(label.to_owned());
        Ok(Reservation::of(&self.fulfil(wish, layout, checked(layout, nodes)?)?))
    }

    /// Reserves one of `nodes` that was never leased or reserved, so that IDs of any time are safe
    /// there. With the same label it gives the same node again. [`Backfill`](crate::Backfill) uses it.
    ///
    /// It looks only at the top quarter of `nodes`, which leaves the rest to generators.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let (store, layout) = (nivis::Store::dir(folder.path()), nivis::Layout::DEFAULT);
    /// let node = store.reserve_unused(layout, .., "import-1")?.node();
    /// assert_ne!(store.reserve_unused(layout, .., "import-2")?.node(), node);
    /// assert_eq!(store.reserve_unused(layout, .., "import-1")?.node(), node);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such node; if the namespace has another layout; or if the store fails.
    pub fn reserve_unused(
        &self,
        layout: Layout,
        nodes: impl RangeBounds<u64>,
        label: &str,
    ) -> Result<Reservation, Error> {
        record::check_label("the reservation", label)?;
        let (first, last) = ends_of(&nodes, &layout)?;
        Ok(Reservation::of(&self.fulfil(
            Wish::OneUnused(label.to_owned()),
            layout,
            first..=last,
        )?))
    }

    /// Gives back those of `nodes` that are [reserved](Self::reserve), and says how many were.
    /// Stop their user first.
    ///
    /// Their next holders start a minute after the present time, which is above that user's IDs
    /// even if its clock was a little ahead. Until then, generators prefer other nodes.
    ///
    /// # Errors
    /// If there are over 1,024 nodes, or they do not fit the layout; or if the store fails.
    pub fn unreserve(&self, layout: Layout, nodes: RangeInclusive<u64>) -> Result<u64, Error> {
        Ok(self.fulfil(Wish::GiveBack, layout, checked(layout, nodes)?)?.written.len() as u64)
    }

    /// Fails if the namespace has another layout, since IDs of two layouts can be equal on
    /// different nodes. A new namespace gets this one, as it does from its first generator.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let store = nivis::Store::dir(folder.path());
    /// store.require_layout(nivis::Layout::TWITTER)?;
    /// assert!(store.require_layout(nivis::Layout::DEFAULT).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`LayoutMismatch`](crate::ErrorKind::LayoutMismatch), or if the store fails.
    pub fn require_layout(&self, layout: Layout) -> Result<(), Error> {
        self.fulfil(Wish::Layout, layout, 0..=0).map(drop)
    }

    fn fulfil(
        &self,
        wish: Wish,
        layout: Layout,
        nodes: RangeInclusive<u64>,
    ) -> Result<Reserver, Error> {
        let reserver = Reserver::new(wish, nodes, layout, self.usual_term());
        self.for_layout(&layout).with_backend(move |backend| run(reserver, backend))
    }
}

fn checked(layout: Layout, nodes: RangeInclusive<u64>) -> Result<RangeInclusive<u64>, Error> {
    let (first, last) = (*nodes.start(), layout.checked_node(*nodes.end())?);
    if last.checked_sub(first).is_none_or(|more| more >= MOST_NODES) {
        return Err(Error::option(format!(
            "nodes {first} to {last} were given; give the lowest first, and at most {MOST_NODES} at a time"
        )));
    }
    Ok(nodes)
}

fn run(mut reserver: Reserver, backend: &mut Backend) -> Result<Reserver, Error> {
    for _ in 0..MOST_ROUNDS {
        let contents = backend.read(reserver.keys().as_deref())?;
        let swaps = reserver.writes(&contents, wall(), host::random()?)?;
        if swaps.is_empty() {
            return Ok(reserver);
        }
        let mut lost_a_race = false;
        for swap in swaps {
            match backend.swap(&swap)? {
                true => reserver.acknowledged(&swap)?,
                false => lost_a_race = true,
            }
            backend.unlock_all_but(&[]);
        }
        if lost_a_race {
            thread::sleep(PAUSE_AFTER_A_RACE);
        }
    }
    Err(unavailable(format!("the store refused the write {MOST_ROUNDS} times")))
}
