//! Creating our table: only one in a database, and out of the way of migration tools.
//!
//! **No lock is held between two round trips.** In a crowd, the lock's holder would use up its time
//! limit behind the tries of those who wait for it, and so would each next holder. So the server
//! takes the lock, decides and creates in one block of PL/pgSQL.

use postgres_protocol::escape::{escape_identifier, escape_literal};

use super::client::{COMMIT, COMMIT_LOCKS, LOCK_CLASS, Postgres};
use super::rights::{self, EARLIER_COMMENT};
use super::tables::{IS_OUR_TABLE, denial};
use crate::server::{Fallible, TABLE_COMMENT, permanent};

const COLUMNS: &str =
    "namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key)";

/// Two users with different search paths would each make a table, and hand out the same nodes.
/// So a table is created only if the database has none, and by one user at a time.
///
/// Without the lock, only a clash of names keeps two processes from making two tables. Earlier
/// releases use the search path, so then we do too.
fn creation(schema: Option<&str>) -> String {
    format!(
        "DECLARE
           home text := {schema}; has_lock boolean; name text; statement text;
         BEGIN
           {take_lock}
           IF EXISTS (SELECT FROM pg_catalog.pg_class WHERE {IS_OUR_TABLE}) THEN RETURN; END IF;
           IF home = 'nivis' OR home IS NULL AND has_lock THEN
             IF to_regnamespace('nivis') IS NULL AND has_database_privilege(current_database(), 'CREATE') THEN
               CREATE SCHEMA nivis;
               {close_schema}
             END IF;
             IF has_schema_privilege(to_regnamespace('nivis'), 'USAGE')
               AND has_schema_privilege(to_regnamespace('nivis'), 'CREATE') THEN home := 'nivis'; END IF;
           END IF;
           name := concat(quote_ident(home) || '.', 'nivis_leases');
           EXECUTE 'CREATE TABLE ' || name || ' ({COLUMNS})';
           EXECUTE 'COMMENT ON TABLE ' || name || ' IS ''{TABLE_COMMENT}''';
           {close_table}
           {let_backups_read}
         END",
        schema = schema.map_or_else(|| "NULL".into(), escape_literal),
        take_lock = take_lock(),
        close_schema = run_each(&rights::close_our_schema()),
        close_table = run_each(&rights::close_table("name")),
        let_backups_read = run_each(&rights::let_backups_read("name")),
    )
}

/// The new comment notes that this has been done, so a right that the owner takes away stays away.
fn mending(table: &str) -> String {
    format!(
        "DECLARE
           name text := {table}; has_lock boolean; statement text;
         BEGIN
           {take_lock}
           IF obj_description(name::regclass, 'pg_class') = '{EARLIER_COMMENT}' THEN
             EXECUTE 'COMMENT ON TABLE ' || name || ' IS ''{TABLE_COMMENT}''';
             {let_backups_read}
           END IF;
         END",
        table = escape_literal(table),
        take_lock = take_lock(),
        let_backups_read = run_each(&rights::let_backups_read("name")),
    )
}

fn take_lock() -> String {
    format!(
        "BEGIN
           has_lock := pg_advisory_xact_lock({LOCK_CLASS}, {COMMIT_LOCKS}) IS NOT NULL;
         EXCEPTION WHEN feature_not_supported OR undefined_function OR insufficient_privilege THEN
           has_lock := false;
         END;"
    )
}

/// Runs the statements that are the rows of `query`.
fn run_each(query: &str) -> String {
    format!("FOR statement IN {query} LOOP EXECUTE statement; END LOOP;")
}

impl Postgres {
    /// Creates the table, unless the database has one by now.
    pub(super) async fn create_table(&self) -> Fallible<()> {
        if self.run_block(&creation(self.schema.as_deref())).await? {
            return Ok(());
        }
        self.create_without_a_block().await.map_err(|cause| match denial(&cause) {
            Some(words) => permanent(format!(
                "{words}; let this user create the table nivis_leases, with GRANT CREATE ON \
                 DATABASE or ON SCHEMA, or create it beforehand as the manual's page on the PostgreSQL store says"
            )),
            None => cause,
        })
    }

    /// Lets backups read a table that an earlier release has closed to them.
    pub(super) async fn mend_table(&self, table: &str) -> Fallible<()> {
        self.run_block(&mending(table)).await.map(drop)
    }

    /// False if this server or this user cannot run the block.
    async fn run_block(&self, block: &str) -> Fallible<bool> {
        let result = self.transaction(&format!("DO {}", escape_literal(block)), &[]).await;
        Ok(self.if_supported(result).await?.is_some())
    }

    /// As without the lock.
    async fn create_without_a_block(&self) -> Fallible<()> {
        let schema = self.schema.as_deref().map(|schema| escape_identifier(schema) + ".");
        let table = schema.unwrap_or_default() + "nivis_leases";
        self.client.batch_execute(&self.begin).await?;
        let create = format!(
            "CREATE TABLE {table} ({COLUMNS}); COMMENT ON TABLE {table} IS '{TABLE_COMMENT}'"
        );
        self.client.batch_execute(&create).await?;
        let name = escape_literal(&table);
        for query in [rights::close_table(&name), rights::let_backups_read(&name)] {
            for row in self.client.query_typed(&query, &[]).await? {
                self.client.batch_execute(row.try_get(0)?).await?;
            }
        }
        Ok(self.client.batch_execute(COMMIT).await?)
    }
}
