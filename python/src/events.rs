//! From the crate's events to a queue, which Python empties into `logging`. A lease's thread must not
//! wait for the GIL: that would delay renewals, and hang when the interpreter ends.

use std::collections::VecDeque;
use std::process;
use std::sync::{Mutex, PoisonError};

use nivis::EventLevel;
use pyo3::prelude::*;

use crate::capsule::{self, Capsule};

/// Minutes of the worst outage, in case Python's threads cannot run. The oldest go first.
const MOST_EVENTS: usize = 1024;

/// The level in `logging`, the message and the fields.
type Event = (u8, &'static str, Vec<(&'static str, String)>);

/// The events of one generator.
pub struct Queue {
    events: Mutex<VecDeque<Event>>,
    /// In a forked child, the events are the parent's to log, and the lock may be held for ever.
    process: u32,
}

impl Queue {
    pub fn new() -> Self {
        Self { events: Mutex::default(), process: process::id() }
    }

    pub fn add(&self, event: &nivis::Event<'_>) {
        let level = match event.level() {
            EventLevel::Warn => 30,
            EventLevel::Info => 20,
            EventLevel::Debug => 10,
        };
        let mut fields = event.fields();
        fields.push(("event", event.name().to_owned()));
        let mut events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        if events.len() == MOST_EVENTS {
            events.pop_front();
        }
        events.push_back((level, event.message(), fields));
    }
}

#[pyfunction]
pub fn take_events(queue: &Capsule<'_>) -> PyResult<Vec<Event>> {
    let queue = capsule::unwrap::<Queue>(queue)?;
    if queue.process != process::id() {
        return Ok(Vec::new());
    }
    Ok(queue.events.lock().unwrap_or_else(PoisonError::into_inner).drain(..).collect())
}
