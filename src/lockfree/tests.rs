//! Local runs, shards and the pointer, on one thread at a time. `loom-tests` has their races.
//! IDs read in hex as tick, node, and three digits of sequence.

use super::*;

fn word() -> Word {
    let layout = "time:8,node:4,seq:12".parse().unwrap();
    Word::new(&layout, Masks::new(&layout, 1), 0x57000, Tick::MAX)
}

/// As the engine calls a source.
fn next(mut source: impl IdSource<Ids = u64>, word: &Word, now: u64) -> u64 {
    let held = source.next_at_once(word, Tick(now));
    held.unwrap_or_else(|| source.next(word, Bounds::at(Tick(now))).unwrap())
}

fn on_a_new_thread(shards: &Shards, word: &Word, now: u64) -> u64 {
    std::thread::scope(|scope| scope.spawn(|| next(shards, word, now)).join().unwrap())
}

#[test]
fn a_local_run_doubles_up_to_a_64th_of_a_tick_and_is_given_out_without_the_word() {
    let (word, mut run) = (word(), LocalRun::EMPTY);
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
fn a_run_ends_when_the_clock_or_the_word_leaves_its_tick_and_the_next_has_one_id() {
    for (clock, words) in [(6, 5), (0, 6)] {
        let (word, mut run, shards) = (word(), LocalRun::EMPTY, Shards::new(1));
        (0..4).for_each(|_| _ = (next(&mut run, &word, 5), next(&shards, &word, 0)));
        // Going the long way leaves a run that is still good.
        assert_eq!((&mut run).next(&word, Bounds::at(Tick(4))), Ok(0x57008));
        word.next_run(Bounds::at(Tick(words)), 1).unwrap();
        assert_eq!(next(&mut run, &word, clock), word.last());
        assert_eq!(next(&shards, &word, clock), word.last());
        assert_eq!(word.tick(), Tick(6));
    }
}

#[test]
fn a_thread_holds_up_to_an_eighth_of_its_shards_run() {
    let (word, shards) = (word(), Shards::new(1));
    let ids: Vec<_> = (0..128).map(|_| next(&shards, &word, 5)).collect();
    assert_eq!((ids, word.last()), ((0x57001..=0x57080).collect(), 0x57000 + 127 + 64));
    assert_eq!((&shards).next_at_once(&word, Tick(5)), Some(0x57081));
    assert_eq!([(); 2].map(|()| on_a_new_thread(&shards, &word, 5)), [0x57088, 0x57089]);
    assert_eq!(on_a_new_thread(&shards, &word, 6) >> 12, 0x67);
}

#[test]
fn a_thread_keeps_its_shard_and_threads_spread_over_all() {
    let (word, shards) = (word(), Shards::new(2));
    // Each shard's second run has two IDs, and one of them stays in it.
    let ids: Vec<_> = (0..200).map(|_| on_a_new_thread(&shards, &word, 5)).collect();
    assert!(!ids.is_sorted());
    let own: Vec<_> = (0..200).map(|_| next(&shards, &word, 5)).collect();
    assert!(own.is_sorted());
}

#[test]
fn after_a_batch_a_threads_ids_are_above_it() {
    let (word, shards) = (word(), Shards::new(1));
    (0..130).for_each(|_| _ = next(&shards, &word, 5));
    let batch = Batch(3).next(&word, Bounds::at(Tick(5))).unwrap();
    shards.skip_to(batch.last);
    assert_eq!(next(&shards, &word, 5), batch.first + 3);
}

#[test]
fn a_thread_holds_runs_of_several_generators_and_never_mixes_them() {
    let generators = [(); 9].map(|()| (word(), Shards::new(1)));
    for round in 1..=20 {
        for (word, shards) in &generators {
            assert_eq!(next(shards, word, 5), 0x57000 + round);
        }
    }
    let (word, shards) = &generators[8];
    next(shards, word, 5);
    let leaves_the_run = |(other_word, other): &(Word, Shards)| {
        (0..30).for_each(|_| _ = next(shards, word, 5));
        next(other, other_word, 5);
        (0..2).any(|_| (&mut &*shards).next_at_once(word, Tick(5)).is_some())
    };
    assert!(generators[..8].iter().any(leaves_the_run));
}

#[test]
fn a_published_value_can_be_replaced() {
    let published = Published::empty();
    assert_eq!(published.get(), None);
    for value in [1, 2] {
        published.set(value);
        assert_eq!(published.get(), Some(&value));
    }
}

#[test]
fn every_generator_of_many_has_a_place_on_the_thread() {
    let word = word();
    let ids: Vec<_> = (0..40).map(|_| next(&Shards::new(1), &word, 5)).collect();
    assert!(ids.is_sorted_by(|a, b| a < b), "{ids:x?}");
}
