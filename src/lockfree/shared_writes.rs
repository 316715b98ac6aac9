//! Counts the writes to cache lines that all threads share, which are what stops scaling.
//!
//! The threads take turns call by call, as they would with a core and a shard each. So no race is
//! lost, and the count does not depend on the machine.

use std::sync::mpsc;

use super::{Bounds, IdSource, LocalRun, MOST_NODES, Masks, OneId, Shards, Word};
use crate::layout::Layout;
use crate::time::Tick;

/// A million a second.
const IDS_A_TICK_ON_EACH_THREAD: usize = 1000;

/// As the engine makes an ID once it knows the tick.
fn next(mut source: impl IdSource<Ids = u64>, word: &Word) -> u64 {
    let at_once = source.next_without_samples(word, Tick(1));
    at_once.unwrap_or_else(|| source.next(word, Bounds::at(Tick(1))).unwrap())
}

/// In one tick of the default layout, on a generator that has grown.
fn writes_for_a_thousand_ids(mode: &str, threads: usize) -> usize {
    let layout = Layout::DEFAULT;
    let (word, shards) = (Word::new(&layout, Masks::new(&layout, 1), 0, Tick(2)), Shards::new(64));
    for node in 1..MOST_NODES as u64 {
        word.add_node(layout.place_node(node * 7), Tick(0)..Tick(2));
    }
    word.raise_added(Tick(2));
    let (word, shards, (done, results)) = (&word, &shards, mpsc::channel());
    let (mut ids, mut writes) = (Vec::new(), 0);
    std::thread::scope(|scope| {
        let start = |_| {
            let ((turn, turns), done, mut run) = (mpsc::channel(), done.clone(), LocalRun::EMPTY);
            scope.spawn(move || {
                for () in turns {
                    let id = match mode {
                        "default" => next(OneId, word),
                        "sharded" => next(Some(shards), word),
                        _ => next(&mut run, word),
                    };
                    done.send(id).unwrap();
                }
            });
            turn
        };
        let turns: Vec<_> = (0..threads).map(start).collect();
        for turn in turns.iter().cycle().take(threads * IDS_A_TICK_ON_EACH_THREAD) {
            let before = word.shared_values();
            turn.send(()).unwrap();
            ids.push(results.recv().unwrap());
            writes += before.iter().zip(word.shared_values()).filter(|(a, b)| *a != b).count();
        }
    });
    ids.sort_unstable();
    assert!(ids.is_sorted_by(|a, b| a < b));
    (writes * 1000).div_ceil(ids.len())
}

/// Prints the table of the manual.
#[test]
fn runs_keep_shared_writes_rare_on_any_number_of_threads() {
    for (mode, most) in [("default", 1000), ("sharded", 30), ("local", 30)] {
        let writes = [1, 4, 16, 64].map(|threads| writes_for_a_thousand_ids(mode, threads));
        println!("{mode}: {writes:?} on 1, 4, 16 and 64 threads");
        assert!(writes[3] <= most && writes.is_sorted_by(|fewer, more| fewer >= more));
    }
}
