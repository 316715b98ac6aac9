//! `nivis_next_id()` on a healthy server, and what the tests of it share.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Stdio};
use std::thread;

use super::micros;
use crate::process::{Process, nivis};
use crate::*;

/// A crash of the server's processes loses nothing without `fsync`; only a power cut would.
pub const QUICK: &[&str] = &["fsync=off"];
pub const ORDERS: &str =
    "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT nivis_next_id(), n int);";

pub fn script(layout: &str, node: u64) -> String {
    servers::run(&mut nivis(&format!("layout {layout} --sql postgres --store none --node {node}")))
}

/// A server with the function on node 7, and the table `orders`.
pub fn database(layout: &str) -> Server {
    let postgres = Server::postgres(QUICK, None);
    postgres.psql(&(script(layout, 7) + ORDERS));
    postgres
}

pub fn insert(rows: usize) -> String {
    format!("INSERT INTO orders (n) SELECT generate_series(1, {rows}) RETURNING id;")
}

pub fn ids(lines: &str) -> Vec<Id> {
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

/// Checks that the SQL fails with these words.
#[track_caller]
pub fn fails(postgres: &Server, sql: &str, words: &str) {
    let output = postgres.psql_command(sql).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains(words), "{message}");
}

/// One `psql`, which goes on after an error.
pub struct Session {
    process: Process,
    output: BufReader<ChildStdout>,
}

impl Session {
    pub fn open(postgres: &Server) -> Self {
        let mut psql = postgres.postgres_client("psql");
        psql.arg("-XAtq").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = psql.spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), process: Process(child) }
    }

    /// The IDs that the SQL prints, and the SQLSTATE of its last statement; none if the server is gone.
    pub fn try_run(&mut self, sql: &str) -> Option<(Vec<Id>, String)> {
        writeln!(self.process.0.stdin.as_mut()?, "{sql}\n\\echo state :SQLSTATE").ok()?;
        let mut ids = Vec::new();
        for line in (&mut self.output).lines().map(Result::unwrap) {
            match line.strip_prefix("state ") {
                Some(state) => return Some((ids, state.into())),
                None => ids.push(line.parse().unwrap()),
            }
        }
        None
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Vec<Id> {
        let (ids, state) = self.try_run(sql).unwrap();
        assert_eq!(state, "00000", "{sql}");
        ids
    }
}

