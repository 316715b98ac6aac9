//! Schema tools and earlier versions: what the script keeps, and what it makes again.
//! The clock is behind afterwards, or time alone would keep the IDs apart.

use super::next_id::{ORDERS, QUICK, Session, at_once, fails, ids, insert, script};
use crate::*;

/// What release 4cc3196 printed for node 7.
pub const VERSION_1: &str = include_str!("../../../../samples/postgres-ids-1.sql");
/// The same of release dcccd0b.
pub const VERSION_2: &str = include_str!("../../../../samples/postgres-ids-2.sql");

/// A server on a clock of its own, with the role `owner`.
fn server() -> (Server, FakeClock) {
    let (mut postgres, clock) = (Server::postgres(QUICK, None), FakeClock::ahead_by(0));
    postgres.restart_on(&clock);
    postgres.psql("CREATE ROLE owner; GRANT CREATE ON DATABASE postgres TO owner");
    (postgres, clock)
}

/// Installs as `owner` in an empty database, and makes some IDs.
fn start_with(postgres: &Server, script: &str) -> Vec<Id> {
    ids(&postgres.psql(&format!(
        "DROP OWNED BY owner CASCADE; GRANT CREATE ON DATABASE postgres TO owner;
         GRANT CREATE ON SCHEMA public TO owner; SET ROLE owner; {script} {ORDERS} {}",
        insert(3)
    )))
}

/// Drops the sequences whose qualified name fits the pattern, and says how many there were.
fn drop_sequences(postgres: &Server, pattern: &str) -> usize {
    let drops = postgres.psql(&format!(
        "SELECT 'DROP SEQUENCE ' || name || ';'
         FROM pg_sequences, concat(schemaname, '.', sequencename) AS name WHERE name ~ '{pattern}'"
    ));
    postgres.psql(&drops);
    drops.lines().count()
}

#[test]
fn a_tool_that_empties_the_schema_finds_no_state_in_it() {
    let (postgres, clock) = server();
    let mut made = start_with(&postgres, &script("default", 7));
    clock.set(-3600);
    assert_eq!(drop_sequences(&postgres, "^public"), 0);
    made.extend(ids(&postgres.psql(&insert(3))));
    let reset = "DROP SCHEMA public CASCADE; CREATE SCHEMA public;";
    made.extend(ids(&postgres.psql(&format!(
        "{reset} {} {ORDERS} {}",
        script("default", 7),
        insert(3)
    ))));
    assert_increasing(&made);
    // Another layout would read that state as another time.
    let lag =
        "SELECT abs(extract(epoch FROM nivis_time(nivis_next_id()) - clock_timestamp())) < 60";
    assert_eq!(postgres.psql(&format!("{reset} {} {lag}", script("sonyflake", 7))), "t");
}

#[test]
fn the_script_makes_again_whatever_is_missing_and_no_id_repeats() {
    let ((postgres, clock), present) = (server(), script("default", 7));
    for first in [VERSION_1, VERSION_2, &present] {
        for (sequences, functions) in [
            ("nivis_id_", ""),
            ("nivis_id_count", ""),
            ("nivis_id_lift", ""),
            ("nivis_id_tick", ""),
            ("^$", "DROP FUNCTION nivis_id_accept"),
            ("nivis_id_", "DROP FUNCTION nivis_id_accept, nivis_time, nivis_node"),
        ] {
            clock.set(0);
            let mut made = start_with(&postgres, first);
            // A service's ID says nothing about this node.
            postgres.psql("INSERT INTO orders VALUES (nivis_first_id('2090-01-01Z'))");
            clock.set(-3600);
            drop_sequences(&postgres, sequences);
            postgres.psql(functions);
            // As another role than the function's owner.
            postgres.psql(&present);
            made.extend(ids(&postgres.psql(&insert(5000))));
            assert_increasing(&made);
            assert!(lead_of(made[made.len() - 1]) < 1.0, "{sequences} {functions}");
            if sequences == "nivis_id_" {
                assert_eq!(drop_sequences(&postgres, "^public"), 0);
            }
        }
    }
}

#[test]
fn lost_state_is_not_guessed_from_rows_that_are_hidden() {
    let (postgres, _clock) = server();
    start_with(&postgres, VERSION_1);
    drop_sequences(&postgres, "nivis_id_");
    postgres.psql("ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    fails(&postgres, &format!("SET ROLE owner; {}", script("default", 7)), "row-level security");
}

#[test]
fn lost_state_does_not_use_the_present_tick_again() {
    let (postgres, _clock) = server();
    let script = script("time:31,node:10,seq:12,tick:1s", 7);
    let mut made = start_with(&postgres, &script);
    postgres.psql("TRUNCATE orders");
    drop_sequences(&postgres, "nivis_id_");
    made.extend(ids(&postgres.psql(&(script + &insert(3)))));
    assert_increasing(&made);
}

#[test]
fn sequences_that_no_function_describes_are_not_taken_for_another_layouts() {
    let (postgres, _clock) = server();
    let mut made = start_with(&postgres, VERSION_1);
    postgres.psql("DROP FUNCTION nivis_next_id, nivis_id_accept, nivis_time, nivis_node CASCADE");
    fails(&postgres, &script("sonyflake", 7), "may be for another layout");
    made.extend(ids(&postgres.psql(&(script("default", 7) + "SELECT nivis_next_id()"))));
    assert_increasing(&made);
}

#[test]
fn version_1_is_upgraded_in_use_and_cannot_come_back() {
    let (postgres, clock) = server();
    let mut before = start_with(&postgres, VERSION_1);
    let mut open = Session::open(&postgres);
    sleep(SECOND / 500);
    before.extend(open.run(&format!("BEGIN; {}", insert(3))));
    let upgrade = format!("SET lock_timeout = '60s'; {}", script("default", 7));
    let during = at_once(&postgres, 3, |session| {
        session.run(&[insert(1).repeat(50), upgrade.clone(), insert(1).repeat(50)].concat())
    });
    clock.set(-3600);
    let after = open.run(&format!("{} COMMIT;", insert(3)));
    assert!(during.iter().all(|&id| before[5] < id && id < after[0]));
    fails(&postgres, VERSION_1, "a later version of nivis");
}
