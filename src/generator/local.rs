//! Handles that hold a run of IDs for one owner.

use std::fmt;

use super::Generator;
use crate::error::Error;
use crate::id::Id;
use crate::lockfree::LocalRun;

/// One thread's or task's handle on a [`Generator`]: the fastest way to make IDs one at a time.
///
/// It takes runs of the current tick and gives them out without an atomic write. Its IDs
/// increase; against other callers' they are ordered by tick only. It keeps the generator alive,
/// as a clone does.
///
/// ```
/// let ids = nivis::Generator::without_store(7)?;
/// let mut mine = ids.local();
/// assert!(mine.next_id()? < mine.next_id()?);
/// # Ok::<(), nivis::Error>(())
/// ```
pub struct Local {
    run: LocalRun,
    generator: Generator,
}

impl Local {
    pub(super) fn new(generator: Generator) -> Self {
        Self { run: LocalRun::EMPTY, generator }
    }

    /// The next ID. If this tick is full, it sleeps until the next one.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<Id, Error> {
        self.generator.next_from(&mut self.run).map(Id::from_bits)
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    /// As [`Generator::try_next_id`].
    #[inline(always)]
    pub fn try_next_id(&mut self) -> Result<Id, Error> {
        self.generator.try_next_from(&mut self.run).map(Id::from_bits)
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Local").field(&self.generator).finish()
    }
}
