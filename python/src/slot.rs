//! The base class of `Generator`: the place for this process's generator, if it has one yet.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{ptr, thread};

use nivis::StatusValue;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::call::call_sleeper;
use crate::errors::exception;
use crate::handle::{Handle, Refusal};
use crate::process::{Process, lock};
use crate::settings::Settings;
use crate::{events, next_id};

/// Making this many takes about a millisecond. Other threads and signals get their turn after it.
const MOST_AT_ONCE: usize = 1 << 16;
/// Too short for a person who presses Ctrl-C to notice.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

#[pyclass(frozen, subclass, module = "nivis._core")]
pub struct Slot {
    number: u64,
    /// It is locked only with the GIL held, and so never during a fork.
    held: Mutex<Option<(&'static Process, Arc<Handle>)>>,
}

#[pymethods]
impl Slot {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        static SLOTS: AtomicU64 = AtomicU64::new(0);
        // Relaxed: the numbers only have to differ.
        Self { number: SLOTS.fetch_add(1, Ordering::Relaxed), held: Mutex::default() }
    }

    /// A new ID. A process leases its node at its first call.
    fn next_id<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let id = lock(&this.get().held).as_ref().and_then(|(_, held)| held.ids.try_next_id().ok());
        match id {
            Some(id) => id.as_i64().into_bound_py_any(this.py()),
            None => call_sleeper(&this.getattr(intern!(this.py(), "_next_id_slowly"))?),
        }
    }

    /// A list of 1 to `count` IDs; or the seconds to sleep before the next attempt; or `None` if
    /// `_open` must be called first. `waited` is how long the caller has been without an ID.
    fn _attempt<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        waited: f64,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(handle) = self.handle() else { return Ok(None) };
        let error = match handle.take(count.min(MOST_AT_ONCE)) {
            Ok(ids) => {
                return Ok(Some(PyList::new(py, ids.iter().map(|id| id.as_i64()))?.into_any()));
            }
            Err(error) => error,
        };
        match handle.judge(error, Duration::try_from_secs_f64(waited).unwrap_or_default()) {
            Refusal::RetryAfter(pause) => pause.as_secs_f64().into_bound_py_any(py).map(Some),
            Refusal::Gone => Ok(None),
            Refusal::Fail(error) => Err(error),
            Refusal::GiveUp(error) => {
                self.close_in_background();
                Err(error)
            }
        }
    }

    /// Builds this process's generator unless it is there, and says whether it did.
    fn _open(&self, py: Python<'_>, settings: &Settings, process_wide: bool) -> PyResult<bool> {
        let (process, builder) =
            (Process::current(), settings.builder()?.on_event(events::enqueue));
        let (handle, is_new) =
            py.detach(|| process.open(self.number, builder)).map_err(exception)?;
        if !handle.is_retired() && self.handle().is_none() {
            if process_wide {
                next_id::install(&handle.ids);
            }
            *lock(&self.held) = Some((process, handle));
        }
        Ok(is_new)
    }

    /// Closes this process's generator. If a signal ends the wait, the release still goes on.
    fn _release(&self, py: Python<'_>) -> PyResult<()> {
        let Some(closed) = self.close_in_background().map(Mutex::new) else { return Ok(()) };
        loop {
            match py.detach(|| lock(&closed).recv_timeout(SIGNAL_CHECK)) {
                Ok(result) => return result.map_err(exception),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    /// The fields of `Status`, or `None` if this process has no generator.
    fn _status<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some(status) = self.handle().map(|handle| handle.ids.status()) else { return Ok(None) };
        let has_node = status.claims() > 0 || status.lease_remaining().is_none();
        let fields = PyDict::new(py);
        for field in status.fields() {
            let value = match field.value {
                StatusValue::Number(_) if !has_node => py.None().into_bound(py),
                StatusValue::Flag(flag) => flag.into_bound_py_any(py)?,
                StatusValue::Number(number) | StatusValue::Count(number) => {
                    number.into_bound_py_any(py)?
                }
                StatusValue::Seconds(seconds) => seconds.into_bound_py_any(py)?,
                StatusValue::Text(text) => text.into_bound_py_any(py)?,
            };
            fields.set_item(field.name, value)?;
        }
        Ok(Some(fields))
    }

    #[getter(_is_open)]
    fn is_open(&self) -> bool {
        self.handle().is_some()
    }
}

impl Slot {
    fn handle(&self) -> Option<Arc<Handle>> {
        let (process, handle) = lock(&self.held).clone()?;
        (ptr::eq(process, Process::current()) && !handle.is_retired()).then_some(handle)
    }

    fn close_in_background(&self) -> Option<mpsc::Receiver<Result<(), nivis::Error>>> {
        let (handle, (sender, closed)) = (self.handle()?, mpsc::channel());
        handle.retire();
        *lock(&self.held) = None;
        let close = move || _ = sender.send(handle.ids.close());
        if thread::Builder::new().spawn(close.clone()).is_err() {
            close();
        }
        Some(closed)
    }
}

/// The garbage collector may run on an event loop, so it must not wait for the store.
impl Drop for Slot {
    fn drop(&mut self) {
        self.close_in_background();
    }
}
