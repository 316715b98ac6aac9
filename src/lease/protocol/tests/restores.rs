//! A jump forward, which may be the restore of a snapshot.

use super::*;

fn restored(nodes: u64, jump: i64, store_jump: i64) -> (Scene, u64) {
    let mut scene = at_random("default", nodes, 1, 1).in_lane(Lane::Main);
    scene.settle();
    scene.jump(jump);
    scene.jump_store(store_jump);
    let node = scene.node();
    (scene, node)
}

#[test]
fn a_jump_that_the_store_confirms_leads_to_a_new_node_and_leaves_the_old_one_alone() {
    for (jump, store_jump, moves) in
        [(250, 250, false), (251, 251, true), (5000, 0, false), (HOUR, 5000, true)]
    {
        let (mut scene, old) = restored(64, jump, store_jump);
        let told = scene.settle();
        assert_eq!(scene.node() != old, moves, "{jump} {store_jump}");
        assert_eq!(scene.generator.jump_limit, jump + 250);
        assert!(!moves || matches!(told[0], Told::Claimed { .. }));
        assert_eq!(scene.get(old), (T + TERM, "me"));
    }
}

#[test]
fn with_no_other_node_only_the_copy_that_writes_first_goes_on() {
    let (mut first, _) = restored(1, 1000, 1000);
    let mut second = first.clone();
    second.generator.drawn += 100;
    assert_eq!(first.settle(), [extended(T + 1000 + TERM, 1000)]);
    second.store = first.store;
    assert_eq!(second.try_settle().unwrap_err().kind(), ErrorKind::PoolFull);
    assert_eq!(
        (&second.generator.told[..], second.generator.jump_limit),
        (&[Told::Lost(0)][..], 250)
    );
}

#[test]
fn a_copy_that_closes_at_once_gives_nothing_back() {
    let (mut scene, node) = restored(64, 1000, 1000);
    scene.release(T + 5);
    assert_eq!(scene.get(node), (T + TERM, "me"));
}
