//! Stored records, one a line: what parses writes back, and a claim over it lowers no ceiling.
#![no_main]
#![allow(dead_code, unused_imports, reason = "the modules are here without their other users")]

#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/id/mod.rs"]
mod id;
#[path = "../../../src/layout/mod.rs"]
mod layout;
#[path = "../../../src/time/mod.rs"]
mod time;

mod lease;
mod store;
mod sys;

// The protocol names these two for growth, which a first claim never reaches.
mod engine {
    #[derive(Clone, Copy, Debug)]
    pub struct Demand {
        pub is_sustained: bool,
        pub most_blocks: u64,
    }
}
mod lockfree {
    pub const MOST_NODES: usize = 2;
}

use layout::Pool;
use lease::protocol::{Action, GeneratorSide, Holder, Request};
use store::record::{Contents, Key, Record};
use time::{Micros, Now};

/// Keeps the node, floor and ceiling of the claim.
struct Claimant(Option<(u64, Micros, Micros)>);

impl GeneratorSide for Claimant {
    fn random(&mut self) -> Result<u64, error::Error> {
        Ok(0x5eed)
    }

    fn exclude_storeless(&mut self, _: std::ops::Range<u64>) -> Option<Micros> {
        Some(Micros::ZERO)
    }

    fn claimed(
        &mut self,
        node: u64,
        floor: Micros,
        ceiling: Micros,
    ) -> Result<Micros, error::Error> {
        self.0 = Some((node, floor, ceiling));
        Ok(floor)
    }

    fn extended(&mut self, _: time::Grant) {}

    fn grew(&mut self, _: u64, _: std::ops::Range<Micros>) -> bool {
        panic!("it grew without demand");
    }

    fn extended_extras(&mut self, _: Micros) {
        panic!("it has extra nodes without having grown");
    }

    fn shrank(&mut self, _: u64, _: bool) -> Micros {
        panic!("it shrank without having grown");
    }

    fn record_lost(&mut self) {
        panic!("a store that forgets nothing lost a record");
    }

    fn revoked(&mut self) {}

    fn lost(&mut self, _: u64, _: bool) {
        panic!("a node was lost with no other claimant");
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut store = Contents::default();
    for (key, text) in [Key::Layout, Key::Node(0), Key::Node(1), Key::Change, Key::Start]
        .into_iter()
        .zip(text.lines())
    {
        if let Ok(record) = Record::parse(key, text) {
            assert_eq!(Record::parse(key, &record.to_string()).unwrap(), record);
        }
        assert!(Key::parse(text).is_none_or(|key| key.to_string() == text));
        store.texts.insert(key, text.to_owned());
    }
    let (before, pool) = (store.clone(), Pool { first: 0, last: 1, step: 1, width: 1 });
    let (wall, zero) = (Micros::secs(1_800_000_000), Micros::ZERO);
    let now = Now { wall, steady: zero, offset_line: zero, reached: zero, jump_is_wanted: false };
    let (layout, term) = (layout::Layout::DEFAULT, Micros::secs(10));
    let random = text.len().is_multiple_of(2).then_some(text.len() as u64 / 2);
    let mut holder = Holder::new(
        Request {
            layout,
            pool,
            term,
            first_term: term,
            holder: String::new(),
            random,
            may_grow: false,
            container: None,
            waits: false,
        },
        now,
    );
    let mut claimant = Claimant(None);
    for _ in 0..16 {
        match holder.keep(&store, now, &mut claimant) {
            Ok(Action::Write(swap)) => {
                holder.acknowledged(&swap, now);
                assert_eq!(store.texts.insert(swap.key, swap.new), swap.old);
            }
            Ok(Action::Read | Action::Wait(_)) => {}
            Ok(Action::Done) => {
                let (node, floor, ceiling) = claimant.0.unwrap();
                assert!(floor == before.record(node).unwrap().ceiling && floor <= ceiling);
                assert_eq!(store.record(node).unwrap().ceiling, ceiling);
                return;
            }
            Err(_) => return,
        }
    }
    panic!("the protocol came to no end");
});
