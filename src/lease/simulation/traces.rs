//! Traces of the protocol, which a port replays to show that it gives the same actions.
//! They cover holders of one node on a server. Fields are separated by tabs, and `NOW` is
//! `wall steady reached`.
//!
//! ```text
//! new           NOW, layout, "first last term random", holder
//! begin         a read begins
//! read          "clock intact_since", identity, keys and texts
//! call          the next step's call of the generator=ANSWER
//! keep          NOW, action
//! release       NOW, time used, action
//! acknowledged  NOW
//! refused
//! overloaded    the store has been slow
//! state         NOW, keys to read, time to contact, time between checks, whether it warns
//! ```

use std::cell::RefCell;
use std::ops::{Deref, Range};
use std::path::PathBuf;

use super::*;
use crate::lease::protocol::{self, GeneratorSide};
use crate::store::record::{self, Key, Record};
use crate::time::Grant;

thread_local! {
    /// The traces of the holders that have ended, while this thread collects them.
    static TRACES: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub(super) fn are_wanted() -> bool {
    TRACES.with_borrow(Option::is_some)
}

/// The protocol's holder, which also writes down what it is told and what it does.
#[derive(Clone)]
pub(super) struct Holder {
    inner: protocol::Holder,
    /// A copy's trace starts with its original's.
    trace: Option<String>,
}

impl Holder {
    pub(super) fn new(request: Request, now: Now) -> Self {
        let Request { layout, pool, term, first_term, holder, random, waits, .. } = &request;
        assert_eq!(first_term, term, "the traces have no first term");
        let is_wanted = are_wanted() && *waits && pool.width == 1 && pool.step == 1;
        let trace = random.filter(|_| is_wanted).map(|random| {
            let numbers = format!("{} {} {} {}", pool.first, pool.last, term.0, random as i64);
            format!("new\t{}\t{layout}\t{numbers}\t{holder}\n", times(now))
        });
        Self { inner: protocol::Holder::new(request, now), trace }
    }

    pub(super) fn begin_a_read(&mut self) -> Option<Vec<Key>> {
        self.note(|| "begin".to_owned());
        self.inner.begin_a_read()
    }

    pub(super) fn keep(
        &mut self,
        contents: &Contents,
        now: Now,
        generator: &mut dyn GeneratorSide,
    ) -> Result<Action, Error> {
        // A port has no such store.
        if contents.forgets_easily {
            self.end_trace();
        }
        self.note(|| read(contents));
        let action = match &mut self.trace {
            Some(trace) => self.inner.keep(contents, now, &mut Calls { generator, trace }),
            None => self.inner.keep(contents, now, generator),
        };
        self.note(|| format!("keep\t{}\t{}", times(now), outcome(&action)));
        self.note_state(now);
        action
    }

    pub(super) fn release(
        &mut self,
        contents: &Contents,
        now: Now,
        used_until: Micros,
    ) -> Result<Action, Error> {
        let action = self.inner.release(contents, now, used_until);
        self.note(|| read(contents));
        self.note(|| format!("release\t{}\t{}\t{}", times(now), used_until.0, outcome(&action)));
        action
    }

    pub(super) fn acknowledged(&mut self, swap: &Swap, now: Now) {
        self.inner.acknowledged(swap, now);
        self.note(|| format!("acknowledged\t{}", times(now)));
        self.note_state(now);
    }

    pub(super) fn refused(&mut self, swap: &Swap) {
        self.inner.refused(swap);
        self.note(|| "refused".to_owned());
    }

    pub(super) fn note_an_overloaded_store(&mut self) {
        self.inner.note_an_overloaded_store();
        self.note(|| "overloaded".to_owned());
    }

    /// A port does not grow, so the trace ends here.
    pub(super) fn review(&mut self, demand: Demand, now: Now) {
        self.end_trace();
        self.inner.review(demand, now);
    }

    fn end_trace(&mut self) {
        if let Some(trace) = self.trace.take() {
            TRACES.with_borrow_mut(|all| all.iter_mut().for_each(|all| *all += &trace));
        }
    }

    fn note(&mut self, line: impl FnOnce() -> String) {
        if let Some(trace) = &mut self.trace {
            *trace += &(line() + "\n");
        }
    }

    fn note_state(&mut self, now: Now) {
        let Some(trace) = &mut self.trace else { return };
        let names = |keys: Vec<Key>| keys.iter().map(Key::to_string).collect::<Vec<_>>().join(" ");
        let keys = self.inner.clone().begin_a_read().map_or("all".into(), names);
        let warning = self.inner.warning(now).is_some();
        let (wait, every) = (self.inner.time_to_contact(now).0, self.inner.check_every().0);
        *trace += &format!("state\t{}\t{keys}\t{wait}\t{every}\t{warning}\n", times(now));
    }
}

impl Deref for Holder {
    type Target = protocol::Holder;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.end_trace();
    }
}

