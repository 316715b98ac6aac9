//! The library as a program sees it. No test here needs a server.

#[cfg(feature = "tokio")]
mod asynchronous;
mod backfill;
mod background;
mod clocks;
mod concurrency;
#[cfg(feature = "config")]
mod config;
mod custom;
mod defaults;
mod directory;
mod failures;
mod forgetting;
mod growth;
mod in_memory;
mod layouts;
mod modes;
mod nodes;
mod one_process;
mod outages;
#[cfg(feature = "public-id")]
mod public_id;
#[cfg(feature = "serde")]
mod serde;
mod stability;
mod status;
mod text;
mod typed;
mod urls;
mod waking;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nivis::{Builder, Clock, Dial, Error, ErrorKind, Generator, Id, Layout};

const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);

fn unix_ms(millis: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(millis)
}

/// Where manual clocks start: 2027-01-15T08:00:00Z.
fn start() -> SystemTime {
    unix_ms(1_800_000_000_000)
}

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

/// The fields with an epoch that no other test has, so that tests share no node.
fn own_layout(fields: &str) -> Layout {
    static NEXT: AtomicU64 = AtomicU64::new(1_700_000_000_000);
    layout(&format!("{fields},epoch:{}", NEXT.fetch_add(1, Ordering::Relaxed)))
}

fn on_manual_clock(builder: Builder) -> (Generator, Dial) {
    let (clock, dial) = Clock::manual(start());
    (builder.clock(clock).build().unwrap(), dial)
}

fn node_7() -> Builder {
    Generator::builder(Layout::DEFAULT).without_store().node(7)
}

/// A directory store whose namespaces of the default layout start at node 0, as those of format 1 do.
fn starting_at_0(namespace: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(namespace);
    std::fs::create_dir(&path).unwrap();
    std::fs::write(path.join("layout"), include_str!("../samples/directory-1/layout")).unwrap();
    folder
}

fn time_of(ids: &Generator, id: Id) -> SystemTime {
    ids.layout().decode(id).unwrap().time()
}

fn next_time(ids: &Generator) -> SystemTime {
    time_of(ids, ids.next_id().unwrap())
}

/// Takes IDs until there is none to be had without waiting.
fn drain(ids: &Generator) -> Vec<Id> {
    std::iter::from_fn(|| ids.try_next_id().ok()).collect()
}

/// Waits for the thread that renews the lease.
#[track_caller]
fn eventually(mut check: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !check() {
        assert!(began.elapsed() < 60 * SECOND);
        std::thread::sleep(MS);
    }
}

#[track_caller]
fn assert_increasing(ids: &[Id]) {
    assert_eq!(ids.windows(2).position(|pair| pair[0] >= pair[1]), None);
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "{word:?} is not in: {error}");
    }
}

/// The three ways to draw IDs one at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Plain,
    Sharded,
    Local,
}

const MODES: [Mode; 3] = [Mode::Plain, Mode::Sharded, Mode::Local];

impl Mode {
    fn configure(self, builder: Builder) -> Builder {
        if self == Self::Sharded { builder.shards(4) } else { builder }
    }

    fn drawer(self, ids: &Generator) -> impl FnMut() -> Result<Id, Error> + use<> {
        let (shared, mut local) = (ids.clone(), ids.local());
        move || if self == Self::Local { local.next_id() } else { shared.next_id() }
    }
}
