//! `next_id`, on the C API itself. PyO3's entry to a function costs about as much as the ID does,
//! and CPython has a shortcut for `METH_FASTCALL` that it lacks for `METH_NOARGS`.
//!
//! The function finds its slot in the state of a small module of its own. Pickle and Django's
//! migrations name a function as `nivis.next_id` only if it is bound to a module, or to nothing.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use nivis::Generator;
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
static mut FUNCTION_WITH_SHORTCUT: ffi::PyMethodDef = definition(next_id_by_shortcut);

/// Null, or a generator of the slot of the one function that has the shortcut. The way through the
/// module's state is a tenth of a call. `Release` and `Acquire` publish the generator.
static SHORTCUT: AtomicPtr<Generator> = AtomicPtr::new(ptr::null_mut());
/// Relaxed: it only has to be won once.
static SHORTCUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);

const fn definition(function: ffi::PyCFunctionFast) -> ffi::PyMethodDef {
    ffi::PyMethodDef {
        ml_name: c"next_id".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunctionFast: function },
        ml_flags: ffi::METH_FASTCALL,
        ml_doc: c"next_id()\n--\n\nA new ID. A process leases its node at its first call.".as_ptr(),
    }
}

/// A function that returns an ID of `slot` if one is ready, and else what `otherwise()` returns.
/// The first in the process that `wants_shortcut` is a little faster.
#[pyfunction]
pub fn bind_next_id<'py>(
    slot: &Capsule<'py>,
    otherwise: &Bound<'py, PyAny>,
    wants_shortcut: bool,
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
    let definition = match wants_shortcut && !SHORTCUT_IS_TAKEN.swap(true, Ordering::Relaxed) {
        true => &raw mut FUNCTION_WITH_SHORTCUT,
        false => &raw mut FUNCTION,
    };
    // SAFETY: the definition lives for ever, and the call returns a new reference or null.
    unsafe {
        let function = ffi::PyCFunction_NewEx(definition, module.as_ptr(), package.as_ptr());
        Bound::from_owned_ptr_or_err(py, function)
    }
}

/// Whether an ID of `slot` was asked for since the last call of this function. The shortcut notes no
/// use, so it is emptied: the next call for an ID notes its use, and fills the shortcut again.
#[pyfunction]
pub fn take_use(slot: &Capsule<'_>) -> PyResult<bool> {
    // Relaxed: null publishes nothing.
    SHORTCUT.store(ptr::null_mut(), Ordering::Relaxed);
    Ok(capsule::unwrap::<Slot>(slot)?.is_used.swap(false, Ordering::Relaxed))
}

unsafe extern "C" fn free_state(module: *mut c_void) {
    // SAFETY: Python passes a module of our definition that has its state, and that nothing uses.
    unsafe { *ffi::PyModule_GetState(module.cast()).cast::<State>() = None };
}

/// # Safety
/// `module` is of our definition, and lives for `'a`.
#[inline(always)]
unsafe fn open_generator<'a>(module: *mut PyObject) -> Option<&'a Generator> {
    // SAFETY: the state does not change until the module ends.
    let slot = unsafe { &*ffi::PyModule_GetState(module).cast::<State>() }.as_ref()?;
    slot.note_use();
    slot.ids.get()
}

unsafe extern "C" fn next_id(
    module: *mut PyObject,
    _: *mut *mut PyObject,
    arguments: ffi::Py_ssize_t,
) -> *mut PyObject {
    // SAFETY: Python calls a function on a thread that is attached, and the function keeps its module alive.
    unsafe {
        at_once(open_generator(module), arguments).unwrap_or_else(|| slowly(module, arguments))
    }
}

/// A generator that is closed or inherited refuses every call, so it need not be taken away.
unsafe extern "C" fn next_id_by_shortcut(
    module: *mut PyObject,
    _: *mut *mut PyObject,
    arguments: ffi::Py_ssize_t,
) -> *mut PyObject {
    // SAFETY: as in `next_id`. Only this function uses the shortcut. Its module keeps the slot alive,
    // and a slot keeps every generator that it has had.
    unsafe {
        at_once(SHORTCUT.load(Ordering::Acquire).as_ref(), arguments).unwrap_or_else(|| {
            let generator = open_generator(module).map_or(ptr::null(), ptr::from_ref);
            SHORTCUT.store(generator.cast_mut(), Ordering::Release);
            next_id(module, ptr::null_mut(), arguments)
        })
    }
}

/// # Safety
/// The thread must be attached.
#[inline(always)]
unsafe fn at_once(ids: Option<&Generator>, arguments: ffi::Py_ssize_t) -> Option<*mut PyObject> {
    let id = ids.filter(|_| arguments == 0)?.try_next_id().ok()?;
    // SAFETY: the caller's promise.
    Some(unsafe { ffi::PyLong_FromLongLong(id.as_i64()) })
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
