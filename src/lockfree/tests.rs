//! Local runs, shards and the pointer, on one thread at a time. `loom-tests` has their races.
//! IDs read in hex as tick, node, and three digits of sequence.

use super::*;

fn word() -> Word {
    let layout = "time:8,node:4,seq:12".parse().unwrap();
    Word::new(&layout, Masks::new(&layout, 1), 0x57000, Tick::MAX)
}

fn busy_word() -> Word {
    let word = word();
    word.mark_busy(word.last());
    word
}

/// As the engine calls a source.
fn next(mut source: impl IdSource<Ids = u64>, word: &Word, now: u64) -> u64 {
    let held = source.next_without_samples(word, Tick(now));
    held.unwrap_or_else(|| source.next(word, Bounds::at(Tick(now))).unwrap())
}

fn sharded(shards: &Shards, word: &Word, now: u64) -> u64 {
    next(Some(shards), word, now)
}

/// The first `count` IDs of a new thread.
fn on_a_new_thread(shards: &Shards, word: &Word, count: usize) -> Vec<u64> {
    let draw = || (0..count).map(|_| sharded(shards, word, 5)).collect();
    std::thread::scope(|scope| scope.spawn(draw).join().unwrap())
}

#[test]
fn a_tick_is_busy_from_its_second_sample_to_its_end() {
    for layout in ["time:8,node:4,seq:12", "time:8,seq:12,node:4"] {
        let layout = layout.parse().unwrap();
        let masks = Masks::new(&layout, 1);
        let word = Word::new(&layout, masks, 0x5_3003, Tick::MAX);
        let quiet_ids = |tick| {
            let draw = || word.next_towards_busy(Tick(tick)).filter(|_| !word.is_busy());
            std::iter::from_fn(draw).count()
        };
        assert!((64..128).contains(&quiet_ids(5)));
        word.next_run(Bounds::at(Tick(5)), u64::MAX).unwrap();
        assert!(word.is_full() && word.is_busy());
        assert_eq!(quiet_ids(6), 64);
    }
}

#[test]
fn at_a_few_calls_a_tick_no_run_is_taken() {
    let (word, mut run, shards) = (busy_word(), LocalRun::EMPTY, Shards::new(1));
    for tick in (6..40).flat_map(|tick| [tick; 32]) {
        assert_eq!(sharded(&shards, &word, tick), word.last());
        assert_eq!(next(&mut run, &word, tick), word.last());
        assert!(!word.is_busy());
    }
}

#[test]
fn in_a_busy_tick_a_local_run_doubles_up_to_a_64th_of_it() {
    let (word, mut run) = (busy_word(), LocalRun::EMPTY);
    for len in [1, 2, 4, 8, 16, 32, 64, 64] {
        let first = word.last() + 1;
        assert_eq!((&mut run).next_at_once(&word, Tick(5)), None);
        assert_eq!((&mut run).next(&word, Bounds::at(Tick(5))), Ok(first));
        for id in first + 1..first + len {
            assert_eq!((&mut run).next_at_once(&word, Tick(5)), Some(id));
        }
        assert_eq!(word.last(), first + len - 1);
    }
}

#[test]
fn a_run_ends_when_the_clock_or_the_word_leaves_its_tick_and_the_next_ids_are_the_words() {
    for (clock, words) in [(6, 5), (0, 6)] {
        let (word, mut run, shards) = (busy_word(), LocalRun::EMPTY, Shards::new(1));
        (0..4).for_each(|_| _ = (next(&mut run, &word, 5), sharded(&shards, &word, 0)));
        // Going the long way leaves a run that is still good.
        assert_eq!((&mut run).next(&word, Bounds::at(Tick(4))), Ok(0x57008));
        word.next_run(Bounds::at(Tick(words)), 1).unwrap();
        for _ in 0..8 {
            assert_eq!(next(&mut run, &word, clock), word.last());
            assert_eq!(sharded(&shards, &word, clock), word.last());
        }
        assert_eq!(word.tick(), Tick(6));
    }
}

#[test]
fn only_a_batch_gets_more_than_a_ticks_first_id_while_opening_it() {
    let (word, mut run, shards) = (word(), LocalRun::EMPTY, Shards::new(1));
    let opened = [6, 6].map(|tick| (&mut run).open_at_once(&word, Tick(tick)));
    assert_eq!(opened, [Some(0x67001), None]);
    let opened = [7, 7].map(|tick| Some(&shards).open_at_once(&word, Tick(tick)));
    assert_eq!(opened, [Some(0x77002), None]);
    assert_eq!(Batch(2).open_at_once(&word, Tick(8)), Some(Run { first: 0x87003, last: 0x87004 }));
}

