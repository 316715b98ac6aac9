//! What is promised of a store that forgets, as one predicate; and fleets in which every fault, pool,
//! layout and mode meet, at any age of the store.

use super::fleet::{Fault, Fleet, Overlap};
use super::*;

const TERM: Micros = Micros::secs(300);
const YOUNG: Micros = Micros::secs(30);
/// After this long, a store's change is over and holders have moved back.
const TIME_TO_SETTLE: Micros = Micros::secs(15 * 60);
const DEFAULT_POOL: Pool = Pool { first: 0, last: 1023, step: 1, width: 1 };

/// **The promise:** whether this overlap must not happen. `processes` is the most that ever ran at once.
/// Throughout, the clocks are right, no term is over five minutes, and the store shows a sign of each loss.
fn is_ruled_out(overlap: Overlap, fleet: &Fleet<'_>, processes: u64) -> bool {
    let ([first, second], blocks) = (overlap.claims, fleet.pool.len());
    let Some(&loss) = fleet.faults.iter().rfind(|&&time| time < second) else { return true };
    let mut earlier_faults = fleet.faults.iter().filter(|&&time| time < loss);
    let was_settled = earlier_faults.all(|&time| time + TIME_TO_SETTLE < loss);
    let can_move_anywhere = fleet.world.layout.rank_of(fleet.world.layout.max_node()) == 0;

    // On an overloaded store, a process that was killed counts until its lease is over.
    let may_hold_a_lease = |&&start: &&Micros| fleet.slow_contacts > 0 && second < start + TERM;
    let with_the_killed = processes + fleet.starts.iter().filter(may_hold_a_lease).count() as u64;

    let in_the_default_pool =
        blocks >= 1024 && can_move_anywhere && with_the_killed <= 200 && second - first >= YOUNG;
    let after_one_loss = was_settled && processes <= blocks / 8;
    let on_redis = fleet.world.store.forgets_easily && overlap.silent_until < first;
    in_the_default_pool || after_one_loss || (on_redis && blocks < 128)
}

/// The layout, the number of nodes, and how many of them each process has.
const SETTINGS: [(&str, u64, u64); 12] = [
    ("default", 1024, 1),
    ("default", 1024, 1),
    ("default", 1024, 1),
    ("web", 1024, 1),
    ("instagram", 8192, 1),
    ("sonyflake", 65_536, 1),
    ("default", 1024, 4),
    ("seata", 1024, 1),
    ("default", 256, 1),
    ("default", 64, 1),
    ("default", 8, 1),
    ("default", 1, 1),
];

fn keeps_the_promise(seed: u64, sizes: &[u64], tally: &mut Tally) {
    let (layout, nodes, width) = SETTINGS[seed as usize % SETTINGS.len()];
    let pool = Pool { first: 0, last: nodes - width, step: width, width };
    let mut random = Rng::with_seed(seed);
    let size = *random.choice(sizes).unwrap();
    let size = size.min(pool.len().div_ceil(random.choice([1, 2, 5, 8]).unwrap()));
    let mut fleet = Fleet::new(random.fork(), layout, pool, tally);
    if random.bool() {
        fleet = fleet.settled();
    }
    fleet.world.store.forgets_easily = random.u32(0..3) == 0;
    // Each setting comes up three times on a quick store, and then once on an overloaded one.
    fleet.slow_contacts = if seed / SETTINGS.len() as u64 % 4 == 3 { 50 } else { 0 };
    // In steps of half a second.
    let between_faults = random.choice([20, 150, 600, 1500]).unwrap();
    let (busy_share, mut to_start) = (random.choice([0, 0, 5, 50]).unwrap(), size);
    let mut snapshot = None;
    for _ in 0..2000 {
        let time = fleet.world.time;
        if random.u32(0..between_faults) == 0 {
            let faults = [Fault::Restart, Fault::LossOfEverything, Fault::Failover];
            fleet.suffer(random.choice(faults).unwrap());
            // Processes often start just then.
            to_start = random.u64(0..=size);
            fleet.members.truncate((size - to_start).max(size / 2) as usize);
        }
        if random.u32(0..60) == 0 {
            fleet.world.store.back_up();
        }
        if let Some(index) = random.choice(0..fleet.members.len()) {
            let member = &mut fleet.members[index];
            match random.u32(0..100) {
                0 => _ = fleet.members.swap_remove(index),
                1..3 => member.silent_until = time + Micros::secs(random.i64(0..400)),
                3..8 => member.process.closing = true,
                8 if member.has_a_node() && member.process.view.is_none() => {
                    snapshot = Some(fleet.world.copy(&member.process));
                }
                _ => {}
            }
        }
        to_start += u64::from(random.u32(0..10) == 0);
        for _ in 0..to_start.min(size - fleet.members.len() as u64) {
            // Python's default term, and the crate's.
            let term = random.choice([Micros::secs(60), TERM]).unwrap();
            let is_old = |it: &&Process| it.generator.engine.now().wall < time;
            match snapshot.as_ref().filter(is_old).filter(|_| random.u32(0..10) == 0) {
                Some(snapshot) => fleet.restore(snapshot),
                None => fleet.start(term, random.u32(0..100) < busy_share),
            }
        }
        to_start = 0;
        fleet.step();
        for overlap in std::mem::take(&mut fleet.overlaps) {
            let (node, faults) = (overlap.node, &fleet.faults);
            assert!(
                !is_ruled_out(overlap, &fleet, size),
                "two of {size} processes may use node {node} of {layout}, {nodes}: {overlap:?}, {faults:?}"
            );
            fleet.world.count("overlaps that nothing rules out", true);
        }
    }
    let records = |it: &fleet::Member| it.process.generator.engine.events().lost_records.get();
    let has_reports = fleet.members.iter().any(|member| records(member) > 0);
    fleet.world.count("reports of lost records", has_reports);
    // The promise is not kept by giving nobody a node.
    fleet.members.iter_mut().for_each(|member| member.silent_until = Micros::MIN);
    let wait = if std::mem::take(&mut fleet.slow_contacts) > 0 { 85 } else { 45 };
    fleet.run_for(Micros::secs(wait));
    let is_roomy = size <= pool.len() / 5 && layout != "seata";
    assert!(!is_roomy || fleet.members.iter().all(fleet::Member::has_a_node), "one has no node");
}

