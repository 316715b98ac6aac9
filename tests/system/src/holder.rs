//! One process of the fleet drill: `holder URL TERM_MS NODES [SEQUENCE_BITS]`.
//!
//! It leases a node, makes IDs, and gives the node back so that others get a turn. It prints
//! `open` for each generator, and `ID TOTAL` for the first ID of each node and tick. Its
//! standard error has the figures of [`Requests`].

use std::thread::sleep;
use std::time::{Duration, Instant};

use nivis::{ErrorKind, Generator, Id, Layout, Store};

/// Only batches that succeed count, so a generator that never recovers is never replaced.
const BATCHES_PER_TURN: u32 = 2500;

/// Each batch stands for one request to a service.
#[derive(Default)]
struct Requests {
    served: u64,
    failed: u64,
    longest: Duration,
}

impl Requests {
    /// Now and then it prints `SERVED FAILED LONGEST_MS`, since the process ends by being killed.
    fn count(&mut self, is_served: bool, took: Duration) {
        *(if is_served { &mut self.served } else { &mut self.failed }) += 1;
        if took > self.longest || (self.served + self.failed).is_multiple_of(50) {
            self.longest = self.longest.max(took);
            let line = format!("{} {} {}\n", self.served, self.failed, self.longest.as_millis());
            eprint!("{line}");
        }
    }
}

fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [url, term, nodes, bits @ ..] = &args[..] else {
        panic!("usage: holder URL TERM_MS NODES [SEQUENCE_BITS]")
    };
    let bits = bits.first().map_or(12, |bits| bits.parse().unwrap());
    let layout: Layout = format!("time:41,node:10,seq:{bits}").parse().unwrap();
    let store = Store::open(url).unwrap().term(Duration::from_millis(term.parse().unwrap()));
    let builder = Generator::builder(layout).store(store).nodes(..nodes.parse::<u64>().unwrap());
    let builder = if std::process::id().is_multiple_of(2) { builder } else { builder.sharded() };
    let (mut total, mut requests) = (0, Requests::default());
    loop {
        match builder.clone().build() {
            Ok(ids) => {
                take_a_turn(&ids, bits, &mut total, &mut requests);
                drop(ids);
                sleep(Duration::from_secs(1));
            }
            Err(error) => {
                use ErrorKind::{ClockAhead, PoolFull, StoreUnavailable};
                assert!(
                    matches!(error.kind(), PoolFull | StoreUnavailable | ClockAhead),
                    "{error}"
                );
                sleep(Duration::from_millis(200));
            }
        }
    }
}

fn take_a_turn(ids: &Generator, sequence_bits: u32, total: &mut u64, requests: &mut Requests) {
    println!("open");
    let (mut last, mut batches) = (Id::MIN, 0);
    while batches < BATCHES_PER_TURN {
        let began = Instant::now();
        let batch = (0..200).try_for_each(|_| {
            let id = ids.next_id()?;
            assert!(id > last, "{id} came after {last}");
            *total += 1;
            if id.as_u64() >> sequence_bits != last.as_u64() >> sequence_bits {
                println!("{id} {total}");
            }
            last = id;
            Ok::<_, nivis::Error>(())
        });
        requests.count(batch.is_ok(), began.elapsed());
        match batch {
            Ok(()) => batches += 1,
            Err(error) => assert!(error.retry_after().is_some(), "{error}"),
        }
        sleep(Duration::from_micros(700));
    }
}