/// A generator whose calls are written down.
struct Calls<'a> {
    generator: &'a mut dyn GeneratorSide,
    trace: &'a mut String,
}

impl GeneratorSide for Calls<'_> {
    fn random(&mut self) -> Result<u64, Error> {
        let random = self.generator.random()?;
        *self.trace += &format!("call\trandom={}\n", random as i64);
        Ok(random)
    }

    fn exclude_storeless(&mut self, nodes: Range<u64>) -> Option<Micros> {
        self.generator.exclude_storeless(nodes)
    }

    fn claimed(&mut self, node: u64, floor: Micros, ceiling: Micros) -> Result<Micros, Error> {
        let used = self.generator.claimed(node, floor, ceiling)?;
        *self.trace += &format!("call\tclaimed {node} {} {}={}\n", floor.0, ceiling.0, used.0);
        Ok(used)
    }

    fn extended(&mut self, grant: Grant) {
        let [ceiling, jump, limit] = [grant.ceiling, grant.wall_minus_steady, grant.jump_limit];
        *self.trace += &format!("call\textended {} {} {}\n", ceiling.0, jump.0, limit.0);
        self.generator.extended(grant);
    }

    fn grew(&mut self, _: u64, _: Range<Micros>) -> bool {
        unreachable!("it has grown without a review");
    }

    fn extended_extras(&mut self, _: Micros) {
        unreachable!("it has grown without a review");
    }

    fn shrank(&mut self, _: u64, _: bool) -> Micros {
        unreachable!("it has grown without a review");
    }

    fn record_lost(&mut self) {
        *self.trace += "call\trecord_lost\n";
        self.generator.record_lost();
    }

    fn revoked(&mut self) {
        *self.trace += "call\trevoked\n";
        self.generator.revoked();
    }

    fn lost(&mut self, node: u64, is_taken: bool) {
        *self.trace += &format!("call\tlost {node} {is_taken}\n");
        self.generator.lost(node, is_taken);
    }
}

fn times(now: Now) -> String {
    format!("{} {} {}", now.wall.0, now.steady.0, now.reached.0)
}

fn read(contents: &Contents) -> String {
    let [clock, intact_since] =
        [contents.clock, contents.intact_since].map(|time| time.unwrap_or(Micros::MIN).0);
    let texts: String =
        contents.texts.iter().map(|(key, text)| format!("\t{key}\t{text}")).collect();
    format!("read\t{clock} {intact_since}\t{}{texts}", contents.identity)
}

fn outcome(action: &Result<Action, Error>) -> String {
    match action {
        Ok(Action::Write(Swap { key, old, new, .. })) => {
            format!("write {key}|{}|{new}", old.as_deref().unwrap_or_default())
        }
        Ok(Action::Read) => "read".to_owned(),
        Ok(Action::Wait(time)) => format!("wait {}", time.0),
        Ok(Action::Done) => "done".to_owned(),
        Err(error) => format!("error {}", name_of(error)),
    }
}

fn name_of(error: &Error) -> String {
    format!("{:?}", error.kind()).to_lowercase()
}

