//! A store that behaves as a server does, with flaws that a test turns on and off.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{fmt, thread};

use nivis::{CustomStore, Store};

use crate::*;

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flaw {
    #[default]
    None,
    NotAtomic,
    IgnoresCase,
    IgnoresTrailingSpaces,
    ShortTexts,
    AnHourBehind,
    /// Every third swap lands, and then reports an error.
    LosesReplies,
    Down,
    ReadOnly,
    WrongPassword,
    Panics,
    /// Its error panics when it is shown.
    Unprintable,
    /// No call returns while this lasts.
    Hangs,
    RefusesEverySwap,
}

#[derive(Clone, Default)]
pub struct InMemory {
    pub records: Arc<Mutex<BTreeMap<(String, String), String>>>,
    pub clock: Arc<Mutex<Option<SystemTime>>>,
    pub identity: Arc<Mutex<Option<String>>>,
    /// How many reads and swaps have begun.
    pub calls: Arc<AtomicU64>,
    swaps: Arc<AtomicU64>,
    flaw: Arc<Mutex<Flaw>>,
}

#[derive(Debug)]
struct Unprintable;

impl fmt::Display for Unprintable {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("no words for it")
    }
}

impl std::error::Error for Unprintable {}

impl InMemory {
    pub fn with(flaw: Flaw) -> Self {
        let store = Self::default();
        store.set(flaw);
        store
    }

    pub fn set(&self, flaw: Flaw) {
        *self.flaw.lock().unwrap() = flaw;
    }

    pub fn store(&self) -> Store {
        Store::custom(self.clone()).namespace("own")
    }

    pub fn leasing(&self) -> Builder {
        Generator::builder(Layout::DEFAULT).store(self.store())
    }

    fn flaw(&self) -> Flaw {
        *self.flaw.lock().unwrap()
    }

    fn compared(&self, text: &str) -> String {
        match self.flaw() {
            Flaw::IgnoresCase => text.to_lowercase(),
            Flaw::IgnoresTrailingSpaces => text.trim_end().to_owned(),
            _ => text.to_owned(),
        }
    }

    fn begin_call(&self) -> Result<(), Cause> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        while self.flaw() == Flaw::Hangs {
            thread::sleep(5 * MS);
        }
        match self.flaw() {
            Flaw::Panics => panic!("out of order"),
            Flaw::Down => Err(std::io::Error::other("the line is down").into()),
            Flaw::WrongPassword => Err("the password is wrong".into()),
            Flaw::Unprintable => Err(Unprintable.into()),
            _ => Ok(()),
        }
    }
}

impl CustomStore for InMemory {
    fn read(
        &self,
        namespace: &str,
        keys: Option<&[String]>,
    ) -> Result<Vec<(String, String)>, Cause> {
        self.begin_call()?;
        let records = self.records.lock().unwrap();
        let asked = records
            .iter()
            .filter(|((of, key), _)| of == namespace && keys.is_none_or(|keys| keys.contains(key)));
        Ok(asked.map(|((_, key), text)| (key.clone(), text.clone())).collect())
    }

    fn compare_and_swap(
        &self,
        namespace: &str,
        key: &str,
        old: Option<&str>,
        new: &str,
    ) -> Result<bool, Cause> {
        self.begin_call()?;
        let flaw = self.flaw();
        if flaw == Flaw::ReadOnly {
            return Err("it is read-only".into());
        }
        let (mut records, place) = (self.records.lock().unwrap(), (namespace.into(), key.into()));
        let present = records.get(&place).map(|text| self.compared(text));
        if present != old.map(|old| self.compared(old)) || flaw == Flaw::RefusesEverySwap {
            return Ok(false);
        }
        if flaw == Flaw::NotAtomic {
            // A read and then a write, with a round trip between them.
            drop(records);
            thread::sleep(MS);
            records = self.records.lock().unwrap();
        }
        records.insert(
            place,
            new.chars().take(if flaw == Flaw::ShortTexts { 255 } else { 1024 }).collect(),
        );
        if self.swaps.fetch_add(1, Ordering::Relaxed) % 3 == 1 && flaw == Flaw::LosesReplies {
            return Err("timed out".into());
        }
        Ok(true)
    }

    fn is_permanent(&self, error: &(dyn std::error::Error + 'static)) -> bool {
        error.to_string().contains("password")
    }

    fn identity(&self, _: &str) -> Result<Option<String>, Cause> {
        Ok(self.identity.lock().unwrap().clone())
    }

    fn now(&self) -> Result<Option<SystemTime>, Cause> {
        let behind = (self.flaw() == Flaw::AnHourBehind).then(|| SystemTime::now() - HOUR);
        Ok(behind.or(*self.clock.lock().unwrap()))
    }
}
