//! Rust values in Python's hands. Unlike a class of PyO3's, a capsule belongs to one interpreter.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::CStr;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

type Contents = Arc<dyn Any + Send + Sync>;

const NAME: &CStr = c"nivis._core.value";

pub type Capsule<'py> = Bound<'py, PyCapsule>;

pub fn wrap(py: Python<'_>, value: Contents) -> PyResult<Capsule<'_>> {
    PyCapsule::new_with_value(py, value, NAME)
}

pub fn unwrap<T: Any + Send + Sync>(capsule: &Capsule<'_>) -> PyResult<Arc<T>> {
    let pointer = capsule.pointer_checked(Some(NAME))?.cast::<Contents>();
    // SAFETY: only `wrap` makes capsules of this name, and the borrow keeps this one alive.
    let contents = unsafe { pointer.as_ref() }.clone();
    contents.downcast().map_err(|_| PyTypeError::new_err("this capsule holds something else"))
}
