//! `nivis._core`: the part of the Python package that calls the crate.
//!
//! Nothing here sleeps until an ID is ready. It tells Python how long to sleep, so that signals,
//! asyncio and green threads work as usual. No thread of ours ever takes the GIL.
//!
//! **It keeps no Python object in a static.** So it has no `#[pyclass]`, `intern!` or
//! `import_exception!`: sub-interpreters would share their objects, and a fork while one is being
//! made would leave the child waiting for it for ever.

// Each module imports only from those above it.

mod call;
mod capsule; // Rust values in Python's hands.
mod errors;

mod ids; // Decoding, ranges, text forms and public numbers.
mod settings;

mod namespace; // Reading a namespace's layout.

mod events; // A queue of events, which Python empties into `logging`.
mod patience; // When waiting for an ID is of use.

mod slot; // The place of one Python `Generator`'s generator.

mod exit; // The end of an interpreter.
mod next_id; // The quick call.

use pyo3::panic::PanicException;
use pyo3::prelude::*;

/// The benchmark compares `next_id` with this.
#[pyfunction]
fn empty_call() {}

#[pymodule(gil_used = false)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // It runs on more processors than the crate's own choice. This rustls is the extension's own,
    // so nothing else in the process is changed.
    #[cfg(feature = "servers")]
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, which no store demands")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // PyO3 would make it at the first exception, when another thread may fork.
    module.py().get_type::<PanicException>();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("SILENT_START_WAIT", patience::SILENT_START_WAIT.as_secs_f64())?;
    module.add("START_WAIT", patience::START_WAIT.as_secs_f64())?;
    for function in [
        wrap_pyfunction!(empty_call, module),
        wrap_pyfunction!(events::take_events, module),
        wrap_pyfunction!(exit::close_after_python, module),
        wrap_pyfunction!(exit::is_main_interpreter, module),
        wrap_pyfunction!(ids::conceal, module),
        wrap_pyfunction!(ids::decode, module),
        wrap_pyfunction!(ids::decode_times, module),
        wrap_pyfunction!(ids::from_text, module),
        wrap_pyfunction!(ids::id_range, module),
        wrap_pyfunction!(ids::new_keyring, module),
        wrap_pyfunction!(ids::reveal, module),
        wrap_pyfunction!(ids::to_text, module),
        wrap_pyfunction!(namespace::begin_layout_read, module),
        wrap_pyfunction!(namespace::layout_answer, module),
        wrap_pyfunction!(next_id::bind_next_id, module),
        wrap_pyfunction!(settings::check_complete, module),
        wrap_pyfunction!(settings::check_given, module),
        wrap_pyfunction!(settings::layout_of, module),
        wrap_pyfunction!(settings::term_of, module),
        wrap_pyfunction!(settings::with_variables, module),
        wrap_pyfunction!(slot::attempt, module),
        wrap_pyfunction!(slot::begin_close, module),
        wrap_pyfunction!(slot::has_closed, module),
        wrap_pyfunction!(slot::has_leased, module),
        wrap_pyfunction!(slot::is_open, module),
        wrap_pyfunction!(slot::new_slot, module),
        wrap_pyfunction!(slot::open, module),
        wrap_pyfunction!(slot::status, module),
        wrap_pyfunction!(slot::take_use, module),
    ] {
        module.add_function(function?)?;
    }
    Ok(())
}
