//! A scene with one holder, for the tests of each part of the protocol.

mod claims;
mod clocks;
mod containers;
mod lanes;
mod random;
mod reservations;
mod restores;
mod search;

use std::collections::BTreeSet;

use super::lanes::Lane;
use super::*;
use crate::error::ErrorKind;
use crate::store::record::{self, Change, Record, Token};

const T: i64 = 1_800_000_000_000;
const TERM: i64 = 10_000;
const HOUR: i64 = 3_600_000;
/// What the notebook says of the last ID before a move.
const MOVED_AT: i64 = T + 77;

#[derive(Clone, Debug, PartialEq)]
enum Told {
    Claimed { node: u64, floor: i64, ceiling: i64 },
    Extended { ceiling: i64, jump: i64 },
    Lost(u64),
}

/// Notes what it is told. Its random numbers count up.
#[derive(Clone, Default)]
struct Notebook {
    told: Vec<Told>,
    drawn: u64,
    lost_records: u64,
    jump_limit: i64,
    /// The latest grant, so that one that changes nothing is not noted.
    latest: (i64, i64),
    /// A node that a storeless generator has used up to a time, or is still using.
    storeless: Option<(u64, Option<Micros>)>,
}

impl GeneratorSide for Notebook {
    fn random(&mut self) -> Result<u64, Error> {
        self.drawn += 1;
        Ok(self.drawn)
    }

    fn exclude_storeless(&mut self, nodes: Range<u64>) -> Option<Micros> {
        let used = self.storeless.filter(|(node, _)| nodes.contains(node));
        used.map_or(Some(Micros::ZERO), |(_, until)| until)
    }

    fn claimed(&mut self, node: u64, floor: Micros, ceiling: Micros) -> Result<Micros, Error> {
        self.latest.0 = ceiling.as_millis();
        self.told.push(claimed(node, floor.as_millis(), ceiling.as_millis()));
        Ok(Micros::millis(MOVED_AT))
    }

    fn grew(&mut self, _: u64, _: Range<Micros>) -> bool {
        unreachable!("these holders are told of no demand")
    }

    fn extended_extras(&mut self, _: Micros) {
        unreachable!("these holders are told of no demand")
    }

    fn shrank(&mut self, _: u64, _: bool) -> Micros {
        unreachable!("these holders are told of no demand")
    }

    fn record_lost(&mut self) {
        self.lost_records += 1;
    }

    fn extended(&mut self, Grant { ceiling, wall_minus_steady, jump_limit }: Grant) {
        self.jump_limit = jump_limit.as_millis() - (T - 7000);
        let (ceiling, jump) = (ceiling.as_millis(), wall_minus_steady.as_millis() - (T - 7000));
        if std::mem::replace(&mut self.latest, (ceiling, jump)) != (ceiling, jump) {
            self.told.push(Told::Extended { ceiling, jump });
        }
    }

    fn revoked(&mut self) {}

    fn lost(&mut self, node: u64, _: bool) {
        self.told.push(Told::Lost(node));
    }
}

/// A holder and a store, with times in milliseconds.
#[derive(Clone)]
struct Scene {
    holder: Holder,
    store: Contents,
    now: Now,
    generator: Notebook,
    /// How many keys each read asked for; `None` for all.
    reads: Vec<Option<usize>>,
}

fn scene_of(layout: &str, nodes: u64, width: u64) -> Scene {
    let request = Request {
        layout: layout.parse().unwrap(),
        pool: Pool { first: 0, last: nodes - width, step: width, width },
        term: Micros::millis(TERM),
        first_term: Micros::MAX,
        holder: "me".into(),
        random: None,
        may_grow: true,
        container: None,
        waits: true,
    };
    let (wall, steady) = (Micros::millis(T), Micros::secs(7));
    let now = Now {
        wall,
        steady,
        offset_line: Micros::ZERO,
        reached: Micros::ZERO,
        jump_is_wanted: false,
    };
    let (store, generator) = Default::default();
    let holder = Holder { start: Some(0), ..Holder::new(request, now) };
    Scene { holder, store, now, generator, reads: Vec::new() }
}

fn scene(nodes: u64) -> Scene {
    scene_of("default", nodes, 1)
}

fn holding(nodes: u64) -> Scene {
    let mut scene = scene(nodes);
    scene.settle();
    scene
}

/// With a store that has a clock, this far ahead of the host's.
fn on_a_server(nodes: u64, lead: i64) -> Scene {
    let mut scene = scene(nodes);
    scene.store.clock = Some(Micros::millis(T + lead));
    scene
}

