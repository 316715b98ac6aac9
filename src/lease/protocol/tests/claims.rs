use super::*;

#[test]
fn renews_after_a_fifth_of_the_term() {
    let mut scene = holding(1);
    assert_eq!(scene.time_to_contact(), TERM / 5);
    scene.pass(TERM * 3 / 20);
    assert_eq!(scene.settle(), []);
    scene.pass(TERM / 20);
    assert_eq!(scene.settle(), [extended(T + TERM / 5 + TERM, 0)]);
}

#[test]
fn a_write_with_an_unknown_result_grants_nothing_until_it_is_made_again() {
    let (mut claiming, mut renewing) = (scene(1), holding(1));
    claiming.land_writes(1);
    renewing.pass(TERM / 5);
    for mut scene in [claiming, renewing] {
        let late = scene.write();
        assert_eq!(scene.write().old, late.old);
        scene.land_unheard(late.clone());
        let again = scene.write();
        assert_eq!((again.old.clone(), &scene.generator.told[..]), (Some(late.new), &[][..]));
        scene.land(again);
        assert_eq!(scene.settle().len(), 1);
        assert_eq!(scene.generator.latest.0, scene.now.wall.as_millis() + TERM);
    }
}

#[test]
fn a_write_from_too_many_tries_ago_is_taken_for_a_strangers() {
    for (tries, lost) in [(63, false), (64, true)] {
        let mut scene = holding(2);
        scene.pass(TERM / 5);
        let late = scene.write();
        (0..tries).for_each(|_| _ = scene.write());
        scene.land_unheard(late);
        assert_eq!(scene.settle().contains(&Told::Lost(0)), lost);
    }
}

#[test]
fn of_two_copies_the_second_to_renew_loses_the_node() {
    let mut first = holding(2);
    first.pass(TERM / 5);
    // Even if their random numbers are copies too, and so their writes are the same.
    let mut second = first.clone();
    let race = second.write();
    first.settle();
    second.holder.refused(&race);
    second.store = first.store.clone();
    assert_eq!(second.settle(), [Told::Lost(0), claimed(1, 0, T + TERM / 5 + TERM)]);
}

#[test]
fn any_other_record_means_lost_and_the_next_claim_is_above_the_old_ceiling() {
    for (held, holder) in [(true, "other"), (false, "nobody")] {
        let mut scene = holding(2);
        scene.jump(-HOUR);
        scene.put(0, T + TERM, held);
        assert_eq!(scene.settle()[..2], [Told::Lost(0), claimed(1, 0, T + TERM + 1)]);
        assert_eq!((scene.get(0).1, scene.get(1).1), (holder, "me"));
    }
}

#[test]
fn a_node_that_another_has_locked_is_lost_and_not_written_to() {
    let mut scene = holding(2);
    scene.put(0, T + 5, true);
    scene.store.alive = Some(BTreeSet::from([0]));
    assert_eq!(scene.settle(), [Told::Lost(0), claimed(1, 0, T + TERM + 1)]);
    assert_eq!(scene.get(0), (T + 5, "other"));
}

#[test]
fn a_holder_restores_what_the_store_forgot() {
    let mut scene = holding(2);
    let older = scene.store.clone();
    scene.pass(5000);
    scene.settle();
    for (forgotten, version) in [(older, 3), (Contents::default(), 4)] {
        scene.store = forgotten;
        assert_eq!(scene.settle(), []);
        assert_eq!(scene.get(0), (T + 5000 + TERM, "me"));
        assert_eq!(scene.store.record(0).unwrap().version, version);
    }

    scene.put(0, T + 5, true);
    assert_eq!(scene.settle(), [Told::Lost(0), claimed(1, 0, T + 5000 + TERM + 1)]);
    assert_eq!(scene.get(0), (T + 5000 + TERM, "other"));
}

#[test]
fn release_lowers_the_ceiling_to_what_was_used_but_never_below_the_floor() {
    for (used_until, ceiling) in [(T + 700, T + 700), (0, T + 500)] {
        let mut scene = scene(1);
        scene.put(0, T + 500, false);
        scene.settle();
        scene.release(used_until);
        assert_eq!(scene.get(0), (ceiling, "nobody"));
        assert!(scene.holder.nodes().is_empty());
    }
}

#[test]
fn release_leaves_a_successor_alone_and_restores_what_the_store_forgot() {
    for (theirs, after) in [(T + 2 * TERM, T + 2 * TERM), (T + 5, T + 700)] {
        let mut scene = holding(1);
        scene.put(0, theirs, true);
        scene.release(T + 700);
        assert_eq!(scene.get(0), (after, "other"));
    }
}

