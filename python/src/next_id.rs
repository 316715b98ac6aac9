//! `next_id`, on the C API itself. PyO3's entry to a function costs about as much as the ID does,
//! and CPython has a shortcut for `METH_FASTCALL` that it lacks for `METH_NOARGS`.
//!
//! The function finds its slot in the state of a small module of its own. Pickle and Django's
//! migrations name a function as `nivis.next_id` only if it is bound to a module, or to nothing.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::call::call_sleeper;
use crate::capsule::{self, Capsule};
use crate::slot::Slot;

/// A module's state. Python starts it as zeros, which is `None`.
type State = Option<Arc<Slot>>;

const OTHERWISE: &CStr = c"otherwise";

static mut MODULE: ffi::PyModuleDef = ffi::PyModuleDef {
    m_base: ffi::PyModuleDef_HEAD_INIT,
    m_name: c"nivis".as_ptr(),
    m_doc: ptr::null(),
    m_size: size_of::<State>() as ffi::Py_ssize_t,
    m_methods: ptr::null_mut(),
    m_slots: ptr::null_mut(),
    m_traverse: None,
    m_clear: None,
    m_free: Some(free_state),
};

static mut FUNCTION: ffi::PyMethodDef = ffi::PyMethodDef {
    ml_name: c"next_id".as_ptr(),
    ml_meth: ffi::PyMethodDefPointer { PyCFunctionFast: next_id },
    ml_flags: ffi::METH_FASTCALL,
    ml_doc: c"next_id()\n--\n\nA new ID. A process leases its node at its first call.".as_ptr(),
};

/// A function that returns an ID of `slot` if one is ready, and else what `otherwise()` returns.
#[pyfunction]
pub fn bind_next_id<'py>(
    slot: &Capsule<'py>,
    otherwise: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, slot) = (slot.py(), capsule::unwrap::<Slot>(slot)?);
    // SAFETY: only Python touches the definition, which lives for ever. The call returns null, or a
    // new module that nobody else has yet, whose state has the size of `State`.
    let module = unsafe {
        let module = Bound::from_owned_ptr_or_err(py, ffi::PyModule_Create(&raw mut MODULE))?;
        ffi::PyModule_GetState(module.as_ptr()).cast::<State>().write(Some(slot));
        module
    };
    module.setattr(OTHERWISE.to_string_lossy(), otherwise)?;
    let package = PyString::new(py, "nivis");
    // SAFETY: the definition lives for ever, and the call returns a new reference or null.
    unsafe {
        let function = ffi::PyCFunction_NewEx(&raw mut FUNCTION, module.as_ptr(), package.as_ptr());
        Bound::from_owned_ptr_or_err(py, function)
    }
}

unsafe extern "C" fn free_state(module: *mut c_void) {
    // SAFETY: Python passes a module of our definition that has its state, and that nothing uses.
    unsafe { *ffi::PyModule_GetState(module.cast()).cast::<State>() = None };
}

unsafe extern "C" fn next_id(
    module: *mut PyObject,
    _: *mut *mut PyObject,
    arguments: ffi::Py_ssize_t,
) -> *mut PyObject {
    // SAFETY: the function keeps its module alive, and the state does not change until that ends.
    if let Some(slot) = unsafe { &*ffi::PyModule_GetState(module).cast::<State>() }
        && arguments == 0
        && let Some(ids) = slot.ids.get()
        && let Ok(id) = ids.try_next_id()
    {
        // SAFETY: Python calls a function on a thread that is attached.
        return unsafe { ffi::PyLong_FromLongLong(id.as_i64()) };
    }
    // SAFETY: as above.
    unsafe { slowly(module, arguments) }
}

/// PyO3 has not seen this thread attach, and to attach again would hang in a sub-interpreter.
///
/// # Safety
/// The thread must be attached, and `module` a live object.
#[cold]
#[inline(never)]
unsafe fn slowly(module: *mut PyObject, arguments: ffi::Py_ssize_t) -> *mut PyObject {
    // SAFETY: the caller's promise covers each call, and `otherwise` is a new reference.
    unsafe {
        if arguments != 0 {
            let message = c"next_id() takes no arguments; see next_ids(count)";
            ffi::PyErr_SetString(ffi::PyExc_TypeError, message.as_ptr());
            return ptr::null_mut();
        }
        let otherwise = ffi::PyObject_GetAttrString(module, OTHERWISE.as_ptr());
        if otherwise.is_null() {
            return ptr::null_mut();
        }
        let result = call_sleeper(otherwise);
        ffi::Py_DecRef(otherwise);
        result
    }
}
