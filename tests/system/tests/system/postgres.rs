//! PostgreSQL: its ways to connect, to block, and to show a write that it may still lose.

mod backups;
mod replicas;
mod tables;

use std::process::Stdio;
use std::thread;

use servers::Certificates;

use crate::process::Process;
use crate::replicated::Replicated;
use crate::urls::{fails_for_good, set_hba, share_the_records};
use crate::*;

#[test]
fn postgres_takes_each_sslmode_and_checks_passwords_and_certificates() {
    let (tls, stranger) = (Certificates::generate(), Certificates::generate());
    let (secure, plain) = (Server::postgres(&[], Some(&tls)), Server::postgres(&[], None));
    set_hba(&secure, "hostssl all all 127.0.0.1/32 md5\n");
    let url = secure.postgres_url();
    for query in [
        String::new(),
        "sslmode=require".into(),
        format!("sslmode=verify-full&sslrootcert={}", tls.path("ca.crt")),
    ] {
        works(&format!("{url}?{query}"));
    }
    for (url, word) in [
        (format!("{url}?sslmode=disable"), "no encryption"),
        (format!("{url}?sslmode=verify-full"), "certificate"),
        (format!("{url}?sslmode=require&sslrootcert={}", stranger.path("ca.crt")), "certificate"),
        (format!("{}?sslmode=require", plain.postgres_url()), "TLS"),
        (url.replace(PASSWORD, &format!("{PASSWORD}x")), "authentication failed"),
    ] {
        refused(at(&url), ErrorKind::StoreUnavailable, &[word]);
    }
}

#[test]
fn postgres_works_through_a_transaction_pooler_and_with_few_rights() {
    let postgres = Server::postgres(&[], None);
    let pooler = Server::pgbouncer(&postgres, 2);
    let all: Vec<_> = (0..6).map(|_| at(&pooler.postgres_url()).build().unwrap()).collect();
    share_the_records(&postgres.postgres_url(), &all);
    all.iter().for_each(|ids| ids.close().unwrap());

    postgres.psql(&format!(
        "CREATE USER app PASSWORD '{PASSWORD}'; GRANT USAGE ON SCHEMA nivis TO app;
         GRANT SELECT, INSERT, UPDATE ON nivis.nivis_leases TO app"
    ));
    works(&postgres.postgres_url().replace("//nivis", "//app"));
}

#[test]
fn a_database_that_the_pooler_does_not_know_fails_for_good() {
    let postgres = Server::postgres(&[], None);
    let pooler = Server::pgbouncer(&postgres, 2);
    fails_for_good(&format!("{}s", pooler.postgres_url()), &["no such database"]);
}

#[test]
fn a_server_without_advisory_locks_works_and_the_table_says_what_it_is() {
    let postgres = Server::postgres(&[], None);
    let [url, _] = two_users(&postgres);
    let lock = "pg_catalog.pg_advisory_xact_lock(int, int)";
    // Forbidden, unknown as in CockroachDB, and not supported as in YugabyteDB.
    for change in [
        format!("REVOKE ALL ON FUNCTION {lock} FROM PUBLIC"),
        format!("ALTER FUNCTION {lock} RENAME TO gone"),
        format!(
            "CREATE FUNCTION {lock} RETURNS void LANGUAGE plpgsql
             AS 'BEGIN RAISE feature_not_supported; END'"
        ),
    ] {
        postgres.psql(&format!("{change}; DROP TABLE IF EXISTS a.nivis_leases"));
        let _holder = at(&url).node(7).build().unwrap();
        assert!(at(&url).node(7).build().is_err());
        works(&url);
    }
    let comment = postgres.psql("SELECT obj_description('a.nivis_leases'::regclass)");
    assert!(comment.contains("Do not drop"), "{comment}");
}

#[test]
fn postgres_keeps_a_claim_through_a_crash_even_with_asynchronous_commit() {
    let mut postgres = Server::postgres(&["synchronous_commit=off", "wal_writer_delay=10s"], None);
    let first = at(&postgres.postgres_url()).build().unwrap();
    postgres.kill();
    postgres.start();
    share_the_records(&postgres.postgres_url(), &[first]);
}

