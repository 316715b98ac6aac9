//! Where a new table goes, and who may use it.

use std::process::Stdio;

use crate::process::Build;
use crate::urls::{fails_for_good, share_the_records, warning};
use crate::*;

/// The URL of a new user, who gets these rights. The superuser would not do: it is called `nivis`,
/// so a schema of that name is on its search path.
pub(super) fn user(postgres: &Server, name: &str, rights: &[&str]) -> String {
    postgres.psql(&format!("CREATE USER {name} PASSWORD '{PASSWORD}'"));
    for right in rights {
        postgres.psql(&format!("GRANT {right} TO {name}"));
    }
    postgres.postgres_url().replace("//nivis", &format!("//{name}"))
}

const IN_PUBLIC: &str = "CREATE ON SCHEMA public";
pub(super) const ANYWHERE: &[&str] = &["CREATE ON DATABASE postgres", IN_PUBLIC];
const DROP: &str = "DROP SCHEMA IF EXISTS nivis CASCADE; DROP TABLE IF EXISTS public.nivis_leases";

/// The schemas that have our table, one a line.
fn schemas(postgres: &Server) -> String {
    postgres.psql("SELECT schemaname FROM pg_tables WHERE tablename = 'nivis_leases'")
}

#[test]
fn a_new_table_gets_a_schema_of_its_own_and_every_url_finds_it() {
    let postgres = Server::postgres(&[], None);
    let url = user(&postgres, "app", ANYWHERE);
    let first = at(&url).build().unwrap();
    assert_eq!(schemas(&postgres), "nivis");
    // Prisma writes the second into each URL.
    let [second, third] =
        ["", "?schema=public"].map(|query| at(&format!("{url}{query}")).build().unwrap());
    share_the_records(&url, &[first, second, third]);
    assert_eq!((schemas(&postgres), warning(&url)), ("nivis".into(), String::new()));

    for schema in ["nivis", "public"] {
        postgres.psql(DROP);
        works(&format!("{url}?schema={schema}"));
        works(&url);
        assert_eq!(schemas(&postgres), schema);
    }
}

#[test]
fn a_user_who_may_create_no_schema_uses_the_search_path_or_a_schema_that_is_there() {
    let postgres = Server::postgres(&[], None);
    postgres.psql("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    fails_for_good(&user(&postgres, "guest", &[]), &["GRANT CREATE ON DATABASE"]);
    let url = user(&postgres, "app", &[IN_PUBLIC]);
    for (before, schema) in [
        ("", "public"),
        ("CREATE SCHEMA nivis", "public"),
        ("CREATE SCHEMA nivis AUTHORIZATION app", "nivis"),
    ] {
        postgres.psql(&format!("{DROP}; {before}"));
        works(&url);
        assert_eq!(schemas(&postgres), schema, "{before}");
    }
}

/// There, only the table's name keeps an earlier release from creating a second one.
#[test]
fn without_advisory_locks_a_new_table_stays_on_the_search_path() {
    let postgres = Server::postgres(&[], None);
    postgres.psql("REVOKE ALL ON FUNCTION pg_advisory_xact_lock(int, int) FROM PUBLIC");
    works(&user(&postgres, "app", ANYWHERE));
    assert_eq!(schemas(&postgres), "public");
}

/// A lock that is held while the client speaks makes a crowd on a slow server collapse.
#[test]
fn the_lock_for_a_new_table_is_not_held_between_round_trips() {
    let postgres = Server::postgres(&[], None);
    let proxy = Proxy::to(postgres.port, 0);
    proxy.set(Fault::Overloaded(SECOND / 8));
    let url = postgres.postgres_url().replace(&postgres.port.to_string(), &proxy.port.to_string());
    let watch = "DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_tables WHERE tablename = 'nivis_leases') LOOP
          PERFORM pg_sleep(0.01), pg_stat_clear_snapshot();
          ASSERT NOT EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE locktype = 'advisory' AND state = 'idle in transaction'
              AND state_change < clock_timestamp() - interval '0.1 s' AND wait_event = 'ClientRead');
        END LOOP; END $$";
    std::thread::scope(|scope| {
        scope.spawn(|| postgres.psql(&format!("SET statement_timeout = '60s'; {watch}")));
        works(&format!("{url}?connect_timeout=30"));
    });
}