#[test]
fn several_nodes_have_the_greatest_floor_and_the_least_ceiling_and_are_lost_together() {
    let mut scene = scene_of("default", 4, 2);
    scene.put(0, T + 20, false);
    scene.put(1, T + 10, false);
    scene.land_writes(2);
    assert_eq!((scene.get(0).1, scene.get(1).1), ("me", "nobody"));
    scene.pass(100);
    assert_eq!(scene.settle(), [claimed(0, T + 20, T + TERM)]);
    scene.put(1, T + 2 * TERM, true);
    assert_eq!(scene.settle(), [Told::Lost(0), claimed(2, 0, T + 100 + TERM)]);
    assert_eq!(scene.get(0), (T + TERM, "me"));
}

#[test]
fn a_half_made_claim_is_given_back() {
    let mut scene = scene_of("default", 4, 2);
    scene.put(0, T - 20, false);
    scene.land_writes(2);
    scene.put(1, T + TERM, true);
    scene.land_writes(1);
    assert_eq!(scene.get(0), (T - 20, "nobody"));
    assert_eq!(scene.settle(), [claimed(2, 0, T + TERM)]);
    assert_eq!(scene.get(0), (T - 20, "nobody"));
}

#[test]
fn a_claim_is_dropped_when_its_node_turns_out_to_be_locked() {
    let mut scene = scene(2);
    scene.land_writes(1);
    assert_eq!(scene.write().key, Key::Node(0));
    scene.store.alive = Some(BTreeSet::from([0]));
    assert_eq!(scene.settle(), [claimed(1, 0, T + TERM)]);
}

#[test]
fn another_layout_is_refused_and_another_spelling_is_not() {
    let store = holding(4).store;
    let mut same = Scene { store: store.clone(), ..scene_of("time:42,node:10,seq:12", 4, 1) };
    assert_eq!(same.settle(), [claimed(1, 0, T + TERM)]);
    let error = Scene { store, ..scene_of("twitter", 4, 1) }.act().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LayoutMismatch);
    assert!(error.to_string().contains("2026-01-01") && error.to_string().contains("2010-11-04"));
}

#[test]
fn a_claim_that_is_being_given_back_is_never_taken_up_again() {
    let mut scene = scene_of("default", 4, 2);
    scene.land_writes(2);
    scene.store.alive = Some(BTreeSet::from([1]));
    let may_land_late = scene.write();
    scene.store.alive = None;
    assert_eq!(scene.write(), may_land_late);
}

#[test]
fn an_older_record_of_ours_is_no_loss_and_a_copys_record_of_the_same_version_is_one() {
    let mut scene = holding(2);
    let older = scene.store.clone();
    scene.pass(3000);
    scene.settle();
    scene.store = older;
    scene.pass(3000);
    let again = scene.write_after_reads();
    scene.land(again);
    assert_eq!(scene.get(0), (T + 6000 + TERM, "me"));
    assert_eq!(scene.settle(), [extended(T + 6000 + TERM, 0)]);

    scene.pass(3000);
    let mut copy = scene.clone();
    copy.generator.drawn += 100;
    scene.settle();
    copy.settle();
    scene.store = copy.store;
    assert_eq!(scene.settle()[0], Told::Lost(0));
}

#[test]
fn a_lost_record_is_reported_once_and_for_a_term() {
    let mut scene = holding(2);
    scene.pass(TERM / 5);
    scene.settle();
    assert_eq!((scene.generator.lost_records, scene.warning()), (0, "".into()));
    for count in [1, 2] {
        scene.store.texts.remove(&Key::Node(0));
        scene.write_after_reads();
        scene.settle();
        assert_eq!(scene.generator.lost_records, count);
    }
    scene.pass(TERM - 1);
    assert!(scene.warning().contains("had lost the record"));
    scene.pass(1);
    assert_eq!(scene.warning(), "");
}

#[test]
fn a_newcomers_record_of_the_same_version_shows_a_lost_record_and_a_successors_does_not() {
    for (version, lost_records) in [(1, 1), (2, 0)] {
        let mut scene = holding(2);
        let theirs = Record { token: Some(Token(1)), version, ..scene.store.record(0).unwrap() };
        scene.store.texts.insert(Key::Node(0), theirs.to_string());
        assert_eq!(
            (scene.settle()[0].clone(), scene.generator.lost_records),
            (Told::Lost(0), lost_records)
        );
    }
}

#[test]
fn a_node_that_a_copy_has_used_and_released_is_lost() {
    let mut scene = holding(2);
    let mut copy = scene.clone();
    copy.release(T + 700);
    scene.store = copy.store;
    assert_eq!(scene.settle()[0], Told::Lost(0));
}

#[test]
fn a_short_first_term_grows_with_the_holders_age() {
    let mut scene = scene(1);
    scene.holder.request.first_term = Micros::secs(2);
    for (age, term) in [(0, 2000), (1000, 3000), (9000, TERM)] {
        scene.pass(T + age - scene.now.wall.as_millis());
        scene.settle();
        assert_eq!((scene.get(0).0, scene.time_to_contact()), (T + age + term, term / 5));
    }
}
