//! A fleet with real terms, over many minutes, whose store loses records or whose snapshots are restored.

use super::*;

const MINUTE: Duration = Duration::from_secs(60);
const TERM: Micros = Micros::secs(300);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Loss {
    Everything,
    /// To a standby that lacks the last moments.
    Failover,
    OldBackup,
}

impl World<'_> {
    fn settle(&mut self, process: &mut Process) {
        process.view = None;
        assert!((0..60).any(|_| self.talk(process, 0)));
    }

    fn holder(&mut self, nodes: u64) -> Process {
        let mut process = self.spawn_with(0, nodes, 1, TERM);
        self.settle(&mut process);
        process
    }

    /// Each renews once a minute.
    fn run_for(&mut self, minutes: u32, fleet: &mut [Process]) {
        for _ in 0..minutes {
            self.pass(MINUTE, fleet);
            fleet.iter_mut().for_each(|process| self.settle(process));
        }
    }
}

/// A store that has been in use for long.
fn world<'a>(seed: u64, layout: &str, tally: &'a mut Tally) -> World<'a> {
    let layout = layout.parse().unwrap();
    let store = Store::new(Kind::Server).with_a_change(&layout, START);
    World::new(Rng::with_seed(seed), layout, store, tally)
}

/// One loss, at any moment of any call, among holders that are paused, cut off and restarted. The
/// pool is so small that chance would not keep them apart.
pub(super) fn survives_one_loss(seed: u64, tally: &mut Tally) {
    // Where the node is the top field, a holder needs room to move up.
    let (layout, nodes, width) =
        [("default", 16, 1), ("time:41,node:10,seq:2", 128, 4), ("node:10,time:41,seq:12", 256, 1)]
            [seed as usize % 3];
    let mut world = world(seed, layout, tally);
    let loss = world.random.choice([Loss::Everything, Loss::Failover, Loss::OldBackup]).unwrap();
    let (loss_at, lag) = (world.random.u32(300..600), world.random.u32(1..40));
    let spawn = |world: &mut World| {
        // Python's default term, and the crate's.
        let term = Micros::secs(world.random.choice([60, 300]).unwrap());
        world.spawn_with(0, nodes, width, term)
    };
    let mut fleet: Vec<_> = (0..5).map(|_| spawn(&mut world)).collect();
    let mut silent_until = [0; 5];
    for step in 0..1200 {
        match loss {
            Loss::Failover if step + lag == loss_at => world.store.back_up(),
            Loss::OldBackup if step == 20 => world.store.back_up(),
            _ if step == loss_at => (_, world.has_forgotten) = (world.store.forget(), true),
            _ => {}
        }
        world.pass(Duration::from_secs(1), &fleet);
        for (process, silent_until) in fleet.iter_mut().zip(&mut silent_until) {
            match world.random.u32(0..300) {
                0 => *silent_until = step + world.random.u32(0..400),
                1..4 if step >= *silent_until => process.closing = true,
                _ => {}
            }
            if seed % 3 == 1 && world.random.u32(0..30) == 0 {
                world.review(process);
            }
            let is_due =
                process.holder.time_to_contact(process.generator.engine.now()) <= Micros::ZERO;
            if step >= *silent_until && (is_due || process.closing || world.random.u32(0..20) == 0)
            {
                let calls = world.random.u32(1..8);
                if (0..calls).any(|_| world.talk(process, 0)) && process.closing {
                    world.end(process);
                    *process = spawn(&mut world);
                }
            }
            world.generate_once(process, 0);
        }
    }
    let reports =
        fleet.iter().map(|it| it.generator.engine.events().lost_records.get()).sum::<u64>();
    world.count("reports of lost records", reports > 0);
}

#[test]
fn one_loss_costs_no_id() {
    let mut tally = Tally::new();
    for seed in 0..seeds(150) {
        println!("seed {seed}");
        survives_one_loss(seed, &mut tally);
    }
    let happened = ["reports of lost records", "moves", "growths", "shrinkings"];
    assert!(happened.iter().all(|what| tally[what] > 20), "{tally:?}");
}

/// Whether one of ten new processes takes a node that is in use, in the default pool.
fn overlaps(seed: u64, holders: usize, losses: &[Loss]) -> bool {
    let tally = &mut Tally::new();
    let mut world = world(seed, "default", tally);
    let mut fleet: Vec<_> = (0..holders).map(|_| world.holder(1024)).collect();
    let mut overlaps = false;
    for &loss in losses {
        world.run_for(2, &mut fleet);
        fleet[0].closing = true;
        world.settle(&mut fleet[0]);
        if loss == Loss::Failover {
            world.store.back_up();
        }
        fleet[0] = world.holder(1024);
        world.store.forget();
        for _ in 0..10 {
            let new = world.holder(1024);
            overlaps |= fleet.iter().any(|old| old.holder.nodes() == new.holder.nodes());
            fleet.push(new);
        }
    }
    overlaps
}

/// Prints the table of the manual, with `SIMULATION_SEEDS=2000`.
#[test]
fn newcomers_keep_off_forgotten_nodes() {
    use Loss::{Everything, Failover};
    let trials = seeds(100);
    for (holders, losses) in [
        (10, &[Everything][..]),
        (10, &[Failover]),
        (1, &[Failover]),
        (10, &[Everything, Everything]),
        (10, &[Failover, Failover]),
    ] {
        let count = (0..trials).filter(|&seed| overlaps(seed, holders, losses)).count() as u64;
        println!("{holders} holders, {losses:?}: {count} of {trials} trials had an overlap");
        // A random choice among all nodes would give 27 in 100 after two losses of everything.
        let allowed = if losses.len() == 1 { 0 } else { trials * 27 / 100 };
        assert!(count <= allowed, "a newcomer took a forgotten node");
    }
}

#[test]
fn copies_of_a_snapshot_that_are_restored_within_its_term_repeat_nothing() {
    for seed in 0..100 {
        let tally = &mut Tally::new();
        let mut world = world(seed, "default", tally);
        let original = world.holder(16);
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