/// Runs `work` on this many sessions at once. Each one's IDs must increase, and none may repeat.
pub fn at_once(
    postgres: &Server,
    sessions: usize,
    work: impl Fn(&mut Session) -> Vec<Id> + Sync,
) -> Vec<Id> {
    let sessions: Vec<_> = (0..sessions).map(|_| Session::open(postgres)).collect();
    let made: Vec<_> = thread::scope(|scope| {
        let start = |mut session| {
            let work = &work;
            scope.spawn(move || work(&mut session))
        };
        let threads: Vec<_> = sessions.into_iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    made.iter().for_each(|ids| assert_increasing(ids));
    assert_unique(made.concat());
    made.concat()
}

/// Makes IDs, and prints those whose tick lies between the clock's readings around the call.
fn timely_ids(count: usize, layout: &Layout) -> String {
    let tick = layout.tick().as_micros();
    format!(
        "SELECT id FROM (SELECT clock_timestamp() AS before, nivis_next_id() AS id, clock_timestamp() AS after
           FROM generate_series(1, {count})) AS calls
         WHERE nivis_time(id) > before - {tick} * interval '1 microsecond' AND nivis_time(id) <= after;"
    )
}

#[test]
fn sessions_that_insert_copy_roll_back_and_are_cancelled_repeat_nothing() {
    let postgres = database("default");
    let copy = format!("COPY orders (n) FROM STDIN;\n{}\\.", "1\n".repeat(200));
    at_once(&postgres, 8, |session| {
        let mut ids = Vec::new();
        for _ in 0..5 {
            ids.extend(session.run(&insert(2000)));
            ids.extend(session.run(&insert(1).repeat(20)));
            ids.extend(session.run(&format!("BEGIN; {} ROLLBACK;", insert(100))));
            session.run(&copy);
            let endless = "DO 'BEGIN LOOP PERFORM nivis_next_id(); END LOOP; END';";
            let cancelled =
                session.try_run(&format!("BEGIN; SET LOCAL statement_timeout = 20; {endless}"));
            // The second is for a machine so slow that the SET was cancelled too.
            assert!(["57014", "25P02"].contains(&&*cancelled.unwrap().1));
            session.run("ROLLBACK;");
        }
        ids
    });
    assert_eq!(postgres.psql("SELECT count(*) FROM orders WHERE nivis_node(id) = 7"), "88800");
}

/// With a tick this short, nearly every call raises the lift while others are drawing values.
#[test]
fn sessions_that_all_raise_the_lift_repeat_nothing() {
    let postgres = database("time:54,node:3,seq:6,tick:2us");
    at_once(&postgres, 8, |session| session.run(&insert(5000)));
}

/// Stops a call just before one of its steps, which no amount of load does reliably. Meanwhile
/// another session raises the lift.
#[test]
fn a_call_that_is_overtaken_by_a_raise_neither_uses_the_old_lift_nor_lowers_the_new() {
    let next = "SELECT nivis_next_id();";
    // With its clock behind, the old lift would do for the call. With it ahead, the call raises it.
    for (step, takes, gives, offset) in
        [("nextval", "regclass", "bigint", -1000), ("pg_advisory_xact_lock", "bigint", "text", 100)]
    {
        let (mut postgres, clock) = (Server::postgres(QUICK, None), FakeClock::ahead_by(0));
        postgres.restart_on(&clock);
        let pausing =
            script("default", 7).replace(&format!("pg_catalog.{step}("), "public.paused(");
        postgres.psql(&format!(
            "{pausing}
             CREATE FUNCTION paused({takes}) RETURNS {gives} LANGUAGE sql
             AS 'SELECT pg_advisory_xact_lock_shared(1); SELECT {step}($1)::{gives}'"
        ));
        let (mut fast, mut slow) = (Session::open(&postgres), Session::open(&postgres));
        fast.run(&format!("{next} DO 'BEGIN PERFORM pg_advisory_lock(1); END';"));
        clock.set(offset);
        thread::scope(|scope| {
            let overtaken = scope.spawn(|| slow.run(&format!("BEGIN; {next} COMMIT;")));
            let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
            eventually("the pause", || (postgres.psql(waiting) == "1").then_some(()));
            clock.set(200);
            let raised =
                fast.run(&format!("{next} DO 'BEGIN PERFORM pg_advisory_unlock(1); END';"));
            assert_increasing(&[raised, overtaken.join().unwrap()].concat());
        });
    }
}

/// A process can be stopped at any step, also while it holds the lock to raise the lift.
#[test]
fn calls_sleep_while_a_raise_is_paused_and_go_on_before_its_commit() {
    let (mut postgres, clock) = (Server::postgres(QUICK, None), FakeClock::ahead_by(0));
    postgres.restart_on(&clock);
    postgres.psql(&format!(
        "{} {ORDERS} {}",
        script("default", 7).replace("pg_catalog.setval(", "public.paused("),
        "CREATE FUNCTION paused(regclass, bigint) RETURNS bigint LANGUAGE sql
         AS 'SELECT pg_advisory_xact_lock_shared(1); SELECT setval($1, $2)';"
    ));
    let [mut gate, mut paused, mut waiter] = [(); 3].map(|()| Session::open(&postgres));
    gate.run(&format!("{} DO 'BEGIN PERFORM pg_advisory_lock(1); END';", insert(1)));
    clock.set(10);
    let call = format!("SET statement_timeout = '30s'; BEGIN; {}", insert(1));
    let await_sleepers = |count| {
        let sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
        eventually("sleeping calls", || (postgres.psql(sleepers) == count).then_some(()));
    };
    thread::scope(|scope| {
        let first = scope.spawn(|| paused.run(&call));
        await_sleepers("1");
        let second = scope.spawn(|| waiter.run(&call));
        await_sleepers("2");
        // A sleep by the clock would now last for an hour.
        clock.set(-3600);
        gate.run("DO 'BEGIN PERFORM pg_advisory_unlock(1); END';");
        assert_ne!(first.join().unwrap(), second.join().unwrap());
    });
}

#[test]
fn no_session_waits_for_an_open_transaction() {
    // This layout also takes the lock to wait for a tick.
    let postgres = database("time:41,node:10,seq:2");
    let mut sessions = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"].map(|level| {
        let mut session = Session::open(&postgres);
        session.run(&format!("SET statement_timeout = '60s'; BEGIN ISOLATION LEVEL {level};"));
        session
    });
    let mut made = Vec::new();
    for turn in 0..12 {
        sleep(SECOND / 200);
        made.extend(sessions[turn % 3].run(&insert(50)));
    }
    assert_increasing(&made);
    assert_eq!(postgres.psql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0");
    // Running the script does not wait either, nor does a function in another schema.
    let [here, other] = [7, 8].map(|node| script("time:41,node:10,seq:2", node));
    postgres.psql(&format!(
        "SET statement_timeout = '60s'; {here} CREATE SCHEMA other; SET search_path = other; {other} SELECT nivis_next_id()"
    ));
    sessions.iter_mut().for_each(|session| _ = session.run("COMMIT;"));
    assert_eq!(postgres.psql("SELECT count(*) FROM orders"), "600");
}

