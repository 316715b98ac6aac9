//! `nivis_next_id()` through clock rollbacks, crashes, a failover, and a dump and restore.
//! The clock is behind after each fault, or time alone would keep the IDs apart.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::next_id::{ORDERS, QUICK, Session, at_once, database, ids, insert, script};
use crate::*;

const NEXT: &str = "SELECT nivis_next_id();";
/// Such a transaction has written nothing.
const WITH_A_TRANSACTION_ID: &str = "SELECT nivis_next_id() WHERE txid_current() > 0;";

/// Steps the clock an hour back after one ID. From then on, calls only count.
fn fall_behind(postgres: &mut Server) -> FakeClock {
    let clock = FakeClock::ahead_by(0);
    postgres.restart_on(&clock);
    postgres.psql(&insert(1));
    clock.set(-3600);
    clock
}

/// Leaves the log records that cover the next values in a transaction that never commits.
fn log_ahead_without_commit(postgres: &Server) -> Session {
    let mut session = Session::open(postgres);
    session.run(&format!("BEGIN; {}", NEXT.repeat(40)));
    session
}

#[test]
fn a_clock_rollback_neither_stops_nor_reorders_ids_and_the_offset_shrinks() {
    // Four IDs a tick, so most of the time is spent waiting for one.
    let name = "time:41,node:10,seq:2";
    let (mut postgres, clock) = (database(name), FakeClock::ahead_by(0));
    postgres.restart_on(&clock);
    let steps = AtomicUsize::new(0);
    let step_back = || clock.set(-3600 * (steps.fetch_add(1, Relaxed) as i64 + 1));
    let one_at_a_time = std::sync::Mutex::new(step_back);
    let made = at_once(&postgres, 4, |session| {
        let mut ids = session.run(&insert(100));
        one_at_a_time.lock().unwrap()();
        ids.extend(session.run(&insert(500)));
        ids
    });
    let time = |id| name.parse::<Layout>().unwrap().decode(id).unwrap().time();
    let began = Instant::now();
    let later = ids(&postgres.psql(&insert(2000)));
    assert!(made.iter().all(|&id| id < later[0]));
    let advance = time(later[1999]).duration_since(time(later[0])).unwrap();
    assert!(advance <= began.elapsed() * 3 / 4, "{advance:?}");
}

#[test]
fn a_jump_forward_is_followed_and_stays() {
    let (mut postgres, clock) = (database("default"), FakeClock::ahead_by(3600));
    postgres.restart_on(&clock);
    let first = ids(&postgres.psql(NEXT))[0];
    clock.set(0);
    let second = ids(&postgres.psql(NEXT))[0];
    assert!(first < second && (3000.0..=3600.0).contains(&lead_of(second)));
}

#[test]
fn a_committed_id_survives_a_crash_even_if_no_row_holds_it() {
    let mut postgres = database("default");
    let _clock = fall_behind(&mut postgres);
    let mut made = Vec::new();
    for (before, sql) in [
        ("", NEXT),
        ("CHECKPOINT", NEXT),
        ("", &insert(1)),
        ("CHECKPOINT", &insert(1)),
        ("", WITH_A_TRANSACTION_ID),
        (
            "CREATE UNLOGGED TABLE drafts (n int)",
            "INSERT INTO drafts VALUES (1) RETURNING nivis_next_id()",
        ),
    ] {
        postgres.psql(before);
        let _open = log_ahead_without_commit(&postgres);
        made.extend(ids(&postgres.psql(sql)));
        postgres.kill();
        postgres.start();
        made.extend(ids(&postgres.psql(NEXT)));
    }
    assert_increasing(&made);
}

#[test]
fn a_synchronous_standby_goes_on_above_every_committed_id() {
    let settings = ["fsync=off", "synchronous_standby_names=*"];
    for last in [NEXT, &insert(1), WITH_A_TRANSACTION_ID] {
        let mut primary = Server::postgres(&settings, None);
        let clock = FakeClock::ahead_by(0);
        primary.restart_on(&clock);
        let mut standby = Server::postgres_standby(&primary, servers::free_port(), QUICK);
        standby.restart_on(&clock);
        primary.psql(&(script("default", 7) + ORDERS));
        let mut made = at_once(&primary, 4, |session| session.run(&insert(100).repeat(5)));
        clock.set(-3600);
        let _open = log_ahead_without_commit(&primary);
        made.extend(ids(&primary.psql(last)));
        primary.kill();
        assert_eq!(standby.psql("SELECT pg_promote()"), "t");
        let after = ids(&standby.psql(&insert(100)));
        assert!(made.iter().all(|&id| id < after[0]));
    }
}

