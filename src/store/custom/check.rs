//! The conformance check for a store of the user's own.

use std::collections::BTreeMap;

use super::{Cause, CustomStore};
use crate::error::Error;
use crate::store::backend::error_of;
use crate::store::record::LARGEST_DISAGREEMENT;
use crate::sys;
use crate::time::Micros;

/// Enough for a store that reads and then writes to be caught between the two, and few enough to
/// take seconds on a disk.
const RACERS: usize = 8;
const RACES: usize = 40;

/// Tests that `store` keeps the rules of [`CustomStore`], which also has an example. Call it from a
/// test of your own, outside any async runtime.
///
/// It writes about 25 records, in new namespaces that start with `check-`, and leaves them there.
/// It cannot test that writes survive a crash or a failover, and a rare race may escape it.
///
/// # Errors
/// [`InvalidOption`](crate::ErrorKind::InvalidOption), naming the rule that was broken; or
/// [`StoreUnavailable`](crate::ErrorKind::StoreUnavailable), if a call failed.
pub fn check_store(store: &impl CustomStore) -> Result<(), Error> {
    let random = sys::host::random()?;
    // As long as a namespace can be, and with a last letter whose case can be changed.
    let probe = Probe { store, namespace: format!("check-{random:057x}a") };
    probe.check_one_at_a_time()?;
    probe.check_races()?;
    let clock = store.now().map_err(|cause| failure_of(store, cause))?.map(Micros::from);
    let distance = clock.map_or(0, |clock| (clock - sys::clock::wall()).0.saturating_abs());
    require(distance <= LARGEST_DISAGREEMENT.0, "its clock is over a minute from this host's")
}

fn failure_of(store: &dyn CustomStore, cause: Cause) -> Error {
    error_of(super::failure_of(store, cause))
}

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    holds
        .then_some(())
        .ok_or_else(|| Error::option(format!("the store fails the check: {otherwise}")))
}

struct Probe<'a> {
    store: &'a dyn CustomStore,
    namespace: String,
}

impl Probe<'_> {
    fn read(&self, keys: Option<&[String]>) -> Result<BTreeMap<String, String>, Error> {
        let records = self
            .store
            .read(&self.namespace, keys)
            .map_err(|cause| failure_of(self.store, cause))?;
        Ok(records.into_iter().collect())
    }

    fn text(&self, key: &str) -> Result<Option<String>, Error> {
        Ok(self.read(Some(&["absent".to_owned(), key.to_owned()]))?.remove(key))
    }

    fn swap(&self, key: &str, old: Option<&str>, new: &str) -> Result<bool, Error> {
        let swapped = self.store.compare_and_swap(&self.namespace, key, old, new);
        swapped.map_err(|cause| failure_of(self.store, cause))
    }

    fn check_one_at_a_time(&self) -> Result<(), Error> {
        require(self.read(None)?.is_empty(), "a new namespace is not empty")?;
        require(
            !self.swap("key", Some("text"), "new")?,
            "it swapped a record that does not exist",
        )?;
        require(self.swap("key", None, "text")?, "it did not create a record")?;
        require(!self.swap("key", None, "new")?, "it created a record that exists")?;
        for other in ["other", "TEXT", "text "] {
            let fault = format!("texts are not exact: it took {other:?} for \"text\"");
            require(!self.swap("key", Some(other), "new")?, &fault)?;
        }
        let long: String = (' '..='~').cycle().take(1023).chain([' ']).collect();
        require(
            self.swap("key", Some("text"), &long)?,
            "it refused a swap that expects the right text",
        )?;
        require(
            self.text("key")? == Some(long),
            "a text of 1,024 bytes did not come back as written",
        )?;
        let keys = ["KEY", "key ", &"k".repeat(64)];
        for key in keys {
            require(
                self.swap(key, None, "text")?,
                &format!("keys are not exact: it has {key:?} already"),
            )?;
        }
        let all = self.read(None)?;
        require(
            all.len() == 4 && keys.iter().all(|&key| all.contains_key(key)),
            "a read of all keys is wrong",
        )?;
        let other = Self { store: self.store, namespace: format!("{}A", &self.namespace[..63]) };
        let apart = other.read(None)?.is_empty() && other.swap("key", None, "text")?;
        require(apart, "namespaces that differ in the case of their last letter are not kept apart")
    }

    /// Threads race to create a record, and then to replace it.
    fn check_races(&self) -> Result<(), Error> {
        for race in 0..RACES {
            let key = format!("race-{}", race / 2);
            let old = self.text(&key)?;
            let results = at_once(|racer| {
                let new = format!("{race} by {racer}");
                Ok(self.swap(&key, old.as_deref(), &new)?.then_some(new))
            })?;
            let winners: Vec<_> = results.into_iter().flatten().collect();
            let fault =
                format!("a swap is not atomic: {} of {RACERS} that raced succeeded", winners.len());
            require(winners.len() == 1, &fault)?;
            let texts = at_once(|_| self.text(&key))?;
            require(
                texts.iter().all(|text| text.as_ref() == winners.first()),
                "a read missed a swap",
            )?;
        }
        Ok(())
    }
}

fn at_once<T: Send>(work: impl Fn(usize) -> Result<T, Error> + Sync) -> Result<Vec<T>, Error> {
    sys::helper_threads::at_once(RACERS, work)?.into_iter().collect()
}