const WAITING: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

/// A renewal waits for an absent standby, and `expose` makes it visible. Then the standby, which
/// never got it, takes over. The holder cannot reach the standby.
fn a_renewal_that_the_standby_missed_is_not_used(expose: impl FnOnce(&mut Server)) {
    let mut store = Replicated::new(Kind::Postgres);
    let [primary, standby] = &mut store.members[..] else { unreachable!() };
    // Warnings are the only sign of a cancelled wait, and a server can be set to hide them.
    primary.psql("ALTER ROLE nivis SET client_min_messages = error");
    let lease = |server: &Server| Store::open(&server.postgres_url()).unwrap().term(10 * SECOND);
    let holder = leasing(lease(primary)).node(0).build().unwrap();
    standby.kill();
    eventually("a renewal to wait", || {
        (primary.psql(&format!("SELECT count(*) {WAITING}")) != "0").then_some(())
    });
    expose(primary);
    sleep(SECOND * 3 / 2);
    primary.kill();
    standby.start();
    standby.psql("SELECT pg_promote()");
    let _its_standby = Server::postgres_standby(standby, servers::free_port(), &[]);

    let newcomer = eventually("the old ceiling", || leasing(lease(standby)).node(0).build().ok());
    let [old, new] = draw_for([&holder, &newcomer], SECOND / 2);
    assert!(old.is_empty() && !new.is_empty(), "the holder made {} IDs", old.len());
}

#[test]
fn a_write_that_a_restart_made_visible_grants_no_ceiling() {
    a_renewal_that_the_standby_missed_is_not_used(|primary| {
        primary.kill();
        primary.start();
    });
}

#[test]
fn a_commit_whose_wait_was_cancelled_grants_no_ceiling() {
    a_renewal_that_the_standby_missed_is_not_used(|primary| {
        primary.psql(&format!("SELECT pg_cancel_backend(pid) {WAITING}"));
    });
}

#[test]
fn a_claim_that_was_not_acknowledged_gives_no_node() {
    let mut store = Replicated::new(Kind::Postgres);
    works(&store.url());
    store.members[1].kill();
    let primary = &store.members[0];
    thread::scope(|scope| {
        let claim = scope.spawn(|| at(&primary.postgres_url()).build());
        while !claim.is_finished() {
            primary.psql(&format!("SELECT pg_cancel_backend(pid) {WAITING}"));
            sleep(SECOND / 10);
        }
        let error = claim.join().unwrap().unwrap_err().to_string();
        assert!(error.contains("synchronous replication"), "{error}");
    });
}

/// The URLs of two users, `a` and `b`, each of whom has a schema of that name.
fn two_users(postgres: &Server) -> [String; 2] {
    ["a", "b"].map(|user| {
        postgres.psql(&format!(
            "CREATE USER {user} PASSWORD '{PASSWORD}'; CREATE SCHEMA AUTHORIZATION {user}"
        ));
        postgres.postgres_url().replace("//nivis", &format!("//{user}"))
    })
}

#[test]
fn a_second_table_is_never_created_even_in_a_race() {
    let postgres = Server::postgres(&[], None);
    let urls = two_users(&postgres);
    for _ in 0..3 {
        postgres.psql("DROP TABLE IF EXISTS a.nivis_leases, b.nivis_leases");
        let results = thread::scope(|scope| {
            let claims = urls.each_ref().map(|url| scope.spawn(|| at(url).build()));
            claims.map(|claim| claim.join().unwrap())
        });
        let schema = postgres.psql("SELECT schemaname FROM pg_tables WHERE tablename ~ 'nivis'");
        let errors: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
        assert_eq!((schema.len(), errors.len()), (1, 1), "{schema}");
        assert!(errors[0].to_string().contains(&format!("{schema}.nivis_leases")), "{errors:?}");
    }
}

