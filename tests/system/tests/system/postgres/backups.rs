//! The application's backups go on beside the table and the SQL script, and keep both.

use super::tables::{ANYWHERE, user};
use crate::sql::{VERSION_1, VERSION_2, script};
use crate::*;

/// Ways to let the role `backup` read each new table of the application.
const DEFAULT_PRIVILEGES: [&str; 4] = [
    "ALTER DEFAULT PRIVILEGES FOR USER app GRANT SELECT ON TABLES TO backup;
     ALTER DEFAULT PRIVILEGES FOR USER app GRANT SELECT ON SEQUENCES TO backup;
     ALTER DEFAULT PRIVILEGES FOR USER app GRANT USAGE ON SCHEMAS TO backup",
    "ALTER DEFAULT PRIVILEGES FOR USER app IN SCHEMA public GRANT SELECT ON TABLES TO readers",
    // Another user runs the migrations.
    "ALTER DEFAULT PRIVILEGES FOR USER nivis IN SCHEMA public GRANT SELECT ON TABLES TO backup",
    "ALTER DEFAULT PRIVILEGES FOR USER app GRANT ALL ON TABLES TO backup;
     ALTER DEFAULT PRIVILEGES FOR USER app GRANT ALL ON SEQUENCES TO backup;
     ALTER DEFAULT PRIVILEGES FOR USER app GRANT ALL ON SCHEMAS TO backup",
];

/// A server, and the URL of `app`.
fn server() -> (Server, String) {
    let postgres = Server::postgres(&["fsync=off"], None);
    let url = user(&postgres, "app", ANYWHERE);
    postgres.psql("CREATE ROLE readers; CREATE ROLE stranger");
    user(&postgres, "backup", &["readers"]);
    (postgres, url)
}

/// Leaves an empty database with these default privileges.
fn reset(postgres: &Server, default_privileges: &str) {
    postgres.psql(&format!(
        "DROP OWNED BY app CASCADE; DROP OWNED BY backup; DROP OWNED BY readers;
         GRANT {} TO app; {default_privileges}",
        ANYWHERE.join(" TO app; GRANT ")
    ));
}

/// What `pg_dump` prints for the role `backup`, or its error.
fn dump(postgres: &Server) -> Result<String, String> {
    let output = postgres.postgres_client("pg_dump").args(["-U", "backup"]).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Checks that `backup` can change and call nothing, and that `stranger` cannot even read.
#[track_caller]
fn assert_only_backups_read(postgres: &Server) {
    let open = postgres.psql(
        "SELECT relname FROM pg_class WHERE relname ~ '^nivis' AND CASE relkind
           WHEN 'r' THEN has_table_privilege('stranger', oid, 'SELECT') OR
             has_table_privilege('backup', oid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
           WHEN 'S' THEN has_sequence_privilege('stranger', oid, 'SELECT') OR
             has_sequence_privilege('backup', oid, 'USAGE, UPDATE') END
         UNION SELECT nspname FROM pg_namespace
           WHERE nspname ~ '^nivis' AND has_schema_privilege('backup', oid, 'CREATE')
         UNION SELECT proname FROM pg_proc WHERE proname IN ('nivis_next_id', 'nivis_id_accept')
           AND has_function_privilege('backup', oid, 'EXECUTE')",
    );
    assert_eq!(open, "");
}

#[test]
fn a_backup_role_reads_a_new_table_and_cannot_write_to_it() {
    let (postgres, url) = server();
    let without_plpgsql = "REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC";
    for (before, query) in [("", ""), ("", "?schema=public"), (without_plpgsql, "")] {
        postgres.psql(before);
        for default_privileges in DEFAULT_PRIVILEGES {
            reset(&postgres, default_privileges);
            works(&format!("{url}{query}"));
            assert!(dump(&postgres).unwrap().contains("ceiling="));
            assert_only_backups_read(&postgres);
        }
    }
}

#[test]
fn a_table_that_release_dcccd0b_has_closed_is_opened_to_backups_once() {
    let (postgres, url) = server();
    for default_privileges in DEFAULT_PRIVILEGES {
        for table in ["nivis.nivis_leases", "public.nivis_leases"] {
            reset(&postgres, default_privileges);
            postgres.psql(&format!(
                "SET ROLE app; CREATE SCHEMA nivis;
                 CREATE TABLE {table} (namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key));
                 COMMENT ON TABLE {table} IS 'Node leases of the nivis ID generator. Do not drop, empty or restore this table, \
                 or IDs can repeat. Keep migration tools off it.';
                 REVOKE ALL ON SCHEMA nivis FROM backup; REVOKE ALL ON {table} FROM backup, readers"
            ));
            assert!(dump(&postgres).unwrap_err().contains("permission denied"));
            works(&url);
            assert!(dump(&postgres).unwrap().contains("ceiling="));
            assert_only_backups_read(&postgres);

            postgres.psql(&format!("REVOKE ALL ON {table} FROM backup, readers"));
            works(&url);
            assert!(dump(&postgres).is_err());
        }
    }
}

#[test]
fn a_backup_role_reads_the_scripts_state_also_where_a_release_has_installed_it() {
    let ((postgres, _), present) = (server(), script("default", 7));
    let id_after =
        |script: &str| postgres.psql(&format!("SET ROLE app; {script} SELECT nivis_next_id()"));
    for default_privileges in DEFAULT_PRIVILEGES {
        for earlier in [None, Some(VERSION_1), Some(VERSION_2)] {
            reset(&postgres, default_privileges);
            let before = earlier.map(id_after);
            assert!(earlier != Some(VERSION_2) || dump(&postgres).is_err());
            let made = before.into_iter().chain([id_after(&present)]);
            assert_increasing(&made.map(|id| id.parse().unwrap()).collect::<Vec<_>>());
            assert!(dump(&postgres).unwrap().contains("nivis_id_lift', "));
            assert_only_backups_read(&postgres);
        }
    }
}

#[test]
fn the_manuals_dump_of_chosen_schemas_keeps_the_reservations_and_the_state() {
    let ((source, url), copy) = (server(), Server::postgres(&["fsync=off"], None));
    source.psql(&format!("SET ROLE app; {}", script("default", 7)));
    Store::open(&url).unwrap().reserve(Layout::DEFAULT, 7..=7, "orders-db").unwrap();
    let file = source.folder().join("dump");
    for page in [
        include_str!("../../../../../docs/postgres-ids.md"),
        include_str!("../../../../../src/store/pages/postgres-store.md"),
    ] {
        let schemas = page.split_once("`-n '").unwrap().1.split_once('\'').unwrap().0;
        let flags = ["-Fc", "-n", "public", "-n", schemas, "-f"];
        servers::run(source.postgres_client("pg_dump").args(flags).arg(&file));
        let flags = ["-d", "postgres", "--clean", "--if-exists", "--no-owner", "--no-acl"];
        servers::run(copy.postgres_client("pg_restore").args(flags).arg(&file));
        refused(at(&copy.postgres_url()).node(7), ErrorKind::PoolFull, &["orders-db"]);
        assert_eq!(copy.psql("SELECT nivis_node(nivis_next_id())"), "7");
    }
}
