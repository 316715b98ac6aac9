//! `nivis._core`: the part of the Python package that calls the crate.
//!
//! Nothing here sleeps until an ID is ready. It tells Python how long to sleep, so that signals,
//! asyncio and green threads work as usual. No thread of ours ever takes the GIL.

// Each module imports only from those above it.

mod call;
mod errors;

mod ids; // Decoding, ranges, text forms and public numbers.
mod settings;

mod handle; // One generator, and when waiting for it is of use.
mod process; // What belongs to one process, and starts empty in a forked child.

mod events; // A queue of events, which Python empties into `logging`.
#[cfg(unix)]
mod sigterm;

mod exit; // Giving nodes back when the process ends.

mod next_id; // The process-wide call.
mod slot; // The base class of `Generator`.

use pyo3::prelude::*;

/// The benchmark compares `next_id` with this.
#[pyfunction]
fn empty_call() {}

// `Slot` relies on the GIL to keep a fork away from its lock.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // It runs on more processors than the crate's own choice. This rustls is the extension's own,
    // so nothing else in the process is changed.
    #[cfg(feature = "servers")]
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, which no store demands")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    process::watch_forks()?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("next_id", next_id::function(module.py())?)?;
    module.add_class::<ids::Keyring>()?;
    module.add_class::<settings::Settings>()?;
    module.add_class::<slot::Slot>()?;
    module.add_function(wrap_pyfunction!(empty_call, module)?)?;
    module.add_function(wrap_pyfunction!(events::take_events, module)?)?;
    module.add_function(wrap_pyfunction!(exit::release_and_exit, module)?)?;
    module.add_function(wrap_pyfunction!(exit::watch_exits, module)?)?;
    module.add_function(wrap_pyfunction!(ids::decode, module)?)?;
    module.add_function(wrap_pyfunction!(ids::from_text, module)?)?;
    module.add_function(wrap_pyfunction!(ids::id_range, module)?)?;
    module.add_function(wrap_pyfunction!(ids::to_text, module)?)
}
