//! Reading the text of one setting.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::error::{Error, quoted};
use crate::layout::Layout;
use crate::store::Store;

const STORE_VARIABLE: &str = "NIVIS_STORE";

#[derive(Clone)]
pub(super) struct Setting {
    /// The key, flag or variable, as the user wrote it.
    name: String,
    text: String,
}

impl Setting {
    pub(super) fn new(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), text }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn layout(&self) -> Result<Layout, Error> {
        self.text.parse().map_err(|error: Error| error.about(&self.name))
    }

    pub(super) fn store(&self) -> Result<Option<Store>, Error> {
        let store = (self.text.trim() != "none").then(|| self.text.parse()).transpose();
        // A parser of flags may have taken the text from the variable.
        store.map_err(|error: Error| match self.name() {
            STORE_VARIABLE => error.about(STORE_VARIABLE),
            name => error.about(format_args!("{name} or {STORE_VARIABLE}")),
        })
    }

    pub(super) fn number(&self) -> Result<u64, Error> {
        self.text.trim().parse().map_err(|_| self.refused("; give a whole number from 0 up"))
    }

    pub(super) fn node(&self, layout: &Layout) -> Result<u64, Error> {
        let node = self.number().and_then(|node| layout.checked_node(node));
        node.map_err(|_| self.refused(&format!(", not a node id from 0 to {}", layout.max_node())))
    }

    pub(super) fn pool(&self) -> Result<RangeInclusive<u64>, Error> {
        let ends = self.text.split_once('-');
        ends.and_then(|(first, last)| Some(first.trim().parse().ok()?..=last.trim().parse().ok()?))
            .ok_or_else(|| self.refused("; give the first and last node, such as 512-1023"))
    }

    pub(super) fn length_of_time(&self) -> Result<Duration, Error> {
        let span = self.text.trim().parse::<jiff::SignedDuration>().ok();
        span.and_then(|span| span.try_into().ok())
            .ok_or_else(|| self.refused("; give a length with its unit, such as 500ms, 30s or 5m"))
    }

    fn refused(&self, reason: &str) -> Error {
        Error::option(format!("{} is {self:?}{reason}", self.name))
    }
}

/// A store's URL may also have been put under the wrong key.
impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_store = self.name.to_ascii_lowercase().ends_with("store");
        if !is_store && !self.text.contains(['@', '=']) && !self.text.contains("://") {
            return f.write_str(&quoted(&self.text));
        }
        match self.store() {
            Ok(Some(store)) if is_store => store.fmt(f),
            Ok(None) => f.write_str("none"),
            _ => f.write_str("a text that may hold a password"),
        }
    }
}
