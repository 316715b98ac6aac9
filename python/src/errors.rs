//! From the crate's errors to the classes in `_errors.py`.

use std::time::Duration;

use nivis::ErrorKind;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// An exception that is not yet a Python object.
pub struct Failure {
    class: &'static str,
    message: String,
    retry_after: Option<Duration>,
}

impl Failure {
    pub fn config(message: &str) -> Self {
        Self { class: "ConfigError", message: message.to_owned(), retry_after: None }
    }

    pub fn invalid_id(message: String) -> Self {
        Self { class: "InvalidIdError", message, retry_after: None }
    }

    pub fn unavailable(message: String, retry_after: Option<Duration>) -> Self {
        Self { class: "UnavailableError", message, retry_after }
    }

    /// Each interpreter has its own classes, so they are looked up each time.
    pub fn raise(self, py: Python<'_>) -> PyErr {
        let class = py.import("nivis._errors").and_then(|errors| errors.getattr(self.class));
        let exception = class.and_then(|class| match self.retry_after {
            Some(time) => class.call1((self.message, time.as_secs_f64())),
            None => class.call1((self.message,)),
        });
        exception.map_or_else(|error| error, PyErr::from_value)
    }
}

impl From<nivis::Error> for Failure {
    fn from(error: nivis::Error) -> Self {
        let message = error.to_string();
        match error.kind() {
            ErrorKind::InvalidId => Self::invalid_id(message),
            ErrorKind::InvalidLayout
            | ErrorKind::InvalidOption
            | ErrorKind::LayoutMismatch
            | ErrorKind::NodeInUse
            | ErrorKind::TimeOutOfRange => Self::config(&message),
            ErrorKind::ClockAhead
            | ErrorKind::PoolFull
            | ErrorKind::StoreUnavailable
            | ErrorKind::StoreUnreadable => Self::unavailable(message, error.retry_after()),
            _ => Self { class: "Error", message, retry_after: None },
        }
    }
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T, E: Into<Failure>> OrRaise<T> for Result<T, E> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| error.into().raise(py))
    }
}

/// A user's argument as text. PyO3's own error for a wrong argument would use `intern!`.
pub fn text_of<'a>(value: &'a Bound<'_, PyAny>, name: &str) -> PyResult<&'a str> {
    let text = value.cast::<PyString>();
    text.map_err(|_| PyTypeError::new_err(format!("{name} must be a str")))?.to_str()
}
