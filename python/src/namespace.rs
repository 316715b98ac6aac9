//! Reading a namespace's layout, on a thread that Python waits for.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use nivis::{Config, Error, Layout};
use pyo3::prelude::*;

use crate::capsule::{self, Capsule};
use crate::errors::{Failure, OrRaise};
use crate::settings::{Texts, config_of};

/// The crate's usual time limit of a call.
const FIRST_TIMEOUT: Duration = Duration::from_secs(2);
/// A try that hangs delays the next one by at most this long.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Calls fail for this long after the store is back.
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(250);

/// The result of the latest try. A forked child must not look at it, since the lock may be held.
type Answer = Mutex<Option<Result<Option<Layout>, Error>>>;

/// Gives what `layout_answer` takes. After a temporary error the thread tries again, for as long as
/// Python keeps that value.
#[pyfunction]
pub fn begin_layout_read<'py>(settings: &Texts<'py>) -> PyResult<Capsule<'py>> {
    let (py, config, answer) = (settings.py(), config_of(settings)?, Arc::new(Answer::default()));
    let wanted = Arc::downgrade(&answer);
    let thread = thread::Builder::new().name("nivis-layout".to_owned());
    let no_thread = |cause| Failure::unavailable(format!("cannot start a thread: {cause}"), None);
    thread.spawn(move || read_while_wanted(&config, &wanted)).map_err(no_thread).or_raise(py)?;
    capsule::wrap(py, answer)
}

fn read_while_wanted(config: &Config, wanted: &Weak<Answer>) {
    let started = Instant::now();
    while let Some(answer) = wanted.upgrade() {
        let result = read(config.clone(), started.elapsed());
        let is_temporary = result.as_ref().is_err_and(|error| error.retry_after().is_some());
        *answer.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        if !is_temporary {
            return;
        }
        thread::sleep(PAUSE_BETWEEN_TRIES);
    }
}

/// A slow server also gets the time that earlier tries have `waited`, unless the user has set a limit.
fn read(mut config: Config, waited: Duration) -> Result<Option<Layout>, Error> {
    if config.get("timeout").is_none() {
        let limit = (FIRST_TIMEOUT + waited).min(LONGEST_TIMEOUT);
        config = config.set("timeout", format!("{}ms", limit.as_millis()))?;
    }
    config.store()?.map_or(Ok(None), |store| store.layout())
}

/// `None` until a try has ended. Then its error, or the layout's text form if the namespace has one.
#[pyfunction]
pub fn layout_answer(reading: &Capsule<'_>) -> PyResult<Option<(Option<String>,)>> {
    let answer = capsule::unwrap::<Answer>(reading)?;
    let latest = answer.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let latest = latest.transpose().or_raise(reading.py())?;
    Ok(latest.map(|layout| (layout.map(|layout| layout.to_string()),)))
}
