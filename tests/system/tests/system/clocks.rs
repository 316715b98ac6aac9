//! One wrong clock, the host's or the store's.

use nivis::Clock;

use crate::process::{Generating, Process, nivis};
use crate::*;

const HOUR: i64 = 3600;

fn clock_warning(ids: &Generator) -> Option<String> {
    let status = ids.status();
    status
        .store_error()
        .filter(|error| error.kind() == ErrorKind::ClockAhead)
        .map(|e| e.to_string())
}

fn postgres_on(clock: &FakeClock) -> Place {
    let mut place = Place::new(Kind::Postgres);
    place.server.as_mut().unwrap().restart_on(clock);
    place
}

#[test]
fn a_host_far_ahead_of_the_store_is_refused_and_a_holder_does_not_follow_such_a_step() {
    for kind in SERVERS {
        let place = Place::new(kind);
        let in_an_hour = SystemTime::now() + 3600 * SECOND;
        refused(
            leasing(place.store()).clock(Clock::manual(in_an_hour).0),
            ErrorKind::ClockAhead,
            &["ahead of the store"],
        );

        let (clock, dial) = Clock::manual(SystemTime::now());
        let ids = leasing(place.store()).clock(clock).build().unwrap();
        dial.set_wall(in_an_hour);
        eventually("the warning", || {
            ids.status()
                .store_error()
                .filter(|error| error.kind() == ErrorKind::ClockAhead)
                .map(drop)
        });
        assert!(lead_of(ids.try_next_id().unwrap()) < 1.0);
    }
}

#[test]
fn a_step_that_the_store_contradicts_is_not_followed_even_inside_the_term() {
    for kind in SERVERS {
        let place = Place::new(kind);
        for step in [240 * SECOND, 20 * SECOND] {
            let (clock, dial) = Clock::manual(SystemTime::now());
            let ids = leasing(place.store()).clock(clock).build().unwrap();
            dial.set_wall(SystemTime::now() + step);
            assert!(lead_of(eventually("an ID", || ids.try_next_id().ok())) < 1.0);
            eventually("the warning", || clock_warning(&ids));
            assert!(lead_of(ids.try_next_id().unwrap()) < 1.0);
            dial.set_wall(SystemTime::now());
            eventually("the warning to end", || clock_warning(&ids).is_none().then_some(()));
            assert_eq!(ids.status().clock_offset(), Duration::ZERO);
        }
    }
}

#[test]
fn a_step_that_the_store_confirms_is_followed_on_a_new_node() {
    let clock = FakeClock::ahead_by(0);
    let place = postgres_on(&clock);
    let mut process = Generating::start(&place.url(), "--rate 1000", Some(&clock));
    let old = node_of(process.next());
    clock.set(30);
    assert_ne!(node_of(process.until(|id| lead_of(id) > 25.0)), old);
}

#[test]
fn a_store_that_is_a_year_ahead_for_a_moment_keeps_no_node() {
    let (clock, term) = (FakeClock::ahead_by(0), 2 * SECOND);
    let place = postgres_on(&clock);
    let builder = leasing(place.store().term(term));
    let early = builder.clone().build().unwrap();
    clock.set(365 * 24 * HOUR);
    let late = builder.build().unwrap();
    assert_ne!(late.status().node(), early.status().node());
    for ids in [&early, &late] {
        assert!(eventually("the warning", || clock_warning(ids)).contains("store's clock"));
    }
    sleep(SECOND);
    clock.set(0);
    for ids in [&early, &late] {
        eventually("the warning to end", || clock_warning(ids).is_none().then_some(()));
        assert!(lead_of(ids.next_id().unwrap()).abs() < 1.0);
    }
    // If they were killed now, this is when their nodes would be free.
    for lease in place.store().leases().unwrap() {
        assert!(lease.ceiling() < SystemTime::now() + term + 60 * SECOND);
    }
}

#[test]
fn a_store_that_is_hours_ahead_leaves_timestamps_true_and_leases_full() {
    let clock = FakeClock::ahead_by(8 * HOUR);
    let place = postgres_on(&clock);
    Generating::start(&place.url(), "--term 1s --rate 100", None).kill_after(1);
    sleep(SECOND * 3 / 2);
    let ids = leasing(place.store()).build().unwrap();
    assert!(lead_of(ids.next_id().unwrap()).abs() < 1.0);
    assert!(ids.status().lease_remaining().unwrap() > 290 * SECOND);
}

#[test]
fn the_command_says_when_it_starts_over_a_term_ahead() {
    let place = Place::new(Kind::Directory);
    let notes = |clock: &FakeClock| {
        let mut command = nivis(&format!("generate --store {}", place.url()));
        String::from_utf8(clock.apply(&mut command).output().unwrap().stderr).unwrap()
    };
    Generating::start(&place.url(), "--rate 100", None).kill_after(1);
    assert_eq!(notes(&FakeClock::ahead_by(0)), "");
    assert!(notes(&FakeClock::ahead_by(-HOUR)).contains("ahead of this host's clock"));
}

#[test]
fn with_every_clock_a_process_that_wakes_after_its_lease_waits_for_the_store() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};
    let clock = FakeClock::ahead_by(0);
    let place = postgres_on(&clock);
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    for (hours, mode) in (1..).zip(["precise", "cached", "counting"]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sleeper"));
        clock.apply(&mut command).args([&url, mode]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process(command.spawn().unwrap());
        let mut answers = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let mut ask = || {
            writeln!(process.0.stdin.as_ref().unwrap()).unwrap();
            answers.next().unwrap().unwrap()
        };
        let before: Id = ask().parse().unwrap();
        proxy.set(Fault::Cut);
        sleep(SECOND);
        clock.set(hours * HOUR);
        assert_eq!([ask(), ask()], ["LeaseExpired"; 2], "{mode}");
        proxy.set(Fault::None);
        let after: Id = eventually("an ID", || ask().parse().ok());
        assert!(
            after > before && (mode == "counting" || lead_of(after) > (hours * HOUR - 60) as f64)
        );
    }
}
