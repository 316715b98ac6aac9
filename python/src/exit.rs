//! The end of an interpreter.
//!
//! On Windows, this gives back a node that was leased after our `atexit` function ran.
//! Elsewhere the crate's own exit handler does that. Windows has ended all other threads before it
//! runs a library's handlers, so there it would wait in vain for the lease's thread.
#![allow(unsafe_code)]

use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;

use crate::capsule::{self, Capsule};
use crate::slot::Slot;

/// Windows has no fork that could leave it locked.
static LATE: Mutex<Vec<Arc<Slot>>> = Mutex::new(Vec::new());

#[pyfunction]
pub fn close_after_python(slot: &Capsule<'_>) -> PyResult<()> {
    let slot = capsule::unwrap(slot)?;
    let mut late = LATE.lock().unwrap_or_else(PoisonError::into_inner);
    if late.is_empty() {
        // SAFETY: this thread is attached, and `close_all` does not use Python.
        unsafe { pyo3::ffi::Py_AtExit(Some(close_all)) };
    }
    late.push(slot);
    Ok(())
}

extern "C" fn close_all() {
    for slot in mem::take(&mut *LATE.lock().unwrap_or_else(PoisonError::into_inner)) {
        // There is nobody left to tell, and the lease runs out by itself.
        let _ = slot.ids.get().map(|ids| ids.close());
    }
}

/// Python ends a sub-interpreter in another way than the main one.
#[pyfunction]
pub fn is_main_interpreter() -> bool {
    // SAFETY: this thread is attached, so it has an interpreter.
    unsafe { pyo3::ffi::PyInterpreterState_GetID(pyo3::ffi::PyInterpreterState_Get()) == 0 }
}
