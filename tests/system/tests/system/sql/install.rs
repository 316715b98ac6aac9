//! The script that installs `nivis_next_id()`: what it refuses, and which rights it needs.

use std::process::Command;

use super::mending::VERSION_1;
use super::next_id::{ORDERS, QUICK, Session, at_once, database, fails, ids, insert, script};
use crate::process::nivis;
use crate::*;

const DEFINITIONS: &str =
    "SELECT pg_get_functiondef(oid), proacl FROM pg_proc WHERE proname LIKE 'nivis%' ORDER BY oid";

fn without_node(layout: &str) -> String {
    servers::run(&mut nivis(&format!("layout {layout} --sql postgres")))
}

#[test]
fn the_command_refuses_what_cannot_make_ids() {
    for (args, words) in [
        ("--node 1", "--sql"),
        ("--sql postgres --node 1024", "allows 0 to 1023"),
        ("mastodon --sql postgres --node 1", "allows 0 to 0"),
        ("baidu --sql postgres --node 1", "ended at 2024"),
        ("seq:12,time:41,node:10 --sql postgres --node 1", "seq above time"),
        ("--sql mysql --node 1", "MySQL allows no stored function"),
        ("--sql sqlite --node 1", "--sql postgres"),
    ] {
        let output = nivis(&format!("layout --store none {args}")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(words), "{args}: {message}");
        assert!(output.stdout.is_empty());
    }
}

#[test]
fn it_can_run_again_at_once_and_with_other_line_ends() {
    let (mut postgres, clock) = (Server::postgres(QUICK, None), FakeClock::ahead_by(0));
    postgres.restart_on(&clock);
    postgres.psql(&without_node("default"));
    let again = script("default", 7) + "SELECT nivis_next_id();";
    let before = at_once(&postgres, 4, |session| session.run(&again));
    clock.set(-3600);
    for text in [again.replace('\n', "\r\n"), again] {
        let after = ids(&postgres.psql(&text));
        assert!(before.iter().all(|&id| id < after[0]));
    }
}

#[test]
fn it_refuses_another_layout_node_version_or_copy_and_changes_nothing() {
    let postgres = database("default");
    postgres.psql("CREATE SCHEMA other");
    let installed = postgres.psql(DEFINITIONS);
    let in_other = |node| format!("SET search_path = other; {}", script("default", node));
    for (sql, words) in [
        (script("default", 8), "has node 7, not 8"),
        (format!("SET nivis.new_node = 9; {}", script("default", 8)), "has node 7, not 8"),
        (format!("SET nivis.new_node = 7; {}", script("twitter", 7)), "has the layout time:41"),
        (in_other(7), "public.nivis_next_id() already uses node 7"),
        (format!("SET search_path = ''; {}", script("default", 7)), "first on the search_path"),
        (without_node("twitter"), "cannot remove parameter defaults"),
    ] {
        fails(&postgres, &sql, words);
        // As `psql < file` runs it: one statement at a time, and on after an error.
        Session::open(&postgres).try_run(&sql).unwrap();
        assert_eq!(postgres.psql(DEFINITIONS), installed);
    }
    let node = |sql: String| node_of(ids(&postgres.psql(&sql))[0]);
    assert_eq!(node(in_other(9) + "SELECT nivis_next_id()"), 9);
    assert_eq!(node(format!("SET nivis.new_node = 8; {} {}", script("default", 8), insert(1))), 8);

    postgres.psql("DROP FUNCTION nivis_next_id CASCADE");
    fails(&postgres, &script("twitter", 8), "has the layout");
    postgres.psql(&script("default", 8));
    for body in ["SELECT 1::bigint -- nivis SQL version 3", "SELECT 1::bigint"] {
        postgres.psql(&format!(
            "CREATE OR REPLACE FUNCTION nivis_next_id() RETURNS bigint LANGUAGE sql AS '{body}'"
        ));
        fails(&postgres, &script("default", 8), "a later version of nivis, or by something else");
    }
}

#[test]
fn it_keeps_the_layout_of_functions_that_are_installed() {
    let postgres = Server::postgres(QUICK, None);
    postgres.psql(&without_node("twitter"));
    postgres.psql("CREATE TABLE old (id bigint); CREATE INDEX ON old (nivis_time(id))");
    fails(&postgres, &script("default", 7), "is for another layout");
    postgres.psql(&script("twitter", 7));
    assert_eq!(postgres.psql("SELECT nivis_node(id => nivis_next_id())"), "7");
}

