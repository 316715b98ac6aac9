//! A fleet with real terms, over many minutes. Each member calls the store when its thread would, and
//! the fleet notes each moment at which two members may use one node.

use std::collections::HashMap;

use super::*;

const STEP: Duration = Duration::from_millis(500);
const SECOND: Micros = Micros::secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// It loses nothing, but nobody can know that.
    Restart,
    LossOfEverything,
    /// To the latest backup or standby.
    Failover,
}

pub(super) struct Member {
    pub(super) process: Process,
    /// Whether it asks for extra nodes.
    pub(super) is_busy: bool,
    /// It is cut off from the store until this time, and goes on making IDs.
    pub(super) silent_until: Micros,
    /// The times of its latest contact and its next.
    contacted: Micros,
    pause: Option<Micros>,
    /// Each node that it may use, and since when.
    nodes: HashMap<u64, Micros>,
}

/// Two members may use one node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overlap {
    pub(super) node: u64,
    /// When the first of them got the node, and when the second did.
    pub(super) claims: [Micros; 2],
    /// The end of the first one's latest silence.
    pub(super) silent_until: Micros,
}

pub(super) struct Fleet<'a> {
    pub(super) world: World<'a>,
    pub(super) pool: Pool,
    pub(super) members: Vec<Member>,
    /// The time of each fault. The first use of the store is one too, unless that was long ago.
    pub(super) faults: Vec<Micros>,
    pub(super) overlaps: Vec<Overlap>,
    /// The time at which each member was started.
    pub(super) starts: Vec<Micros>,
    /// How many contacts in a hundred are so slow that the member takes the store for overloaded.
    pub(super) slow_contacts: u32,
}

impl<'a> Fleet<'a> {
    pub(super) fn new(random: Rng, layout: &str, pool: Pool, tally: &'a mut Tally) -> Self {
        let mut world =
            World::new(random, layout.parse().unwrap(), Store::new(Kind::Server), tally);
        // The turns of spare nodes depend on the time.
        world.time = START + Micros::millis(world.random.i64(0..1_000_000));
        let faults = vec![world.time];
        let (members, overlaps, starts) = Default::default();
        Self { world, pool, members, faults, overlaps, starts, slow_contacts: 0 }
    }

    /// With a store that has been in use for long.
    pub(super) fn settled(mut self) -> Self {
        self.world.store = self.world.store.with_a_change(&self.world.layout, START);
        self.faults.clear();
        self
    }

    pub(super) fn start(&mut self, term: Micros, is_busy: bool) {
        let (nodes, width) = (self.pool.last + self.pool.width, self.pool.width);
        let process = self.world.spawn_with(0, nodes, width, term);
        self.add(process, is_busy);
    }

    /// Starts a copy of a snapshot, whose clock is then set right.
    pub(super) fn restore(&mut self, snapshot: &Process) {
        let process = self.world.copy(snapshot);
        process.dial.set_wall(self.world.time.system_time());
        self.add(process, false);
    }

    fn add(&mut self, process: Process, is_busy: bool) {
        self.starts.push(self.world.time);
        self.members.push(Member {
            process,
            is_busy,
            silent_until: Micros::MIN,
            contacted: self.world.time,
            pause: Some(Micros::ZERO),
            nodes: HashMap::new(),
        });
    }

    pub(super) fn suffer(&mut self, fault: Fault) {
        match fault {
            Fault::Restart => self.world.store.restarts += 1,
            Fault::LossOfEverything => self.world.store.empty(),
            Fault::Failover => self.world.store.forget(),
        }
        self.faults.push(self.world.time);
    }

    pub(super) fn run_for(&mut self, time: Micros) {
        let end = self.world.time + time;
        while self.world.time < end {
            self.step();
        }
    }

