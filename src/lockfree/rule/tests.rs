use super::*;

/// Reads in hex as tick, node, and two digits of sequence.
fn masks() -> Masks {
    Masks::new(&"time:8,node:4,seq:8".parse().unwrap(), 1)
}

fn next_run(
    last: u64,
    now: u64,
    limit: u64,
    ceiling: u64,
    want: u64,
) -> Result<(u64, u64), Refusal> {
    let bounds = Bounds { now: Tick(now), limit: Tick(limit) };
    masks().next_run(last, bounds, || Tick(ceiling), want).map(|run| (run.first, run.last))
}

#[test]
fn counts_on_within_a_tick_whatever_the_clock_says() {
    assert_eq!(next_run(0x5710, 5, 5, 9, 1), Ok((0x5711, 0x5711)));
    assert_eq!(next_run(0x5710, 0, 0, 0, 3), Ok((0x5711, 0x5713)));
    assert_eq!(next_run(0x57f0, 5, 9, 9, u64::MAX), Ok((0x57f1, 0x57ff)));
}

#[test]
fn a_new_tick_carries_the_low_bits_of_the_sequence() {
    assert_eq!(next_run(0x57d0, 8, 8, 9, 1), Ok((0x8711, 0x8711)));
    assert_eq!(next_run(0x57ff, 5, 6, 9, 256), Ok((0x6700, 0x67ff)));
}

#[test]
fn refuses_at_the_limit_the_ceiling_the_end_and_when_closed() {
    assert_eq!(next_run(0x57ff, 5, 5, 9, 1), Err(Refusal::Until(Tick(6))));
    assert_eq!(next_run(0x57ff, 5, 9, 6, 1), Err(Refusal::Ceiling));
    assert_eq!(next_run(0xfe7ff, 0xff, 0xff, 0x100, 1), Ok((0xff700, 0xff700)));
    assert_eq!(next_run(0xff7ff, 0xff, 999, 0x100, 1), Err(Refusal::Ended));
    assert_eq!(next_run(0xfe7ff, 0xff, 999, 0xff, 1), Err(Refusal::Ceiling));
    assert_eq!(next_run(CLOSED | 0x5710, 5, 5, 9, 1), Err(Refusal::Closed));
}

#[test]
fn the_sequence_carries_into_held_nodes_and_over_a_lower_node_field() {
    let (bounds, open) = (Bounds { now: Tick(5), limit: Tick(6) }, || Tick::MAX);
    let four = Masks::new(&"time:8,node:4,seq:8".parse().unwrap(), 4);
    assert_eq!(four.next_run(0x54ff, bounds, open, 9999), Ok(Run { first: 0x5500, last: 0x57ff }));
    assert_eq!(four.next_run(0x57ff, bounds, open, 1), Ok(Run { first: 0x6400, last: 0x6400 }));

    let node_last = Masks::new(&"time:8,seq:8,node:4".parse().unwrap(), 1);
    let run = node_last.next_run(0x5107, bounds, open, 3).unwrap();
    assert_eq!((run, node_last.len_of(run)), (Run { first: 0x5117, last: 0x5137 }, 3));
    assert_eq!(node_last.next_run(0x4d07, bounds, open, 1).unwrap().first, 0x5117);
    assert_eq!(node_last.next_run_len(99, true, RUN_SHARE), 4);
}

#[test]
fn a_move_goes_to_a_later_tick_and_keeps_the_closed_state() {
    assert_eq!(masks().moved(0x57d0, 0x200, Tick(3)), Ok(0x6210));
    assert_eq!(masks().moved(0x57d0, 0x200, Tick(0xff)), Ok(0xff210));
    assert_eq!(masks().moved(0x57d0, 0x200, Tick(0x100)), Err(Refusal::Ended));
    assert_eq!(masks().moved(CLOSED | 0x57d0, 0x200, Tick(3)), Err(Refusal::Closed));
    assert_eq!(masks().node_bits(CLOSED | 0x57d0), 0x700);
}

#[test]
fn fresh_states_start_at_the_floor_and_spread_evenly() {
    for stride in [1, 16, 1000, 60_000] {
        let mut buckets = [0; 16];
        for now in 0..1600 {
            let state = masks().fresh(0x700, Tick(0xff), Tick(now * stride)).unwrap();
            assert_eq!(state & !0x3f, 0xff700);
            buckets[state as usize % 16] += 1;
        }
        assert!(buckets.iter().all(|count| (75..=125).contains(count)), "{stride}: {buckets:?}");
    }
    assert_eq!(masks().fresh(0, Tick(0x100), Tick(0)), Err(Refusal::Ended));
}

#[test]
fn runs_double_up_to_a_64th_of_a_tick_and_restart_from_one() {
    let lens = [0, 1, 2, 4].map(|len| masks().next_run_len(len, true, RUN_SHARE));
    assert_eq!(lens, [1, 2, 4, 4]);
    assert_eq!(Masks::new(&Layout::DEFAULT, 1).next_run_len(8, true, RUN_SHARE), 16);
    assert_eq!(masks().next_run_len(4, false, RUN_SHARE), 1);
}

#[test]
fn the_end_of_a_tick_is_its_greatest_id() {
    assert_eq!([0x5700, 0x5710, 0x57ff].map(|id| masks().end_of_block(id)), [0x57ff; 3]);
}