const LIKE_SUPABASE: &str = "CREATE ROLE anon; CREATE ROLE app;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO anon;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO anon;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO anon;";
const STATE_CHANGES: [&str; 3] = [
    "SELECT setval('nivis_id_lift', 1)",
    "SELECT nextval('nivis_id_count')",
    "SELECT nivis_id_accept(0, 0, 1099511627776)",
];

fn schema_of_the_state(postgres: &Server) -> String {
    postgres.psql("SELECT DISTINCT schemaname FROM pg_sequences")
}

/// PostgreSQL 18 hides a sequence's value from such a role, where earlier versions raise an error.
#[test]
fn an_owner_that_may_not_read_the_sequences_gets_an_error_and_changes_nothing() {
    let postgres = database("default");
    let schema = schema_of_the_state(&postgres);
    let lift = format!("SELECT last_value FROM {schema}.nivis_id_lift");
    postgres.psql(&format!(
        "{} CREATE ROLE owner; GRANT USAGE ON SCHEMA {schema} TO owner;
         GRANT UPDATE ON ALL SEQUENCES IN SCHEMA {schema} TO owner;
         ALTER FUNCTION nivis_next_id OWNER TO owner; ALTER FUNCTION nivis_id_accept OWNER TO owner",
        insert(1)
    ));
    let (before, call) =
        (postgres.psql(&lift), "SET statement_timeout = '20s'; SELECT nivis_next_id()");
    fails(&postgres, call, "permission denied for sequence");
    if postgres.psql("SHOW server_version_num").as_str() >= "18" {
        fails(&postgres, call, "needs SELECT and UPDATE");
    }
    assert_eq!(postgres.psql(&lift), before);
    postgres.psql(&format!("GRANT SELECT ON ALL SEQUENCES IN SCHEMA {schema} TO owner"));
    assert_eq!(node_of(ids(&postgres.psql(call))[0]), 7);
}

#[test]
fn migration_tools_find_no_parameter_in_the_script() {
    let postgres = Server::postgres(QUICK, None);
    let python = "import sys, sqlalchemy as sa\n\
        with sa.create_engine(sys.argv[1]).begin() as db:\n \
          for sql in sys.argv[2:]: db.exec_driver_sql(sql); db.execute(sa.DDL(sql)); db.execute(sa.text(sql))";
    let url = postgres.postgres_url().replace("postgres:", "postgresql+psycopg2:");
    let scripts = [without_node("default"), script("default", 7)];
    servers::run(Command::new("/usr/bin/python3").args(["-c", python, &url]).args(&scripts));
    assert_eq!(postgres.psql("SELECT nivis_node(nivis_next_id())"), "7");
    // The placeholders of Python's drivers, of JDBC and Knex, and of Flyway and Entity Framework.
    assert_eq!(scripts.concat().matches(['%', '?', '{', '\\']).next(), None);
}

#[test]
fn default_privileges_open_nothing_and_the_owners_grant_stays() {
    let postgres = Server::postgres(QUICK, None);
    postgres.psql(&format!("{LIKE_SUPABASE} {}", script("default", 7)));
    let schema = schema_of_the_state(&postgres);
    let may_use = format!("SELECT has_schema_privilege('anon', '{schema}', 'USAGE, CREATE')");
    assert_eq!(postgres.psql(&may_use), "f");
    postgres.psql(&format!("GRANT USAGE ON SCHEMA {schema} TO anon"));
    for sql in STATE_CHANGES.into_iter().chain(["SELECT nivis_next_id()"]) {
        let sql = format!("SET ROLE anon; SET search_path = public, {schema}; {sql}");
        fails(&postgres, &sql, "permission denied");
    }
    postgres
        .psql(&format!("GRANT EXECUTE ON FUNCTION nivis_next_id TO app; {}", script("default", 7)));
    assert_eq!(postgres.psql("SET ROLE app; SELECT nivis_node(nivis_next_id())"), "7");
}

#[test]
fn what_version_1_installed_goes_on_and_is_closed() {
    let postgres = Server::postgres(QUICK, None);
    let before = postgres.psql(&format!("{LIKE_SUPABASE} {VERSION_1} {ORDERS} {}", insert(3)));
    let after = postgres.psql(&format!("{} {}", script("default", 7), insert(3)));
    assert_increasing(&[ids(&before), ids(&after)].concat());
    for sql in STATE_CHANGES {
        fails(&postgres, &format!("SET ROLE anon; {sql}"), "permission denied");
    }
}