/// On a server that chooses at random, and has never been used.
fn at_random(layout: &str, nodes: u64, width: u64, seed: u64) -> Scene {
    let mut scene = scene_of(layout, nodes, width);
    let mut random = fastrand::Rng::with_seed(seed);
    let request = Request { random: Some(random.u64(..)), ..scene.holder.request.clone() };
    (scene.holder, scene.generator.drawn) =
        (Holder::new(request, scene.now), random.u64(..1 << 60));
    scene.store.clock = Some(scene.now.wall);
    scene
}

fn claimed(node: u64, floor: i64, ceiling: i64) -> Told {
    Told::Claimed { node, floor, ceiling }
}

fn extended(ceiling: i64, jump: i64) -> Told {
    Told::Extended { ceiling, jump }
}

impl Scene {
    /// The holder is shown only the keys that it asks for.
    fn act(&mut self) -> Result<Action, Error> {
        let (keys, mut view) = (self.holder.begin_a_read(), self.store.clone());
        self.reads.push(keys.as_ref().map(Vec::len));
        view.texts.retain(|key, _| keys.as_ref().is_none_or(|keys| keys.contains(key)));
        self.holder.keep(&view, self.now, &mut self.generator)
    }

    fn write(&mut self) -> Swap {
        match self.act().unwrap() {
            Action::Write(swap) => swap,
            other => panic!("{other:?}"),
        }
    }

    fn write_after_reads(&mut self) -> Swap {
        let mut actions = std::iter::repeat_with(|| self.act().unwrap()).take(4);
        actions
            .find_map(|action| if let Action::Write(swap) = action { Some(swap) } else { None })
            .unwrap()
    }

    /// Gives the store a layout, and a change that makes claims take this lane for an hour.
    fn in_lane(mut self, lane: Lane) -> Self {
        let change = Change {
            at: Micros::millis(T - HOUR),
            until: Micros::millis(if lane == Lane::Main { T } else { T + HOUR }),
            term: Micros::secs(300),
            identity: record::hash([]),
        };
        let layout = record::layout_text(&self.holder.request.layout);
        self.store.texts.extend([(Key::Layout, layout), (Key::Change, change.to_string())]);
        self
    }

    fn node(&self) -> u64 {
        self.holder.nodes().start
    }

    fn land_unheard(&mut self, swap: Swap) {
        assert_eq!(self.store.texts.insert(swap.key, swap.new), swap.old);
    }

    fn land(&mut self, swap: Swap) {
        self.holder.acknowledged(&swap, self.now);
        self.land_unheard(swap);
    }

    fn land_writes(&mut self, count: usize) {
        for _ in 0..count {
            let swap = self.write();
            self.land(swap);
        }
    }

    /// What the generator is told until there is nothing to do. Time passes while the holder waits.
    fn try_settle(&mut self) -> Result<Vec<Told>, Error> {
        for _ in 0..50 {
            match self.act()? {
                Action::Write(swap) => self.land(swap),
                Action::Read => {}
                Action::Wait(time) => self.pass(time.up_to_millis().as_millis()),
                Action::Done => return Ok(std::mem::take(&mut self.generator.told)),
            }
        }
        panic!("no end to {:?}", self.generator.told);
    }

    fn settle(&mut self) -> Vec<Told> {
        self.try_settle().unwrap()
    }

    fn release(&mut self, used_until: i64) {
        for _ in 0..50 {
            match self.holder.release(&self.store, self.now, Micros::millis(used_until)).unwrap() {
                Action::Write(swap) => self.land(swap),
                _ => return,
            }
        }
        panic!("no end to the release");
    }

    /// Another holder's record.
    fn put(&mut self, node: u64, ceiling: i64, held: bool) {
        let record = Record {
            ceiling: Micros::millis(ceiling),
            token: held.then_some(Token::new(u64::MAX, 0)),
            version: 0,
            holder: "other".into(),
        };
        self.store.texts.insert(Key::Node(node), record.to_string());
    }

    /// The ceiling, and who holds the node.
    fn get(&self, node: u64) -> (i64, &'static str) {
        let record = self.store.record(node).unwrap();
        let holder = if record.holder == "me" { "me" } else { "other" };
        (record.ceiling.as_millis(), record.token.map_or("nobody", |_| holder))
    }

    fn pass(&mut self, millis: i64) {
        self.jump(millis);
        self.jump_store(millis);
        self.now.steady = self.now.steady + Micros::millis(millis);
    }

    fn jump(&mut self, millis: i64) {
        self.now.wall = self.now.wall + Micros::millis(millis);
    }

    fn jump_store(&mut self, millis: i64) {
        self.store.clock = self.store.clock.map(|clock| clock + Micros::millis(millis));
    }

    fn time_to_contact(&self) -> i64 {
        self.holder.time_to_contact(self.now).as_millis()
    }

    fn warning(&self) -> String {
        self.holder.warning(self.now).map(|warning| warning.to_string()).unwrap_or_default()
    }
}
