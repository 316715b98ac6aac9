//! Calling Python code that may sleep.
//!
//! Before 3.14, a daemon thread that wakes while the interpreter ends is stopped with
//! `pthread_exit`. glibc unwinds the stack for that, and the process aborts when the unwinding
//! reaches a Rust function of the C ABI. So the thread is kept here, as Python 3.14 and PyO3's own
//! waits keep it.
#![allow(unsafe_code)]

use std::{hint, mem, thread};

use pyo3::ffi::{self, PyObject};

type Call = unsafe extern "C" fn(*mut PyObject) -> *mut PyObject;
type UnwindingCall = unsafe extern "C-unwind" fn(*mut PyObject) -> *mut PyObject;

struct ParkForEver;

impl Drop for ParkForEver {
    fn drop(&mut self) {
        loop {
            thread::park();
        }
    }
}

/// Never inlined into a function that may not unwind.
///
/// # Safety
/// The thread must be attached, and `function` a live object.
#[cold]
#[inline(never)]
pub unsafe fn call_sleeper(function: *mut PyObject) -> *mut PyObject {
    // SAFETY: the two ABIs differ only in that one allows unwinding. `black_box` keeps the
    // compiler from going back to the declaration, which does not.
    let call =
        hint::black_box(unsafe { mem::transmute::<Call, UnwindingCall>(ffi::PyObject_CallNoArgs) });
    let on_unwinding = ParkForEver;
    // SAFETY: the caller promises what the call needs.
    let result = unsafe { call(function) };
    mem::forget(on_unwinding);
    result
}