#[test]
fn a_thread_holds_up_to_an_eighth_of_its_shards_run() {
    let (word, shards) = (busy_word(), Shards::new(1));
    let ids: Vec<_> = (0..129).map(|_| sharded(&shards, &word, 5)).collect();
    assert_eq!((ids, word.last()), ((0x57001..=0x57081).collect(), 0x57000 + 127 + 64));
    let held = std::iter::from_fn(|| Some(&shards).next_at_once(&word, Tick(5)));
    assert_eq!(held.collect::<Vec<_>>(), (0x57082..=0x57087).collect::<Vec<_>>());
}

#[test]
fn a_shard_gives_only_ids_above_the_callers_last_and_keeps_the_rest_for_others() {
    let (word, shard) = (word(), shard::Shard::default());
    let take = |now, want, above| {
        let run = shard.next_run(&word, Bounds::at(Tick(now)), want, above).unwrap();
        (run.first & 0xfff, run.last & 0xfff)
    };
    assert_eq!([take(5, 4, 0), take(5, 2, 0), take(5, 2, 0x57006)], [(1, 4), (5, 6), (7, 8)]);
    assert_eq!([take(5, 2, 0x57009), take(5, 9, 0)], [(13, 14), (9, 12)]);
    // What is left of an earlier tick is dropped.
    assert_eq!(
        [take(5, 1, 0), take(6, 1, 0), take(6, 1, 0), take(6, 1, 0)],
        [(15, 15), (31, 31), (32, 32), (33, 33)]
    );
    assert_eq!(word.last(), 0x67021);
}

#[test]
fn a_thread_keeps_its_shard_and_threads_spread_over_all() {
    let (word, shards) = (busy_word(), Shards::new(2));
    // Each leaves most of a run in its shard, and it is the first of that shard to need one.
    let taken = |_| {
        let before = word.last();
        let own = on_a_new_thread(&shards, &word, 40);
        assert!(own.is_sorted_by(|a, b| a < b));
        word.last() - before
    };
    let refills = (0..40).map(taken).filter(|&taken| taken > 50).count();
    assert_eq!(refills, 2);
}

#[test]
fn after_a_batch_a_threads_ids_are_above_it() {
    let (word, shards) = (busy_word(), Shards::new(1));
    (0..130).for_each(|_| _ = sharded(&shards, &word, 5));
    let batch = Batch(3).next(&word, Bounds::at(Tick(5))).unwrap();
    shards.drop_own_run();
    assert!((1..200).all(|count| sharded(&shards, &word, 5) == batch.last + count));
}

#[test]
fn a_thread_holds_runs_of_several_generators_and_never_mixes_them() {
    let generator = |node: u64| {
        let layout = "time:8,node:4,seq:12".parse().unwrap();
        let word = Word::new(&layout, Masks::new(&layout, 1), 0x50000 | node << 12, Tick::MAX);
        word.mark_busy(word.last());
        (word, Shards::new(1))
    };
    let generators: Vec<_> = (0..9).map(generator).collect();
    for _ in 0..20 {
        let nodes = generators.iter().map(|(word, shards)| sharded(shards, word, 5) >> 12);
        assert!(nodes.eq(0x50..0x59));
    }
    // Other tests take keys meanwhile, so two that are made in a row may share a slot.
    let keep_their_runs = |_| {
        let pair = [generator(1), generator(2)];
        let turns =
            (1..=40).map(|_| pair.each_ref().map(|(word, shards)| sharded(shards, word, 5)));
        turns.eq((1..=40).map(|n| [0x51000 + n, 0x52000 + n])) && pair[0].0.last() == 0x51000 + 63
    };
    assert!((0..20).any(keep_their_runs));
}

#[test]
fn the_latest_value_can_be_replaced_by_one_thread_of_a_process_at_a_time() {
    let latest = Latest::empty();
    assert_eq!(latest.get(), None);
    for value in [1, 2] {
        let turn = latest.try_turn(7).unwrap();
        assert!(latest.try_turn(7).is_none());
        turn.set(value);
        assert_eq!(latest.get(), Some(&value));
    }
}

#[test]
fn every_generator_of_many_has_a_place_on_the_thread() {
    let word = busy_word();
    let ids: Vec<_> = (0..40).map(|_| sharded(&Shards::new(1), &word, 5)).collect();
    assert!(ids.is_sorted_by(|a, b| a < b), "{ids:x?}");
}
