//! What can be done with an ID without a generator. Times are microseconds since 1970.

use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use nivis::{Id, Keyring, Layout, Parts};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::capsule::{self, Capsule};
use crate::errors::{Failure, OrRaise, text_of};

fn id_of(number: &Bound<'_, PyAny>) -> PyResult<Id> {
    let py = number.py();
    match number.extract::<i64>() {
        Ok(number) => Id::try_from(number).or_raise(py),
        Err(error) if error.is_instance_of::<PyOverflowError>(py) => {
            let message = format!("IDs run from 0 to {}; this does not", Id::MAX);
            Err(Failure::invalid_id(message).raise(py))
        }
        Err(error) => Err(error),
    }
}

fn parsed<T: FromStr<Err = nivis::Error>>(text: &Bound<'_, PyAny>, name: &str) -> PyResult<T> {
    text_of(text, name)?.parse().or_raise(text.py())
}

fn micros(parts: &Parts) -> u64 {
    let time = parts.time().duration_since(UNIX_EPOCH).unwrap_or_default();
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

/// The time, node, sequence, datacenter and worker.
type Decoded = (u64, u64, u64, Option<u64>, Option<u64>);

#[pyfunction]
pub fn decode(id: &Bound<'_, PyAny>, layout: &Bound<'_, PyAny>) -> PyResult<Decoded> {
    let parts = parsed::<Layout>(layout, "layout")?.decode(id_of(id)?).or_raise(id.py())?;
    Ok((micros(&parts), parts.node(), parts.sequence(), parts.datacenter(), parts.worker()))
}

/// The time of each ID. Both are 64-bit integers in this machine's byte order.
#[pyfunction]
pub fn decode_times<'py>(ids: &[u8], layout: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let (py, layout) = (layout.py(), parsed::<Layout>(layout, "layout")?);
    PyBytes::new_with(py, ids.len(), |times| {
        for (id, time) in ids.as_chunks().0.iter().zip(times.as_chunks_mut().0) {
            let parts = Id::try_from(i64::from_ne_bytes(*id)).and_then(|id| layout.decode(id));
            *time = micros(&parts.or_raise(py)?).to_ne_bytes();
        }
        Ok(())
    })
}

#[pyfunction]
pub fn id_range(start: i64, end: i64, layout: &Bound<'_, PyAny>) -> PyResult<(u64, u64)> {
    // No layout starts before 1970.
    let time = |micros: i64| UNIX_EPOCH + Duration::from_micros(micros.try_into().unwrap_or(0));
    let ids = parsed::<Layout>(layout, "layout")?.range(time(start)..time(end));
    ids.map(|ids| (ids.start().as_u64(), ids.end().as_u64())).or_raise(layout.py())
}

/// The ID as text. In every format but "decimal", texts sort as their IDs do.
#[pyfunction]
pub fn to_text(id: &Bound<'_, PyAny>, format: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(id_of(id)?.encode(parsed(format, "format")?).to_string())
}

/// The ID that a text of this format stands for.
#[pyfunction]
pub fn from_text(text: &Bound<'_, PyAny>, format: &Bound<'_, PyAny>) -> PyResult<u64> {
    let id = Id::parse(text_of(text, "text")?, parsed(format, "format")?);
    id.map(|id| id.as_u64()).or_raise(text.py())
}

#[pyfunction]
pub fn new_keyring<'py>(keys: &Bound<'py, PyAny>) -> PyResult<Capsule<'py>> {
    capsule::wrap(keys.py(), Arc::new(parsed::<Keyring>(keys, "keys")?))
}

#[pyfunction]
pub fn conceal(keyring: &Capsule<'_>, id: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(capsule::unwrap::<Keyring>(keyring)?.conceal(id_of(id)?).to_string())
}

#[pyfunction]
pub fn reveal(keyring: &Capsule<'_>, number: &Bound<'_, PyAny>) -> PyResult<u64> {
    let id = capsule::unwrap::<Keyring>(keyring)?.reveal(parsed(number, "number")?);
    id.map(|id| id.as_u64()).or_raise(number.py())
}
