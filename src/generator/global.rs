//! The process-wide generator.

use super::Generator;
use crate::error::{Error, ErrorKind};
use crate::id::Id;
use crate::lockfree::Published;

static INSTALLED: Published<Generator> = Published::empty();

/// Closes the process-wide generator when dropped. From [`install`].
#[derive(Debug)]
#[must_use = "dropping this closes the generator; keep it until the program ends"]
pub struct Installed(Generator);

impl Drop for Installed {
    fn drop(&mut self) {
        // As for the drop of a generator: an unreleased lease runs out by itself.
        let _ = self.0.close();
    }
}

/// Makes `generator` the one that [`next_id`] uses, until the guard is dropped.
///
/// ```
/// let _guard = nivis::install(nivis::Generator::without_store(7)?)?;
/// assert!(nivis::next_id()? < nivis::next_id()?);
/// # Ok::<(), nivis::Error>(())
/// ```
///
/// A closed one can be replaced, as can one inherited through `fork`. Each call keeps about a
/// kilobyte for the rest of the process.
///
/// # Errors
/// If an open generator is installed.
pub fn install(generator: Generator) -> Result<Installed, Error> {
    let _one_at_a_time = super::registry::lock()?;
    if INSTALLED.get().is_some_and(|present| !present.shared.is_closed()) {
        let message = "a process-wide generator is already installed; drop its guard first";
        return Err(Error::new(ErrorKind::AlreadyInstalled, message));
    }
    INSTALLED.set(generator.clone());
    Ok(Installed(generator))
}

/// The next ID of the process-wide generator; see [`install`] for an example.
///
/// # Errors
/// If none is installed; otherwise as [`Generator::next_id`].
#[inline]
pub fn next_id() -> Result<Id, Error> {
    INSTALLED.get().map_or(Err(Error::NOT_INSTALLED), Generator::next_id)
}