    /// Half a second. The members take turns at the store, and a few stop in the middle of a contact.
    pub(super) fn step(&mut self) {
        self.world.time = self.world.time + STEP.into();
        let (time, world) = (self.world.time, &mut self.world);
        let mut calling = Vec::new();
        for (index, member) in self.members.iter_mut().enumerate() {
            member.process.dial.advance(STEP);
            if member.is_due(time) {
                calling.push(index);
                if self.slow_contacts > 0 && world.random.u32(0..100) < self.slow_contacts {
                    member.process.holder.note_an_overloaded_store();
                }
            }
        }
        let (mut closed, mut calls_left) = (Vec::new(), 400 * calling.len());
        while let Some(place) = world.random.choice(0..calling.len()) {
            let member = &mut self.members[calling[place]];
            calls_left -= 1;
            assert!(calls_left > 0, "the calls never end: {:?}", *member.process.holder);
            member.contacted = time;
            member.pause = match world.call_the_store(&mut member.process, 0) {
                Ok(Action::Done) if member.process.closing => {
                    closed.push(calling[place]);
                    None
                }
                Ok(Action::Done) => None,
                Ok(Action::Wait(time)) => Some(time),
                Err(_) => Some(SECOND),
                Ok(_) if world.random.u32(0..200) == 0 => Some(Micros::ZERO),
                Ok(_) => continue,
            };
            calling.swap_remove(place);
        }
        closed.sort_unstable();
        closed.into_iter().rev().for_each(|index| _ = self.members.remove(index));
        self.look_for_overlaps();
    }

    /// It compares what the engines may use, since few ticks are full enough to reach an extra node.
    fn look_for_overlaps(&mut self) {
        let (layout, time) = (self.world.layout, self.world.time);
        let mut users = HashMap::new();
        for member in &mut self.members {
            let engine = &member.process.generator.engine;
            let (word, is_open) = (engine.word(), engine.can_go_on(engine.now()));
            let is_leased = |ceiling| is_open && time < layout.start_of(ceiling);
            let first = layout.node_of(word.node_bits());
            let own = (first..first + self.pool.width).filter(|_| is_leased(word.ceiling()));
            let extra = word.added_nodes().filter(|_| is_leased(word.ceiling_of_added_nodes()));
            let since = |node| (node, member.nodes.get(&node).copied().unwrap_or(time));
            member.nodes = own.chain(extra.map(|bits| layout.node_of(bits))).map(since).collect();
            for (&node, &since) in &member.nodes {
                let user = (since, member.silent_until);
                let Some(other) = users.insert(node, user) else { continue };
                let (first, second) = (user.min(other), user.max(other));
                if second.0 == time {
                    let (claims, silent_until) = ([first.0, second.0], first.1);
                    self.overlaps.push(Overlap { node, claims, silent_until });
                }
            }
        }
    }
}

impl Member {
    pub(super) fn has_a_node(&self) -> bool {
        !self.nodes.is_empty()
    }

    fn is_due(&mut self, time: Micros) -> bool {
        let Process { holder, generator, view, closing, .. } = &mut self.process;
        let now = generator.engine.now();
        if self.is_busy && view.is_none() {
            let most_blocks = generator.engine.node_count();
            holder.review(Demand { is_sustained: true, most_blocks }, now);
        }
        let since = time - self.contacted;
        let is_due = match self.pause {
            Some(pause) => since >= pause,
            None => since >= holder.check_every() || holder.time_to_contact(now) <= Micros::ZERO,
        };
        time >= self.silent_until && (is_due || *closing)
    }
}

#[test]
fn copies_of_a_snapshot_that_are_restored_within_its_term_repeat_nothing() {
    for seed in 0..100 {
        let (tally, layout) = (&mut Tally::new(), Layout::DEFAULT);
        let store = Store::new(Kind::Server).with_a_change(&layout, START);
        let mut world = World::new(Rng::with_seed(seed), layout, store, tally);
        let mut original = world.spawn_with(0, 16, 1, Micros::secs(300));
        assert!((0..60).any(|_| world.talk(&mut original, 0)));
        let snapshot = world.copy(&original);
        let mut fleet = vec![original];
        for step in 0..200 {
            world.pass(Duration::from_millis(300), &fleet);
            if step % 40 == 0 && fleet.len() < 4 {
                let restored = world.copy(&snapshot);
                restored.dial.set_wall(world.time.system_time());
                // A restored copy that goes on as if no time had passed repeats the original's past.
                fleet.push(restored);
            }
            for process in &mut fleet {
                world.generate_once(process, 0);
                if world.random.bool() {
                    world.talk(process, 2);
                }
            }
        }
        assert!(fleet.iter().all(|it| it.generator.engine.can_go_on(it.generator.engine.now())));
    }
}
