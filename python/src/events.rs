//! From the crate's events to a queue, which Python empties into `logging`. A lease's thread must not
//! wait for the GIL: that would delay renewals, and hang when the interpreter ends.

use nivis::EventLevel;
use pyo3::prelude::*;

use crate::process::{Event, Process, lock};

/// Minutes of the worst outage, in case Python's threads cannot run. The oldest go first.
const MOST_EVENTS: usize = 1024;

pub fn enqueue(event: &nivis::Event<'_>) {
    let level = match event.level() {
        EventLevel::Warn => 30,
        EventLevel::Info => 20,
        EventLevel::Debug => 10,
    };
    let mut fields = event.fields();
    fields.push(("event", event.name().to_owned()));
    let mut events = lock(&Process::current().events);
    if events.len() == MOST_EVENTS {
        events.pop_front();
    }
    events.push_back((level, event.message(), fields));
}

#[pyfunction]
pub fn take_events() -> Vec<Event> {
    lock(&Process::current().events).drain(..).collect()
}
