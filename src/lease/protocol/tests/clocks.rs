use super::*;

#[test]
fn headroom_above_the_clock_is_earned_by_uptime_up_to_a_term() {
    for (uptime, headroom) in [(400, 150), (4000, 1050), (400_000, TERM)] {
        let mut scene = holding(1);
        scene.pass(uptime);
        scene.now.reached = Micros::millis(T + 3_600_000);
        scene.settle();
        assert_eq!(scene.get(0).0, T + 3_600_000 + headroom);
        assert_eq!(scene.time_to_contact(), headroom / 5);
    }
}

#[test]
fn a_clock_that_steps_back_lowers_no_ceiling() {
    let mut scene = holding(1);
    scene.now.wall = Micros::millis(T - 3_600_000);
    scene.settle();
    assert_eq!(scene.get(0).0, T + TERM);
}

#[test]
fn a_store_with_a_clock_refuses_a_newcomer_over_a_minute_ahead() {
    let mut scene = scene(1);
    scene.store.clock = Some(Micros::millis(T - 60_001));
    assert_eq!(scene.act().unwrap_err().kind(), ErrorKind::ClockAhead);
    scene.store.clock = Some(Micros::millis(T - 60_000));
    assert_eq!(scene.settle(), [claimed(0, 0, T + TERM)]);
    assert_eq!(scene.warning(), "");
}

#[test]
fn a_first_claim_covers_its_first_tick_even_if_the_clock_has_fallen_before_the_epoch() {
    let mut scene = scene(1);
    scene.now.wall = Micros::ZERO;
    assert_eq!(scene.settle()[0], claimed(0, 0, 1_767_225_600_002));
}

#[test]
fn a_store_up_to_a_minute_ahead_sets_the_ceiling_and_one_further_ahead_is_reported() {
    let mut scene = on_a_server(1, 60_000);
    assert_eq!(
        (scene.settle(), scene.warning()),
        (vec![claimed(0, 0, T + 60_000 + TERM)], "".into())
    );
    let mut scene = on_a_server(1, 60_001);
    assert_eq!(scene.settle(), [claimed(0, 0, T + TERM)]);
    assert!(scene.warning().starts_with("the store's clock is 60 s ahead of this host's"));
}

#[test]
fn a_jump_of_the_stores_clock_changes_no_ceiling_and_is_checked_less_and_less_often() {
    for jump in [8760 * HOUR, -HOUR] {
        let mut scene = on_a_server(1, 0);
        scene.holder.request.term = Micros::millis(HOUR);
        scene.settle();
        scene.pass(HOUR / 2);
        scene.jump_store(jump);
        assert_eq!(scene.settle(), [extended(T + HOUR / 2 + HOUR, 0)]);
        for pause in [1000, 1000, 2000, 4000] {
            assert_eq!((scene.time_to_contact(), scene.warning().is_empty()), (pause, false));
            scene.pass(pause);
            assert_eq!(scene.settle(), []);
        }
        scene.jump_store(-jump);
        scene.settle();
        assert_eq!((scene.time_to_contact(), scene.warning()), (HOUR / 5 - 8000, "".into()));
    }
}

#[test]
fn a_holder_whose_own_clock_falls_back_keeps_its_node_by_the_stores() {
    let mut scene = on_a_server(1, 0);
    scene.settle();
    scene.jump(-HOUR);
    for passed in [100_000, 200_000] {
        scene.pass(100_000);
        assert_eq!(scene.settle(), [extended(T + passed + TERM, -HOUR)]);
    }
}

#[test]
fn a_jump_is_followed_only_when_the_store_agrees() {
    for (store_lead, jump) in [(0, 501), (0, HOUR), (-30_000, 501), (30_000, 30_501)] {
        let mut scene = on_a_server(1, store_lead);
        scene.settle();
        scene.pass(5000);
        scene.jump(jump);
        scene.now.jump_is_wanted = true;
        let ceiling = T + store_lead.max(0) + 5000 + TERM;
        assert_eq!(scene.settle(), [extended(ceiling, 0)]);
        assert!(scene.warning().starts_with("this host's clock is"));
        assert_eq!(scene.time_to_contact(), 1000);

        scene.jump_store(jump - store_lead.max(0) - 500);
        assert!(matches!(scene.settle()[..], [Told::Extended { jump: seen, .. }] if seen == jump));
        assert_eq!(scene.warning(), "");
    }
}

#[test]
fn any_jump_but_no_drift_calls_for_a_contact() {
    for (jump, wait) in [(11, 0), (-11, 0), (10, 1990), (-10, 2010)] {
        let mut scene = holding(1);
        scene.jump(jump);
        assert_eq!(scene.time_to_contact(), wait);
    }
}

#[test]
fn without_a_stores_clock_a_jump_is_followed_when_it_is_wanted_or_has_lasted() {
    let mut scene = holding(1);
    scene.jump(HOUR);
    assert_eq!((scene.settle(), scene.warning()), (vec![extended(T + TERM + 1, 0)], "".into()));

    let mut wanted = scene.clone();
    wanted.now.jump_is_wanted = true;
    assert_eq!(wanted.time_to_contact(), 0);
    assert_eq!(wanted.settle(), [extended(T + HOUR + TERM, HOUR)]);
    assert_eq!(wanted.time_to_contact(), TERM / 5);

    scene.pass(9999);
    assert_eq!(scene.settle(), [extended(T + 9999 + TERM, 0)]);
    scene.pass(1);
    assert_eq!(scene.settle(), [extended(T + HOUR + 10_000 + TERM, HOUR)]);
}

#[test]
fn a_start_over_a_term_ahead_is_reported_for_as_long_as_it_is() {
    for (floor, reached, reported) in
        [(TERM, HOUR, false), (HOUR, TERM + 1, true), (HOUR, TERM, false)]
    {
        let mut scene = scene(1);
        scene.put(0, T + floor, false);
        scene.settle();
        scene.now.reached = Micros::millis(T + reached);
        assert_eq!(scene.warning().contains("an earlier holder"), reported);
    }
}

#[test]
fn the_stores_clock_is_counted_on_between_contacts() {
    let mut scene = on_a_server(1, 50_000);
    scene.settle();
    scene.pass(500);
    assert_eq!(scene.time_to_contact(), TERM / 5 - 500);
}

#[test]
fn a_holder_whose_clock_fell_back_believes_the_store_only_within_a_minute_of_its_past() {
    for (jump, ceiling) in [(60_000, T + 60_000 + TERM), (60_001, T + TERM)] {
        let mut scene = on_a_server(1, 0);
        scene.settle();
        scene.jump(-HOUR);
        scene.jump_store(jump);
        scene.settle();
        assert_eq!(scene.get(0).0, ceiling);
    }
}

#[test]
fn a_jump_needs_one_write_unless_the_stores_clock_has_made_none() {
    for (jump, store_jump, ceiling) in [
        (250, None, T + TERM),
        (251, None, T + TERM + 1),
        (HOUR, Some(0), T + TERM),
        (2 * HOUR, Some(HOUR), T + TERM + 1),
    ] {
        let mut scene = if store_jump.is_some() { on_a_server(1, 0) } else { scene(1) };
        scene.settle();
        assert_eq!(scene.generator.jump_limit, 250);
        scene.jump(jump);
        scene.jump_store(store_jump.unwrap_or(0));
        for _ in 0..2 {
            scene.settle();
            assert_eq!((scene.get(0).0, scene.generator.jump_limit), (ceiling, jump + 250));
        }
    }
}
