//! The process-wide generator.

use std::convert::Infallible;

use super::{Generator, PerProcess};
use crate::error::{Error, ErrorKind};
use crate::id::Id;

static INSTALLED: PerProcess = PerProcess::new();

/// Closes the process-wide generator when dropped. From [`install`].
#[derive(Debug)]
#[must_use = "dropping this closes the generator; keep it until the program ends"]
pub struct Installed(Generator);

impl Drop for Installed {
    fn drop(&mut self) {
        // If the release fails, the lease runs out by itself.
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
/// A closed generator can be replaced, and so can a generator that was inherited through `fork`. Each call keeps about a
/// kilobyte for the rest of the process.
///
/// # Errors
/// If an open generator is installed.
pub fn install(generator: Generator) -> Result<Installed, Error> {
    let mut was_empty = false;
    let Ok(_) = INSTALLED.get_or_build(|| {
        was_empty = true;
        Ok::<_, Infallible>(generator.clone())
    });
    if !was_empty {
        let message = "a process-wide generator is already installed; drop its guard first";
        return Err(Error::new(ErrorKind::AlreadyInstalled, message));
    }
    Ok(Installed(generator))
}

/// The next ID of the process-wide generator; see [`install`] for an example.
///
/// # Errors
/// If none is installed; otherwise as [`Generator::next_id`].
#[inline]
pub fn next_id() -> Result<Id, Error> {
    INSTALLED.latest().map_or(Err(Error::NOT_INSTALLED), Generator::next_id)
}
