use std::collections::HashSet;

use nivis::Backfill;

use crate::*;

const DAY: u64 = 86_400_000;
/// 2020-01-01.
const OLD: u64 = 1_577_836_800_000;

fn ids_at(layout: Layout, millis: impl IntoIterator<Item = u64>) -> Vec<Id> {
    let mut backfill = Backfill::without_store(layout, 1).unwrap();
    millis.into_iter().map(|millis| backfill.id_at(unix_ms(millis)).unwrap()).collect()
}

#[test]
fn the_ids_of_given_times_never_change() {
    let ids = ids_at(Layout::TWITTER, [OLD, OLD + 1, OLD]);
    assert_eq!(
        ids.iter().map(|id| id.as_u64()).collect::<Vec<_>>(),
        [1212161512043450832, 1212161512047644960, 1212161512043450833]
    );
}

#[test]
fn rows_in_any_order_get_unique_ids_and_leave_their_tick_only_if_it_is_crowded() {
    let mut random = fastrand::Rng::with_seed(14);
    for seq_bits in [1, 2, 4, 6, 12] {
        let (layout, capacity) =
            (layout(&format!("time:44,node:2,seq:{seq_bits},epoch:0")), 1 << seq_bits);
        let mut counts: Vec<usize> = (0..40).map(|_| random.usize(..=capacity / 2)).collect();
        [0, 1, 20].into_iter().for_each(|tick| counts[tick] = 7 * capacity);
        let mut times: Vec<_> =
            (OLD..).zip(&counts).flat_map(|(time, &count)| vec![time; count]).collect();
        for _ in 0..3 {
            let ids = ids_at(layout, times.iter().copied());
            assert_eq!(ids, ids_at(layout, times.iter().copied()));
            assert_eq!(ids.iter().collect::<HashSet<_>>().len(), times.len());
            for (&time, id) in times.iter().zip(ids) {
                let parts = layout.decode(id).unwrap();
                let most_later = if counts[(time - OLD) as usize] > capacity { 90 } else { 0 };
                assert!(
                    parts.node() == 1 && (time..=time + most_later).contains(&parts.unix_millis())
                );
            }
            random.shuffle(&mut times);
        }
    }
}

#[test]
fn the_low_bits_are_even_for_dates_seconds_and_crowds() {
    for (stride, each) in [(DAY, 1), (1000, 1), (1, 1), (DAY, 3), (DAY, 100)] {
        let (ids, mut buckets) = (
            ids_at(layout("default,epoch:0"), (0..16_000).map(|row| row / each * stride)),
            [0; 16],
        );
        ids.iter().for_each(|id| buckets[id.as_u64() as usize % 16] += 1);
        assert!(buckets.iter().all(|count| (860..1140).contains(count)), "{stride} {buckets:?}");
    }
}

#[test]
fn rows_of_one_instant_keep_their_order() {
    (0..20).for_each(|day| assert_increasing(&ids_at(Layout::TWITTER, [OLD + day * DAY; 3072])));
}

#[test]
fn a_time_outside_the_past_of_the_layout_is_refused() {
    let (mut backfill, range) =
        (Backfill::without_store(Layout::DEFAULT, 1023).unwrap(), ErrorKind::TimeOutOfRange);
    assert_fails(
        backfill.id_at(unix_ms(OLD)),
        range,
        &["2020-01-01", "epoch, 2026-01-01", "earlier epoch"],
    );
    assert_fails(backfill.id_at(SystemTime::now() + HOUR), range, &["future"]);
    assert!(backfill.id_at(SystemTime::now()).is_ok());
    assert_fails(
        Backfill::without_store(Layout::DEFAULT, 1024),
        ErrorKind::InvalidOption,
        &["0 to 1023"],
    );

    let short = layout("time:1,seq:1,epoch:0");
    let mut backfill = Backfill::without_store(short, 0).unwrap();
    assert_eq!((0..9).filter(|_| backfill.id_at(UNIX_EPOCH).is_ok()).count(), 3);
    assert_fails(backfill.id_at(UNIX_EPOCH), range, &["ends"]);
    assert_fails(backfill.id_at(unix_ms(2)), range, &["ends"]);
}

#[test]
fn the_node_of_an_open_generator_is_refused() {
    let (layout, folder) = (own_layout("default"), tempfile::tempdir().unwrap());
    let store = nivis::Store::dir(folder.path()).namespace("orders");
    let fixed = Generator::builder(layout).without_store().node(16).node_count(4).build().unwrap();
    let leased = Generator::builder(layout).store(store).node(0).build().unwrap();
    let refused = || {
        (0..32)
            .filter(|&node| nivis::Backfill::without_store(layout, node).is_err())
            .collect::<Vec<_>>()
    };
    assert_eq!(refused(), [0, 16, 17, 18, 19]);
    assert_fails(
        nivis::Backfill::without_store(layout, 0),
        ErrorKind::NodeInUse,
        &["node 0", "reserve"],
    );
    nivis::Backfill::without_store(own_layout("default"), 0).unwrap();
    drop((fixed, leased));
    assert_eq!(refused(), [0; 0]);
}

#[test]
fn each_job_gets_a_node_of_its_own_and_the_same_one_again() {
    let (layout, folder) = (Layout::TWITTER, tempfile::tempdir().unwrap());
    let store = nivis::Store::dir(folder.path());
    let run = |name, rows| Backfill::ids(&store, layout, name, &vec![unix_ms(OLD); rows]);
    let all =
        [("orders", 9), ("users", 9), ("orders", 10)].map(|(name, rows)| run(name, rows).unwrap());
    assert_eq!(all.concat().into_iter().collect::<HashSet<_>>().len(), 28);
    assert_eq!(run("orders", 9).unwrap(), all[0]);

    let early = Backfill::ids(&store, layout, "early", &[unix_ms(OLD), UNIX_EPOCH]);
    assert_fails(early, ErrorKind::TimeOutOfRange, &["epoch"]);
    let other = Backfill::ids(&store, Layout::DEFAULT, "other", &[]);
    assert_fails(other, ErrorKind::LayoutMismatch, &[]);
    assert_eq!(store.leases().unwrap().len(), 3);
}

#[test]
fn many_jobs_leave_three_quarters_of_the_nodes_to_generators() {
    let store = crate::in_memory::InMemory::default().store();
    let reserve = |job| store.reserve_unused(Layout::JS_SAFE, .., &format!("job-{job}"));
    let nodes: HashSet<_> = (0..8).map(|job| reserve(job).unwrap().node()).collect();
    assert_eq!(nodes, (24..32).collect());
    assert_fails(reserve(8), ErrorKind::NodeInUse, &["24 to 31"]);
}