mod upgrade {
    use super::*;

    #[test]
    fn a_process_of_the_last_release_and_a_new_one_never_make_two_tables() {
        let postgres = Server::postgres(&[], None);
        let url = user(&postgres, "app", ANYWHERE);
        let (old, new) = (Build::release(), Build::PRESENT);
        let start = |build: Build, url: &str| {
            let mut command = build.nivis(&format!("generate --store {url}"));
            command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
        };
        let waiting = |count: usize| {
            let query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
            eventually("a wait", || (postgres.psql(query) == count.to_string()).then_some(()));
        };
        for builds in [[old, new], [new, old]] {
            postgres.psql(DROP);
            // The first stops at its COMMENT, with a table that the second cannot see yet.
            let block = "BEGIN; LOCK pg_description IN SHARE MODE; SELECT pg_sleep(90)";
            let mut blocker = postgres.psql_command(block).stderr(Stdio::null()).spawn().unwrap();
            let sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
            eventually("the lock", || postgres.psql(&format!("SELECT 1 {sleeper}")).pop());
            let first = start(builds[0], &url);
            waiting(1);
            let second = start(builds[1], &url);
            waiting(2);
            postgres.psql(&format!("SELECT pg_terminate_backend(pid) {sleeper}"));
            blocker.wait().unwrap();

            let outputs = [first, second].map(|process| process.wait_with_output().unwrap());
            let schema = schemas(&postgres);
            assert!(["public", "nivis"].contains(&&*schema), "{schema}");
            for output in outputs {
                assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            }
        }
    }
}

#[test]
fn default_privileges_let_nobody_write_and_a_refused_user_is_told_what_to_grant() {
    let postgres = Server::postgres(&[], None);
    let owner = user(&postgres, "app", ANYWHERE);
    let other = user(&postgres, r#""An on""#, &[]).replace(r#""An on""#, "An%20on");
    for kind in ["TABLES", "SCHEMAS"] {
        postgres.psql(&format!(
            r#"ALTER DEFAULT PRIVILEGES FOR USER app GRANT ALL ON {kind} TO "An on", PUBLIC"#
        ));
    }
    for (query, schema) in [("", "nivis"), ("?schema=public", "public")] {
        postgres.psql(DROP);
        works(&format!("{owner}{query}"));
        let is_open = format!(
            "SELECT has_table_privilege('An on', '{schema}.nivis_leases',
                        'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
                 OR EXISTS (SELECT FROM pg_namespace WHERE nspname = 'nivis'
                            AND has_schema_privilege('An on', oid, 'CREATE'))"
        );
        assert_eq!(postgres.psql(&is_open), "f");

        let advice = || {
            let error = refused(at(&other), ErrorKind::StoreUnavailable, &["GRANT"]);
            assert_eq!(error.retry_after(), None);
            error.to_string().split_once(" run ").unwrap().1.to_owned()
        };
        let grant = advice();
        postgres.psql(&grant.replace(", INSERT, UPDATE", ""));
        assert_eq!(advice(), grant);
        postgres.psql(&grant);
        works(&other);
    }
}

#[test]
fn visitors_from_the_web_cannot_read_the_table_on_supabase() {
    let postgres = Server::postgres(&[], None);
    let [app, anon] = ["app", "anon"].map(|name| user(&postgres, name, ANYWHERE));
    postgres.psql("ALTER DEFAULT PRIVILEGES FOR USER app GRANT ALL ON TABLES TO anon");
    works(&format!("{app}?schema=public"));
    let error = Store::open(&anon).unwrap().leases().unwrap_err().to_string();
    assert!(error.contains("permission denied"), "{error}");
}

#[test]
fn the_manuals_table_serves_the_user_that_it_names_and_nobody_with_a_default_grant() {
    let postgres = Server::postgres(&[], None);
    let [app, other] = ["app", "anon"].map(|name| user(&postgres, name, &[]));
    let manual = include_str!("../../../../../src/store/pages/postgres-store.md");
    let sql = manual.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    postgres.psql("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon");
    postgres.psql(sql);
    works(&app);
    fails_for_good(&other, &["permission denied"]);
}