#[test]
fn pgbouncer_may_give_each_transaction_another_connection() {
    let postgres = Server::postgres(QUICK, None);
    let pooler = Server::pgbouncer(&postgres, 3);
    pooler.psql(&(script("default", 7) + ORDERS));
    let work = (insert(1).repeat(10) + &insert(200)).repeat(5);
    assert_eq!(at_once(&pooler, 8, |session| session.run(&work)).len(), 8400);
    assert_eq!(postgres.psql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0");
}

#[test]
fn every_layout_gives_true_times_also_when_its_ticks_are_full() {
    let postgres = Server::postgres(&["fsync=off", "timezone=Asia/Kolkata"], None);
    let others = [
        "time:50,node:4,seq:9,tick:7us",
        "time:41,worker:3,seq:12,datacenter:7",
        "time:62,seq:1,tick:1us",
        "time:41,node:10,seq:1",
        "time:40,node:10,seq:7,tick:50ms",
        "time:22,node:2,seq:40,tick:3600s",
    ];
    for name in Layout::presets().filter(|&name| name != "baidu").chain(others) {
        let layout: Layout = name.parse().unwrap();
        let fits = |&node: &u64| layout.compose(layout.epoch(), node, 0).is_ok();
        let node = [677, 21, 2, 0].into_iter().find(fits).unwrap();
        postgres.psql(&format!(
            "DROP SCHEMA public CASCADE; CREATE SCHEMA public; {}",
            script(name, node)
        ));
        let began = SystemTime::now() - layout.tick();
        let made = at_once(&postgres, 4, |session| session.run(&timely_ids(300, &layout)));
        assert_eq!(made.len(), 1200, "{name}");
        let times = began..SystemTime::now();
        for parts in made.into_iter().map(|id| layout.decode(id).unwrap()) {
            assert!(parts.node() == node && times.contains(&parts.time()), "{name}: {parts:?}");
        }
    }
}

#[test]
fn remainders_are_even_at_one_id_a_tick_and_in_bulk() {
    for layout in ["default", "time:41,node:10,seq:4"] {
        let postgres = database(layout);
        for (count, pause) in [(160, 0.002), (3200, 0.0)] {
            let calls = format!(
                "SELECT nivis_next_id() AS id, pg_sleep({pause}) FROM generate_series(1, {count})"
            );
            let mut counts = [0; 16];
            for id in ids(&postgres.psql(&format!("SELECT id FROM ({calls}) AS calls"))) {
                counts[id.as_u64() as usize % 16] += 1;
            }
            let even = count / 16 * 7 / 10..=count / 16 * 13 / 10;
            assert!(counts.iter().all(|count| even.contains(count)), "{layout}: {counts:?}");
        }
    }
}

#[test]
fn a_clock_outside_the_layout_is_an_error_that_leaves_no_trace() {
    // It began an hour ago, and lasts for four and a half.
    let name =
        format!("time:24,node:10,seq:12,epoch:{}", micros(SystemTime::now()) / 1000 - 3_600_000);
    let (mut postgres, clock) = (database(&name), FakeClock::ahead_by(-7200));
    postgres.restart_on(&clock);
    for _ in 0..2 {
        clock.set(-7200);
        fails(&postgres, &insert(1), "before the epoch");
        clock.set(86_400);
        fails(&postgres, &insert(1), "has no more IDs");
        clock.set(0);
        assert_eq!(ids(&postgres.psql(&timely_ids(10, &name.parse().unwrap()))).len(), 10);
    }
}

#[test]
fn the_last_tick_does_not_overflow_into_the_node() {
    // The last of its two ticks began a minute ago.
    let epoch = micros(SystemTime::now()) / 1000 - 3_660_000;
    let name = format!("node:3,time:1,seq:5,tick:3600s,epoch:{epoch}");
    let postgres = database(&name);
    let last = *ids(&postgres.psql(&insert(32))).last().unwrap();
    assert_eq!(last.as_u64(), (1 << 9) - 1);
    fails(&postgres, &insert(1), "has no more IDs");
}
