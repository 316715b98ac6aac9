//! nivis against real servers, real kills and stepped clocks. Run it with `scripts/test`, which
//! installs the servers and builds the command line.

mod clocks;
mod conformance;
mod containers;
mod databases;
mod drill;
mod forgetting;
mod full_disk;
mod growth;
mod local;
mod moving;
mod mysql;
mod nfs;
mod outages;
mod place;
mod postgres;
mod process;
mod redis;
mod replicated;
mod restarts;
mod schemas;
mod serve;
mod sql;
mod sql_dialects;
mod stores;
mod terminal;
mod together;
mod upgrade;
mod urls;
mod writer;

use std::collections::HashMap;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use nivis::{Builder, ErrorKind, Generator, Id, Layout, Store};
use place::{Kind, Place, for_every_store};
use servers::{FakeClock, Fault, PASSWORD, Proxy, Server, eventually};

const SECOND: Duration = Duration::from_secs(1);
const SERVERS: [Kind; 5] = [Kind::Redis, Kind::Postgres, Kind::MySql, Kind::Etcd, Kind::ZooKeeper];

fn leasing(store: Store) -> Builder {
    Generator::builder(Layout::DEFAULT).store(store)
}

fn at(url: &str) -> Builder {
    leasing(Store::open(url).unwrap())
}

fn node_of(id: Id) -> u64 {
    Layout::DEFAULT.decode(id).unwrap().node()
}

/// How many seconds the ID is ahead of the real clock.
fn lead_of(id: Id) -> f64 {
    let secs =
        |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs_f64();
    secs(Layout::DEFAULT.decode(id).unwrap().time()) - secs(SystemTime::now())
}

#[track_caller]
fn assert_increasing(ids: &[Id]) {
    assert!(!ids.is_empty() && ids.is_sorted_by(|a, b| a < b));
}

#[track_caller]
fn assert_unique(mut ids: Vec<Id>) {
    ids.sort_unstable();
    assert_increasing(&ids);
}

/// Checks that no two of the generators, which made these IDs, used one node in one tick.
#[track_caller]
fn assert_no_overlap(generators: &[Vec<Id>]) {
    let mut users = HashMap::new();
    for (user, ids) in generators.iter().enumerate() {
        assert_increasing(ids);
        for id in ids {
            let first = *users.entry(id.as_u64() >> 12).or_insert(user);
            assert_eq!(first, user, "both used the node and tick of {id}");
        }
    }
}

/// Asks each generator for an ID in nearly every tick, for this long.
fn draw_for<const N: usize>(generators: [&Generator; N], time: Duration) -> [Vec<Id>; N] {
    let (began, mut drawn) = (Instant::now(), [const { Vec::new() }; N]);
    while began.elapsed() < time {
        for (ids, drawn) in generators.iter().zip(&mut drawn) {
            drawn.extend(ids.try_next_id());
        }
        sleep(SECOND / 2000);
    }
    drawn
}

/// Builds, and releases: both kinds of call work.
#[track_caller]
fn works(url: &str) {
    let ids = at(url).build().unwrap();
    ids.next_id().unwrap();
    ids.close().unwrap();
}

/// Checks that building fails for good, and says that the login is the cause.
#[track_caller]
fn wrong_password(url: &str) {
    let error = refused(at(url), ErrorKind::StoreUnavailable, &["password is wrong"]);
    assert_eq!(error.retry_after(), None);
}

/// Checks that building fails with these words and without the password.
#[track_caller]
fn refused(builder: Builder, kind: ErrorKind, words: &[&str]) -> nivis::Error {
    let error = builder.build().unwrap_err();
    let text = format!("{error} {error:?}");
    assert!(
        error.kind() == kind
            && words.iter().all(|word| text.contains(word))
            && !text.contains(PASSWORD),
        "{text}"
    );
    error
}