#[test]
fn it_makes_no_id_of_a_time_that_the_nodes_last_holder_has_used() {
    let (place, postgres) = (Place::new(Kind::Directory), Server::postgres(QUICK, None));
    let script = |node| {
        servers::run(&mut nivis(&format!(
            "layout --sql postgres --node {node} --store {}",
            place.url()
        )))
    };
    let last_of = |node, ahead| {
        let (clock, _) = nivis::Clock::manual(SystemTime::now() + ahead * SECOND);
        leasing(place.store()).node(node).clock(clock).build().unwrap().next_id().unwrap()
    };
    last_of(8, 3600);
    fails(&postgres, &script(8), "has been used for IDs up to");
    let last = last_of(7, 2);
    assert!(ids(&postgres.psql(&(script(7) + "SELECT nivis_next_id()")))[0] > last);
}

/// Fills the schema `shadow` with a failing twin of each built-in that the script might name.
fn shadow_the_catalog(postgres: &Server, script: &str) {
    postgres.psql(&format!(
        "CREATE SCHEMA shadow; CREATE SEQUENCE shadow.nivis_id_count; CREATE SEQUENCE shadow.nivis_id_lift;
         DO $do$ DECLARE f record; BEGIN
           FOR f IN SELECT proname, oidvectortypes(proargtypes) AS arguments, prorettype::regtype AS result FROM pg_proc
             WHERE pronamespace = 'pg_catalog'::regnamespace
               AND (strpos($script${script}$script$, proname || '(') > 0 OR proname ~ '^(int8|int48|float8mul)')
           LOOP BEGIN
             EXECUTE format('CREATE FUNCTION shadow.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
               f.proname, f.arguments, f.result, 'BEGIN RAISE ''shadowed''; END');
           EXCEPTION WHEN feature_not_supported OR invalid_function_definition THEN END; END LOOP;
           FOR f IN SELECT oprname, oprleft::regtype AS l, oprright::regtype AS r, proname
             FROM pg_operator JOIN pg_proc ON pg_proc.oid = oprcode WHERE oprleft <> 0 AND proname ~ '^(int8|int48|float8mul)'
           LOOP
             EXECUTE format('CREATE OPERATOR shadow.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = shadow.%I)', f.oprname, f.l, f.r, f.proname);
           END LOOP;
         END $do$"
    ));
}

#[test]
fn any_search_path_and_schema_name_will_do() {
    let postgres = Server::postgres(QUICK, None);
    // Few IDs a tick, so that every branch runs.
    let script = script("time:41,node:10,seq:2", 7);
    shadow_the_catalog(&postgres, &script);
    fails(
        &postgres,
        "SET search_path = shadow, pg_catalog; SELECT 1::bigint + 1::bigint",
        "shadowed",
    );
    let schema = r#""It's $body$ 100%s \ ""odd""""#;
    let path = format!("{schema}, shadow, pg_catalog");
    let shown = postgres.psql(&format!(
        "CREATE SCHEMA {schema}; SET search_path = {path}; {script} {script} {ORDERS} SHOW search_path"
    ));
    assert_eq!(shown, path);
    let mut made = Vec::new();
    for path in ["''", "shadow, pg_catalog", "pg_temp, shadow, public, pg_catalog"] {
        made.extend(ids(&postgres.psql(&format!(
            "CREATE TEMP SEQUENCE nivis_id_count; SET search_path = {path};
             INSERT INTO {schema}.orders (n) SELECT pg_catalog.generate_series(1, 50) RETURNING id"
        ))));
    }
    assert_increasing(&made);
}

#[test]
fn the_manuals_steps_need_no_superuser_and_one_grant() {
    let postgres = Server::postgres(QUICK, None);
    postgres.psql("CREATE ROLE owner; CREATE ROLE app; CREATE ROLE reader; GRANT CREATE ON SCHEMA public TO owner");
    let steps = super::sql_of_the_manual("## Set it up");
    let row = postgres.psql(&format!("SET ROLE owner; {} {steps}", script("default", 1023)));
    assert!(row.ends_with("|1023"), "{row}");
    postgres.psql(&format!("SET ROLE owner; {}", script("default", 1023)));
    let made = postgres.psql("SET ROLE app; INSERT INTO orders (item) VALUES ('tea') RETURNING id");
    assert_eq!(node_of(ids(&made)[0]), 1023);
    for (role, sql) in [
        ("reader", "SELECT nivis_next_id()"),
        ("app", "SELECT setval('nivis_id_lift', 1)"),
        ("app", "SELECT nivis_id_accept(0, 0, 1099511627776)"),
    ] {
        fails(&postgres, &format!("SET ROLE {role}; {sql}"), "permission denied");
    }
}