/// Inserts on a new session until the server is gone or `stop` is set. Returns the committed IDs.
fn keep_inserting(mut session: Session, stop: &AtomicBool, rounds: &AtomicUsize) -> Vec<Id> {
    let mut committed = Vec::new();
    while !stop.load(Relaxed) {
        let Some((ids, state)) = session.try_run(&insert(20)) else { break };
        if state == "00000" {
            committed.extend(ids);
        } else {
            assert_ne!(state, "23505", "an ID repeated");
        }
        rounds.fetch_add(1, Relaxed);
        sleep(SECOND / 500);
    }
    committed
}

fn await_rounds(rounds: &AtomicUsize, more: usize) {
    let goal = rounds.load(Relaxed) + more;
    eventually("more inserts", || (rounds.load(Relaxed) >= goal).then_some(()));
}

/// Ends the writers also when an assertion fails.
pub struct StopOnDrop<'a>(pub &'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn a_dump_of_a_busy_database_goes_on_above_its_rows() {
    let source = database("default");
    let (mut copy, clock) = (Server::postgres(QUICK, None), FakeClock::ahead_by(-3600));
    copy.restart_on(&clock);
    let (stop, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
    let folder = tempfile::tempdir().unwrap();
    let dumps = ["-Fc --no-comments", "-Fd -j2", "-Fc --schema-only"]
        .map(|flags| (flags, folder.path().join(flags)));
    thread::scope(|scope| {
        let _stop = StopOnDrop(&stop);
        scope.spawn(|| keep_inserting(Session::open(&source), &stop, &rounds));
        await_rounds(&rounds, 5);
        for (flags, path) in &dumps {
            servers::run(
                source.postgres_client("pg_dump").args(flags.split(' ')).arg("-f").arg(path),
            );
        }
    });
    for (flags, path) in &dumps {
        servers::run(
            copy.postgres_client("pg_restore")
                .args(["-d", "postgres", "--clean", "--if-exists"])
                .arg(path),
        );
        let restored = ids(&copy.psql("SELECT id FROM orders ORDER BY id"));
        assert_eq!(restored.is_empty(), flags.contains("schema-only"));
        copy.psql(&script("default", 7));
        assert_increasing(&[restored, ids(&copy.psql(&insert(100)))].concat());
        super::next_id::fails(&copy, &script("default", 8), "has node 7, not 8");
    }
}

#[test]
fn a_generator_and_the_default_fill_one_table_through_crashes_and_clock_rollbacks() {
    let (mut postgres, clock) = (database("default"), FakeClock::ahead_by(0));
    postgres.restart_on(&clock);
    let store = Store::open(&postgres.postgres_url()).unwrap();
    store.reserve(Layout::DEFAULT, 7..=7, "db").unwrap();
    let generator = leasing(store).nodes(7..9).build().unwrap();
    let (mut from_default, mut from_rust) = (Vec::new(), Vec::new());
    for round in 1..=3 {
        let (stop, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
        let sessions = [(); 3].map(|()| Session::open(&postgres));
        let mut service = Session::open(&postgres);
        thread::scope(|scope| {
            let _stop = StopOnDrop(&stop);
            let writers =
                sessions.map(|session| scope.spawn(|| keep_inserting(session, &stop, &rounds)));
            for step in 0..2 {
                clock.set(-10 * (2 * round - 2 + step));
                for _ in 0..10 {
                    let made: Vec<_> =
                        (0..50).map(|_| generator.next_id().unwrap().as_u64()).collect();
                    from_rust.extend(service.run(&format!(
                        "INSERT INTO orders SELECT unnest(ARRAY{made:?}) RETURNING id;"
                    )));
                    await_rounds(&rounds, 3);
                }
            }
            postgres.kill();
            from_default.extend(writers.into_iter().flat_map(|writer| writer.join().unwrap()));
        });
        postgres.start();
        let after = ids(&postgres.psql(&insert(1)));
        assert!(from_default.iter().all(|&id| id < after[0]));
    }
    assert!(from_rust.len() == 3000 && from_default.len() >= 3000);
    assert!(from_default.iter().all(|&id| node_of(id) == 7));
    let (made, stored) = (
        [from_default, from_rust].concat(),
        ids(&postgres.psql("SELECT id FROM orders ORDER BY id")),
    );
    assert!(made.iter().all(|id| stored.binary_search(id).is_ok()));
    assert_unique(made);
}