pub(super) fn keeps_the_promise_in_a_small_fleet(seed: u64, tally: &mut Tally) {
    keeps_the_promise(seed, &[5, 30], tally);
}

#[test]
fn no_overlap_that_the_promise_rules_out() {
    let mut tally = Tally::new();
    // In the last one, a holder loses its node to an old record, and the store then forgets again.
    for seed in (0..seeds(48)).chain([129]) {
        println!("seed {seed}");
        let sizes = if seed % 49 == 0 { &[200][..] } else { &[2, 5, 10, 30] };
        keeps_the_promise(seed, sizes, &mut tally);
    }
    assert!(tally.len() == 5 && tally.values().all(|&count| count > 5), "{tally:?}");
}

/// A crowd starts in a new namespace of an overloaded store, and is then cut off. All records are lost,
/// and a second crowd starts. The two have 200 processes together, and must share no node. A third
/// crowd is too large for the safe nodes, and must get nodes all the same.
pub(super) fn starts_on_an_overloaded_store(seed: u64, tally: &mut Tally) {
    let mut fleet = Fleet::new(Rng::with_seed(seed), "default", DEFAULT_POOL, tally);
    fleet.slow_contacts = 100;
    let start_a_crowd = |fleet: &mut Fleet<'_>, size, seconds| {
        let first = fleet.members.len();
        (0..size).for_each(|_| fleet.start(TERM, false));
        fleet.run_for(Micros::secs(seconds));
        fleet.members[first..].iter().all(fleet::Member::has_a_node)
    };
    assert!(start_a_crowd(&mut fleet, 100, 90));
    fleet.members.iter_mut().for_each(|member| member.silent_until = Micros::MAX);
    fleet.run_for(YOUNG);
    fleet.suffer(Fault::LossOfEverything);
    assert!(start_a_crowd(&mut fleet, 100, 90));
    assert!(fleet.overlaps.is_empty(), "{:?}", fleet.overlaps);
    fleet.members.clear();
    fleet.suffer(Fault::LossOfEverything);
    assert!(start_a_crowd(&mut fleet, 260, 25));
}

#[test]
fn an_overloaded_store_is_as_safe_as_a_quick_one() {
    (0..seeds(1)).for_each(|seed| starts_on_an_overloaded_store(seed, &mut Tally::new()));
}

/// Ten processes start within five minutes of a store's first use. All records are lost, and ten more
/// start, at a time within the next five minutes. Says whether two processes then share a node.
fn crowds_meet(seed: u64, are_cut_off: bool) -> bool {
    let tally = &mut Tally::new();
    let mut fleet = Fleet::new(Rng::with_seed(seed), "default", DEFAULT_POOL, tally);
    let mut random = fleet.world.random.fork();
    fleet.start(TERM, false);
    fleet.run_for(Micros::secs(random.i64(0..300)));
    (1..10).for_each(|_| fleet.start(TERM, false));
    while !fleet.members.iter().all(fleet::Member::has_a_node) {
        fleet.step();
    }
    fleet.run_for(Micros::millis(random.i64(0..300_000)));
    if are_cut_off {
        fleet.members.iter_mut().for_each(|member| member.silent_until = Micros::MAX);
    }
    fleet.suffer(Fault::LossOfEverything);
    (0..10).for_each(|_| fleet.start(TERM, false));
    fleet.run_for(Micros::secs(20));
    assert!(fleet.members[10..].iter().all(fleet::Member::has_a_node));
    !fleet.overlaps.is_empty()
}

/// Prints the figures of the manual, with `SIMULATION_SEEDS=1000`.
#[test]
fn young_claims_are_seldom_met() {
    let trials = seeds(100);
    for (are_cut_off, most_in_a_hundred) in [(false, 0), (true, 8)] {
        let count = (0..trials).filter(|&seed| crowds_meet(seed, are_cut_off)).count() as u64;
        println!(
            "cut off from the store: {are_cut_off}; {count} of {trials} trials had an overlap"
        );
        assert!(100 * count <= trials * most_in_a_hundred);
    }
}