/// What the other simulations lack: pools of any size and start, long terms, stores that forget
/// again and again or say when they started, and records that are reserved, damaged or far ahead.
/// No promise holds here, so it makes no ID.
fn meet_odd_stores(seed: u64, tally: &mut Tally) {
    let mut random = Rng::with_seed(seed);
    let layouts = ["twitter", "twitter", "instagram", "seata", "sonyflake"];
    let layout = random.choice(layouts).unwrap().parse().unwrap();
    let (first, len) = (random.u64(0..70), random.choice([1, 2, 5, 17, 40, 64, 150, 950]).unwrap());
    let mut world = World::new(random, layout, Store::new(Kind::Server), tally);
    let spawn = |world: &mut World| {
        let term = Micros::secs(world.random.choice([60, 300, 900]).unwrap());
        let mut process = world.spawn_with(0, 1, 1, term);
        let pool = Pool { first, last: first + len - 1, step: 1, width: 1 };
        let random = Some(world.random.u64(..));
        let request = world.request(pool, term, random);
        process.holder = Holder::new(request, process.generator.engine.now());
        process
    };
    let mut fleet: Vec<_> = (0..4).map(|_| spawn(&mut world)).collect();
    let mut started = None;
    for _ in 0..1000 {
        let process = &mut fleet[world.random.usize(..4)];
        match world.random.u32(0..200) {
            0 => world.store.forget(),
            1 => world.store.back_up(),
            2 => started = Some(world.time),
            3 => process.closing = true,
            4 => *process = spawn(&mut world),
            5 => {
                let jump = Micros::millis(world.random.choice([0, 0, 20, 400, 900, -300]).unwrap());
                process.dial.set_wall((world.time + jump).system_time());
            }
            6 => world.write_odd_records(first..first + len),
            7 if seed.is_multiple_of(8) => {
                let texts =
                    ["format=1 layout=js-safe", "format=2 layout=twitter", "format=1 layout=x"];
                let text = world.random.choice(texts).unwrap();
                world.overwrite(Key::Layout, text.to_owned());
            }
            30..40 => process.holder.note_an_overloaded_store(),
            8..30 => {
                let longest = world.random.choice([300, 30_000, 30_000, 200_000]).unwrap();
                let time = Duration::from_millis(world.random.u64(0..longest));
                world.pass(time, &fleet);
            }
            _ if world.talk(process, 1) && process.closing => *process = spawn(&mut world),
            _ => process.view.iter_mut().for_each(|(view, _)| view.intact_since = started),
        }
    }
}

impl World<'_> {
    fn overwrite(&mut self, key: Key, text: String) {
        let swap = self.store.read(Some(vec![key]), 0, self.time).set(key, text);
        self.store.write(&swap, 0);
    }

    fn write_odd_records(&mut self, nodes: Range<u64>) {
        let (share, revision) = (self.random.u32(1..=10), self.random.u64(..));
        self.overwrite(Key::Reserved, record::reserved_text(revision));
        for node in nodes.take(160) {
            let ceiling = self.time + Micros::secs(self.random.i64(-100..1000));
            let free = Record { ceiling, version: self.random.u64(0..9), ..Record::UNUSED };
            let text = match self.random.u32(0..12) {
                0 => "format=1 ceiling=-1 token=none version=1 holder=".to_owned(),
                1..3 => free.reserved_for("old", 7).to_string(),
                3 => Record { holder: "reserved:old".into(), ..free }.to_string(),
                4..6 => free.to_string(),
                _ => Record { token: free.reserved_for("", 7).token, ..free }.to_string(),
            };
            if self.random.u32(0..10) < share {
                self.overwrite(Key::Node(node), text);
            }
        }
    }
}

#[test]
#[ignore = "scripts/test java runs it"]
fn write_traces() {
    let folder = PathBuf::from(std::env::var_os("NIVIS_TRACES").expect("set NIVIS_TRACES"));
    std::fs::create_dir_all(&folder).unwrap();
    let write = |name: &str, scenario: fn(u64, &mut Tally), seeds: u64| {
        let mut lines = 0;
        for seed in 0..seeds {
            TRACES.set(Some(String::new()));
            scenario(seed, &mut Tally::new());
            let traces = TRACES.take().unwrap();
            lines += traces.lines().count();
            std::fs::write(folder.join(format!("{name}-{seed}")), traces).unwrap();
        }
        assert!(lines > 10_000, "{name} has only {lines} lines");
    };
    write("faults", simulate, seeds(100));
    write("promise", promise::keeps_the_promise_in_a_small_fleet, seeds(12));
    write("overload", promise::starts_on_an_overloaded_store, seeds(1));
    write("odd", meet_odd_stores, seeds(80));
}
