//! A generator with several nodes. Its own is 7, and its tick 5 is full there.

use super::*;

pub(super) fn grown(nodes: &[u64]) -> Arc<Rig> {
    let rig = Rig::new(Mode::Cached, 0xfff);
    assert!(nodes.iter().all(|&node| rig.engine.add_node(node, at(5)..at(20))));
    rig.engine.extend_added_nodes(at(20));
    rig
}

#[test]
fn two_callers_pass_to_the_next_node_once() {
    model(EITHER, || {
        let (first, second) = race(&grown(&[12, 2, 9]), |rig| rig.ids(1), |rig| rig.ids(1));
        assert_eq!(unique_and_ordered(&[&first, &second]), [0x59000, 0x59001]);
        winner(&first, &second)
    });
}

#[test]
fn growing_against_a_caller() {
    // Its floor is the word's tick, or a later one.
    for (floor, cases) in [(5, &["refused", "new node"][..]), (6, &["refused"])] {
        model(cases, move || {
            let grow = move |rig: &Rig| rig.engine.add_node(9, at(floor)..at(20));
            let (ids, _) = race(&grown(&[]), |rig| rig.ids(1), grow);
            let is_allowed = |&id: &u64| node_of(id) == 9 && tick_of(id) >= floor as u64;
            assert!(ids.iter().all(is_allowed), "{ids:x?} is outside its node's window");
            if ids.is_empty() { "refused" } else { "new node" }
        });
    }
}

#[test]
fn shrinking_against_a_caller() {
    model(&["old node", "own node"], || {
        // The caller opens tick 6, on the lowest node.
        let rig = grown(&[2]);
        rig.pass(1);
        rig.engine.announce_tick(Micros::MIN);
        let (ids, used_until) = race(&rig, |rig| rig.ids(1), |rig| rig.engine.remove_node(2));
        assert_eq!(node_of(rig.ids(1)[0]), 7, "a later ID is outside its node's window");
        if node_of(ids[0]) == 7 {
            return "own node";
        }
        assert!(at(tick_of(ids[0]) as i64) < used_until, "{ids:x?} is outside its node's window");
        "old node"
    });
}

/// The others are then renewed, and the caller is past the lost node's ceiling.
#[test]
fn losing_one_node_of_several_against_a_caller() {
    model(&["own node"], || {
        let rig = grown(&[2, 9]);
        rig.engine.extend(grant(40, 5));
        let lose = |rig: &Rig| (rig.engine.remove_node(2), rig.engine.extend_added_nodes(at(40)));
        let open = |rig: &Rig| rig.engine.word().next_run(Bounds::at(Tick(21)), 1).unwrap().first;
        let (id, _) = race(&rig, open, lose);
        assert_eq!(node_of(id), 7, "{id:x} is outside its node's window");
        "own node"
    });
}

/// The generator's own lease goes on, and that of the added node has run out.
#[test]
fn taking_away_the_last_added_node_against_a_caller_who_is_past_its_ceiling() {
    model(&["own node"], || {
        let rig = grown(&[2]);
        rig.engine.extend(grant(40, 5));
        let open = |tick| move |rig: &Rig| rig.engine.word().next_run(Bounds::at(Tick(tick)), 1);
        assert_eq!(node_of(open(6)(&rig).unwrap().first), 2);
        let (run, _) = race(&rig, open(25), |rig| rig.engine.remove_node(2));
        assert_eq!(node_of(run.unwrap().first), 7, "an ID is outside its node's window");
        "own node"
    });
}
