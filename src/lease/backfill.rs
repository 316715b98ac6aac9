//! A back-fill on a node that it gets from the store.

use std::time::SystemTime;

use crate::backfill::Backfill;
use crate::error::Error;
use crate::id::Id;
use crate::layout::Layout;
use crate::store::{Store, record};
use crate::time::Micros;

impl Backfill {
    /// An ID for each of `times`, on a node that it reserves in the generators' store, and that
    /// nothing else has used or will use.
    ///
    /// `name` says which rows these are, such as a table and a part of it. The same name and times
    /// get the same node again. Any others get a node of their own, so do not call this for many
    /// small batches.
    ///
    /// # Errors
    /// As [`id_at`](Self::id_at) and [`Store::reserve_unused`]. A wrong time reserves nothing.
    pub fn ids(
        store: &Store,
        layout: Layout,
        name: &str,
        times: &[SystemTime],
    ) -> Result<Vec<Id>, Error> {
        let mut trial = Self::on(layout, 0)?;
        times.iter().try_for_each(|&time| trial.tick_of(time.into()).map(drop))?;
        let bytes = times.iter().flat_map(|&time| Micros::from(time).0.to_le_bytes());
        let label = format!("backfill:{name}:{:016x}", record::hash(bytes));
        let mut backfill = Self::on(layout, store.reserve_unused(layout, .., &label)?.node())?;
        times.iter().map(|&time| backfill.id_at(time)).collect()
    }
}
