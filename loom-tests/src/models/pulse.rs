//! Callers that trust the lease thread's pulse, against that thread.

use super::*;

/// The hint says that tick 5 lasts as long as the present beat.
fn under_a_heavy_load() -> Arc<Rig> {
    let rig = Rig::new(Mode::Precise, 0x810);
    rig.engine.assume_a_heavy_load();
    assert!(rig.engine.beat().is_some());
    rig.engine.next_by_clocks(&mut OneId, Caller::New).unwrap();
    rig
}

/// A caller reads the clocks while the thread beats or stops. Whichever beat the caller then puts into its
/// hint, a later call is on time. Returns the tick of the caller's ID.
pub(super) fn race_with_the_pulse(stops: bool, complaint: &str) -> u64 {
    let rig = under_a_heavy_load();
    let call = spawn(&rig, |rig| rig.engine.next_by_clocks(&mut OneId, Caller::New).unwrap());
    rig.dial.advance(TICK);
    if stops {
        rig.engine.stop_the_pulse()
    } else {
        _ = rig.engine.beat()
    }
    let first = call.join().unwrap();
    // Only now: loom may show a caller the dial's old time, and the counter must not be ahead of that.
    rig.counter.increment(TICK);
    let later = rig.ids(1)[0];
    assert!(first < later && tick_of(later) == 6, "{complaint}");
    tick_of(first)
}

#[test]
fn a_beat_or_the_end_of_the_pulse_against_a_caller_that_sets_a_hint() {
    for stops in [false, true] {
        model(&["before", "after"], move || {
            match race_with_the_pulse(stops, "an old beat is trusted") {
                5 => "before",
                _ => "after",
            }
        });
    }
}

#[test]
fn two_callers_without_a_clock_against_a_close() {
    model(&["refused", "made"], || {
        let rig = under_a_heavy_load();
        let (ids, others) = race(&rig, |rig| rig.ids(2), |rig| (rig.ids(1), rig.engine.close()).0);
        assert!(unique_and_ordered(&[&ids, &others]).iter().all(|&id| tick_of(id) == 5));
        assert_eq!(rig.refusal(), ErrorKind::Closed);
        if ids.len() < 2 { "refused" } else { "made" }
    });
}