#[test]
fn the_url_names_the_schema_and_two_old_tables_go_on_working_with_a_warning() {
    let postgres = Server::postgres(&[], None);
    let [a, b] = two_users(&postgres);
    let first = at(&a).build().unwrap();
    postgres.psql("GRANT USAGE ON SCHEMA a TO b; GRANT ALL ON a.nivis_leases TO b");
    let second = at(&format!("{b}?schema=a")).build().unwrap();
    let (taken, both) = (first.status().node(), [first, second]);
    share_the_records(&a, &both);
    refused(at(&format!("{b}?schema=b")), ErrorKind::InvalidOption, &["a.nivis_leases"]);

    postgres.psql(
        "CREATE TABLE b.nivis_leases (LIKE a.nivis_leases INCLUDING ALL);
         GRANT ALL ON b.nivis_leases TO b",
    );
    let apart = at(&b).node(taken).build().unwrap().status();
    assert!(apart.store_error().unwrap().to_string().contains("a.nivis_leases"));
    assert!(at(&format!("{b}?schema=b")).build().unwrap().status().store_error().is_none());
}

#[test]
fn the_name_of_a_schema_stays_text() {
    let postgres = Server::postgres(&[], None);
    postgres.psql(r#"CREATE SCHEMA "It's; ""odd""""#);
    works(&format!("{}?schema=It's;%20%22odd%22", postgres.postgres_url()));
    let schema = postgres.psql("SELECT schemaname FROM pg_tables WHERE tablename ~ 'nivis'");
    assert_eq!(schema, r#"It's; "odd""#);
}

/// Ten holders try to renew while `block` blocks them, for `BLOCK_SECS` seconds (default 12).
fn blocked_holders_keep_few_backends(block: impl Fn(&mut Replicated) -> Option<Process>) {
    let secs = std::env::var("BLOCK_SECS").map_or(12, |secs| secs.parse().unwrap());
    for pooled in [false, true] {
        let mut store = Replicated::new(Kind::Postgres);
        let pooler = pooled.then(|| Server::pgbouncer(&store.members[0], 80));
        let url = pooler.as_ref().unwrap_or(&store.members[0]).postgres_url();
        let builder = leasing(Store::open(&url).unwrap().term(2 * SECOND));
        let holders = [(); 10].map(|()| builder.clone().build().unwrap());
        let blocker = block(&mut store);
        let (began, primary) = (Instant::now(), &store.members[0]);
        while began.elapsed() < secs * SECOND {
            let count = "SELECT count(*) FROM pg_stat_activity
                         WHERE backend_type = 'client backend' AND application_name <> 'psql'";
            let backends: usize = primary.psql(count).parse().unwrap();
            assert!(backends <= 2 * holders.len(), "{backends} backends; pooled: {pooled}");
            sleep(SECOND / 4);
        }
        assert!(holders.iter().all(|ids| ids.status().store_error().is_some()));

        match blocker {
            Some(_) => _ = primary.psql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
            ),
            None => store.members[1].start(),
        }
        for ids in &holders {
            eventually("recovery", || ids.next_id().ok());
        }
    }
}

fn hold_lock(store: &Replicated, statement: &str) -> Option<Process> {
    let sql = format!("BEGIN; {statement}; SELECT pg_sleep(600)");
    let mut psql = store.members[0].psql_command(&sql);
    Some(Process(psql.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()))
}

#[test]
fn locked_rows_leave_no_pile_of_backends() {
    blocked_holders_keep_few_backends(|store| hold_lock(store, "TABLE nivis_leases FOR UPDATE"));
}

#[test]
fn a_locked_table_leaves_no_pile_of_backends() {
    blocked_holders_keep_few_backends(|store| hold_lock(store, "LOCK TABLE nivis_leases"));
}

#[test]
fn an_absent_standby_leaves_no_pile_of_backends() {
    blocked_holders_keep_few_backends(|store| {
        store.members[1].kill();
        None
    });
}
