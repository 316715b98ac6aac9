//! `next_id`, on the C API itself. PyO3's entry to a function costs about as much as the ID does,
//! and CPython has a shortcut for `METH_FASTCALL` that it lacks for `METH_NOARGS`.
//!
//! The function finds its slot in the state of a small module of its own. Pickle and Django's
//! migrations name a function as `nivis.next_id` only if it is bound to a module, or to nothing.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::{Arc, OnceLock};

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

static mut FUNCTION: ffi::PyMethodDef = definition(next_id);
static mut FUNCTION_OF_THE_FIRST_SLOT: ffi::PyMethodDef = definition(next_id_of_the_first_slot);

/// The process-wide slot of the first interpreter that imports nivis. Finding a slot through the module's
/// state takes a tenth of a call's time, which this spares. Python cannot fork while the lock is being set.
static FIRST_SLOT: OnceLock<Arc<Slot>> = OnceLock::new();

const fn definition(function: ffi::PyCFunctionFast) -> ffi::PyMethodDef {
    ffi::PyMethodDef {
        ml_name: c"next_id".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunctionFast: function },
        ml_flags: ffi::METH_FASTCALL,
        ml_doc: c"next_id()\n--\n\nA new ID. A process leases its node at its first call.".as_ptr(),
    }
}

/// A function that returns an ID of `slot` if one is ready, and else what `otherwise()` returns.
/// `is_process_wide` says that `slot` is that of `nivis.next_id`.
#[pyfunction]
pub fn bind_next_id<'py>(
    slot: &Capsule<'py>,
    otherwise: &Bound<'py, PyAny>,
    is_process_wide: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, slot) = (slot.py(), capsule::unwrap::<Slot>(slot)?);
    let is_first = is_process_wide && FIRST_SLOT.set(slot.clone()).is_ok();
    // SAFETY: only Python touches the definition, which lives for ever. The call returns null, or a
    // new module that nobody else has yet, whose state has the size of `State`.
    let module = unsafe {
        let module = Bound::from_owned_ptr_or_err(py, ffi::PyModule_Create(&raw mut MODULE))?;
        ffi::PyModule_GetState(module.as_ptr()).cast::<State>().write(Some(slot));
        module
    };
    module.setattr(OTHERWISE.to_string_lossy(), otherwise)?;
    let package = PyString::new(py, "nivis");
    let definition = if is_first { &raw mut FUNCTION_OF_THE_FIRST_SLOT } else { &raw mut FUNCTION };
    // SAFETY: the definition lives for ever, and the call returns a new reference or null.
    unsafe {
        let function = ffi::PyCFunction_NewEx(definition, module.as_ptr(), package.as_ptr());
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
    // SAFETY: Python calls a function on a thread that is attached, and the function keeps its module alive.
    // That module is of our definition, and its state does not change until the module ends.
    unsafe { call((*ffi::PyModule_GetState(module).cast::<State>()).as_ref(), module, arguments) }
}

unsafe extern "C" fn next_id_of_the_first_slot(
    module: *mut PyObject,
    _: *mut *mut PyObject,
    arguments: ffi::Py_ssize_t,
) -> *mut PyObject {
    // SAFETY: Python calls a function on a thread that is attached, and the function keeps its module alive.
    unsafe { call(FIRST_SLOT.get(), module, arguments) }
}

/// # Safety
/// The thread must be attached, and `module` a live object.
#[inline(always)]
unsafe fn call(
    slot: Option<&Arc<Slot>>,
    module: *mut PyObject,
    arguments: ffi::Py_ssize_t,
) -> *mut PyObject {
    match slot.filter(|_| arguments == 0).and_then(|slot| slot.ready_id()) {
        // SAFETY: the caller's promise.
        Some(id) => unsafe { ffi::PyLong_FromLongLong(id.as_i64()) },
        // SAFETY: the caller's promise.
        None => unsafe { slowly(module, arguments) },
    }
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
