//! The place of one Python `Generator`'s generator. It has no lock, so a fork may come at any time.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use nivis::{Error, Event, Id, PerProcess, StatusValue};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};

use crate::capsule::{self, Capsule};
use crate::errors::OrRaise;
use crate::events::Queue;
use crate::patience::{Outage, Verdict, judge};
use crate::settings::{self, Texts};

/// Making this many takes about a millisecond. Other threads and signals get their turn after it.
const MOST_AT_ONCE: usize = 1 << 16;

pub struct Slot {
    pub ids: PerProcess,
    outage: Arc<Outage>,
    /// Whether an ID was asked for since this was last cleared. Relaxed: it guards no data.
    is_used: AtomicBool,
}

/// How a close has ended, once it has.
type Closing = OnceLock<Result<(), Error>>;

impl Slot {
    /// It writes only the first time, so that threads go on sharing the cache line.
    #[inline(always)]
    fn note_use(&self) {
        if !self.is_used.load(Ordering::Relaxed) {
            self.is_used.store(true, Ordering::Relaxed);
        }
    }

    /// An ID, if this process has a generator that can make one without waiting.
    #[inline(always)]
    pub fn ready_id(&self) -> Option<Id> {
        self.note_use();
        self.ids.get()?.try_next_id().ok()
    }
}

#[pyfunction]
pub fn new_slot(py: Python<'_>) -> PyResult<Capsule<'_>> {
    let slot = Slot {
        ids: PerProcess::new(),
        outage: Arc::new(Outage::new()),
        is_used: AtomicBool::new(false),
    };
    capsule::wrap(py, Arc::new(slot))
}

#[pyfunction]
pub fn is_open(slot: &Capsule<'_>) -> PyResult<bool> {
    Ok(capsule::unwrap::<Slot>(slot)?.ids.get().is_some())
}

/// Whether this process's generator has got its first node.
#[pyfunction]
pub fn has_leased(slot: &Capsule<'_>) -> PyResult<bool> {
    Ok(capsule::unwrap::<Slot>(slot)?.ids.get().is_some_and(|ids| ids.status().claims() > 0))
}

/// Whether an ID was asked for since the last call of this function.
#[pyfunction]
pub fn take_use(slot: &Capsule<'_>) -> PyResult<bool> {
    Ok(capsule::unwrap::<Slot>(slot)?.is_used.swap(false, Ordering::Relaxed))
}

/// Builds this process's generator unless it is there. The call that builds it gets its events.
/// It does not wait for a store.
#[pyfunction]
pub fn open<'py>(
    slot: &Capsule<'py>,
    settings: &Texts<'py>,
    is_child: bool,
    is_long_lived: bool,
) -> PyResult<Option<Capsule<'py>>> {
    let (py, slot) = (slot.py(), capsule::unwrap::<Slot>(slot)?);
    let (builder, mut events) = (settings::builder(settings, is_child, is_long_lived)?, None);
    let build = || {
        let queue = events.insert(Arc::new(Queue::new())).clone();
        let outage = slot.outage.clone();
        outage.end();
        let listen = move |event: &Event<'_>| {
            outage.observe(event);
            queue.add(event);
        };
        builder.on_event(listen).build_in_background()
    };
    py.detach(|| slot.ids.get_or_build(build).map(drop)).or_raise(py)?;
    events.map(|queue| capsule::wrap(py, queue)).transpose()
}

/// 1 to `count` IDs, as a list or `packed` into bytes; or the seconds to sleep before the next
/// attempt; or `None` if `open` must be called first.
#[pyfunction]
pub fn attempt<'py>(
    slot: &Capsule<'py>,
    count: usize,
    packed: bool,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, slot) = (slot.py(), capsule::unwrap::<Slot>(slot)?);
    let Some(generator) = slot.ids.get() else { return Ok(None) };
    slot.note_use();
    let mut ids = vec![Id::MIN; count.min(MOST_AT_ONCE)];
    let error = match generator.try_fill(&mut ids) {
        Ok(filled) => return to_python(py, &ids[..filled], packed).map(Some),
        Err(error) => error,
    };
    match judge(generator, error, &slot.outage) {
        Verdict::RetryAfter(pause) => pause.as_secs_f64().into_bound_py_any(py).map(Some),
        Verdict::Gone => Ok(None),
        Verdict::Fail(failure) => Err(failure.raise(py)),
        Verdict::GiveUp(failure) => {
            // If this or the release fails, the lease runs out by itself.
            let _ = slot.ids.close_in_background(drop);
            Err(failure.raise(py))
        }
    }
}

fn to_python<'py>(py: Python<'py>, ids: &[Id], packed: bool) -> PyResult<Bound<'py, PyAny>> {
    let numbers = ids.iter().map(|id| id.as_i64());
    if !packed {
        return PyList::new(py, numbers).map(Bound::into_any);
    }
    let bytes: Vec<_> = numbers.map(i64::to_ne_bytes).collect();
    Ok(PyBytes::new(py, bytes.as_flattened()).into_any())
}

/// Starts to close this process's generator, and gives what `has_closed` takes.
#[pyfunction]
pub fn begin_close<'py>(slot: &Capsule<'py>) -> PyResult<Capsule<'py>> {
    let (py, slot) = (slot.py(), capsule::unwrap::<Slot>(slot)?);
    let closing = Arc::new(Closing::new());
    let result = closing.clone();
    slot.ids.close_in_background(move |closed| _ = result.set(closed)).or_raise(py)?;
    capsule::wrap(py, closing)
}

/// Raises if the node could not be given back.
#[pyfunction]
pub fn has_closed(closing: &Capsule<'_>) -> PyResult<bool> {
    let result = capsule::unwrap::<Closing>(closing)?.get().cloned();
    result.transpose().map(|closed| closed.is_some()).or_raise(closing.py())
}

/// The fields of `Status`; none if this process has no generator.
#[pyfunction]
pub fn status<'py>(slot: &Capsule<'py>) -> PyResult<Bound<'py, PyDict>> {
    let (py, slot) = (slot.py(), capsule::unwrap::<Slot>(slot)?);
    let fields = PyDict::new(py);
    let Some(status) = slot.ids.get().map(|ids| ids.status()) else { return Ok(fields) };
    let has_node = status.claims() > 0 || status.lease_remaining().is_none();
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
    Ok(fields)
}
