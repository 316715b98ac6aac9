//! A store of the user's own, and the check of one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use nivis::{CustomStore, Store, check_store};

use crate::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Flaw {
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
    Panics,
}

#[derive(Clone, Default)]
struct InMemory {
    records: Arc<Mutex<BTreeMap<(String, String), String>>>,
    swaps: Arc<AtomicU64>,
    flaw: Flaw,
}

impl InMemory {
    fn with(flaw: Flaw) -> Self {
        Self { flaw, ..Self::default() }
    }

    fn compared(&self, text: &str) -> String {
        match self.flaw {
            Flaw::IgnoresCase => text.to_lowercase(),
            Flaw::IgnoresTrailingSpaces => text.trim_end().to_owned(),
            _ => text.to_owned(),
        }
    }
}

impl CustomStore for InMemory {
    fn read(&self, namespace: &str, keys: Option<&[String]>) -> Outcome<Vec<(String, String)>> {
        assert!(self.flaw != Flaw::Panics);
        if self.flaw == Flaw::Down {
            return Err("the line is down".into());
        }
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
    ) -> Outcome<bool> {
        let (mut records, place) = (self.records.lock().unwrap(), (namespace.into(), key.into()));
        if records.get(&place).map(|text| self.compared(text)) != old.map(|old| self.compared(old))
        {
            return Ok(false);
        }
        if self.flaw == Flaw::NotAtomic {
            // A read and then a write, with a round trip between them.
            drop(records);
            std::thread::sleep(MS);
            records = self.records.lock().unwrap();
        }
        records.insert(
            place,
            new.chars().take(if self.flaw == Flaw::ShortTexts { 255 } else { 1024 }).collect(),
        );
        if self.swaps.fetch_add(1, Ordering::Relaxed) % 3 == 1 && self.flaw == Flaw::LosesReplies {
            return Err("timed out".into());
        }
        Ok(true)
    }

    fn now(&self) -> Outcome<Option<SystemTime>> {
        Ok((self.flaw == Flaw::AnHourBehind).then(|| SystemTime::now() - HOUR))
    }
}

fn leasing(store: &InMemory) -> Builder {
    Generator::builder(Layout::DEFAULT).store(Store::custom(store.clone()).namespace("own"))
}

#[test]
fn the_check_passes_a_sound_store_and_names_each_flaw() {
    check_store(&InMemory::default()).unwrap();
    for (flaw, words) in [
        (Flaw::NotAtomic, "not atomic"),
        (Flaw::IgnoresCase, "\"TEXT\""),
        (Flaw::IgnoresTrailingSpaces, "\"text \""),
        (Flaw::ShortTexts, "1,024 bytes"),
        (Flaw::AnHourBehind, "clock"),
    ] {
        assert_fails(check_store(&InMemory::with(flaw)), ErrorKind::InvalidOption, &[words]);
    }
    assert_fails(check_store(&InMemory::with(Flaw::Down)), ErrorKind::StoreUnavailable, &["down"]);
}

#[test]
fn generators_lease_from_it_even_if_it_loses_replies() {
    for store in [Flaw::None, Flaw::LosesReplies].map(InMemory::with) {
        let all = [(); 5].map(|()| leasing(&store).build().unwrap());
        assert_eq!(all.each_ref().map(|ids| ids.status().node()), [0, 1, 2, 3, 4]);
        let last = all[2].next_id().unwrap();
        all[2].close().unwrap();
        let next = leasing(&store).build().unwrap();
        assert!(next.status().node() == 2 && next.next_id().unwrap() > last);
    }
}

#[test]
fn its_errors_its_panics_and_its_clock_reach_the_caller() {
    let build = |flaw| leasing(&InMemory::with(flaw)).build();
    assert_fails(
        build(Flaw::Down),
        ErrorKind::StoreUnavailable,
        &["custom store", "the line is down"],
    );
    assert_fails(build(Flaw::Panics), ErrorKind::StoreUnavailable, &["panicked"]);
    assert_fails(build(Flaw::AnHourBehind), ErrorKind::ClockAhead, &[]);
}
