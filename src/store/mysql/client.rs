//! MySQL and MariaDB: one row per key, in binary columns, since collations ignore letter case and
//! trailing spaces. Texts are sent as hexadecimal literals, which no character set or SQL mode changes.
//!
//! A connection does not notice that its client has left while it waits. Waits for locks therefore
//! end after a second; and a write first takes a named lock of its record, so that those who come
//! after one that is stuck, as on a semisynchronous replica, wait for that lock instead.

use std::error::Error as StdError;
use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError};

use super::connect;
use crate::error::Error;
use crate::store::record::{Contents, Key, Swap};
use crate::store::reply::contents;
use crate::store::server::{Client, Failure, Fallible};
use crate::store::url::{Endpoint, Url, malformed};
use crate::time::Micros;

/// Whatever the server's defaults are. In a zone with daylight saving, an hour's times are ambiguous.
const SESSION: &str = "SET SESSION autocommit = 1, time_zone = '+00:00', innodb_lock_wait_timeout = 1,
    lock_wait_timeout = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', sql_select_limit = DEFAULT";

const CREATE: &str = "CREATE TABLE IF NOT EXISTS nivis_leases (
    namespace varbinary(64) NOT NULL, `key` varbinary(64) NOT NULL, value varbinary(1024) NOT NULL,
    PRIMARY KEY (namespace, `key`)) ENGINE = InnoDB";

/// The table's engine, and how many of its columns have a collation.
const DESCRIBE: &str = "
    SELECT engine, (SELECT count(collation_name) FROM information_schema.columns
                    WHERE table_schema = database() AND table_name = 'nivis_leases')
    FROM information_schema.tables WHERE table_schema = database() AND table_name = 'nivis_leases'";

const DUPLICATE_KEY: u16 = 1062;
/// As Galera answers `GET_LOCK`.
const NOT_SUPPORTED: u16 = 1235;

pub(super) struct MySql {
    connection: Conn,
    /// As a literal.
    namespace: String,
    has_table: bool,
    /// What the connection found to be wrong with semisynchronous replication.
    replication_fault: Option<&'static str>,
}

/// The server is waiting for a lock, which is no fault of the connection.
#[derive(Debug, thiserror::Error)]
#[error("an earlier write to this record has not ended; the server may be waiting for a replica")]
struct Blocked;

impl Client for MySql {
    fn complete(url: &mut Url) -> Result<(), Error> {
        if url.user.is_none() || url.path.is_empty() {
            return Err(malformed(
                "names no user or no database; write mysql://user@host/database",
            ));
        }
        connect::encryption(url).map(drop)
    }

    fn classify(error: &(dyn StdError + 'static)) -> Failure {
        match error.downcast_ref() {
            Some(mysql_async::Error::Server(error)) => match error.code {
                // Too many connections, in all or of this user; a lock that took too long; a deadlock.
                1040 | 1203 | 1226 | 1205 | 1213 => Failure::Busy,
                1045 | 1698 => Failure::Login,
                // No right to the database or the table; no such database; the host is not let in.
                1044 | 1142 | 1049 | 1130 | 3159 => Failure::Lasting,
                _ => Failure::Passing,
            },
            Some(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer)) => {
                Failure::Lasting
            }
            _ if error.is::<Blocked>() => Failure::Busy,
            _ => Failure::Passing,
        }
    }

    async fn connect(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        _: Duration,
    ) -> Fallible<Self> {
        let mut connection = connect::connect(url, endpoint).await?;
        // MySQL 8 says `source` where MariaDB says `master`.
        let names = |suffix| {
            format!(
                "WHERE variable_name IN ('rpl_semi_sync_master_{suffix}', 'rpl_semi_sync_source_{suffix}')"
            )
        };
        let (enabled, status) = (names("enabled"), names("status"));
        let setup =
            format!("SHOW GLOBAL VARIABLES {enabled}; SHOW GLOBAL STATUS {status}; {SESSION}");
        let mut results = connection.query_iter(setup).await?;
        let is_on = |rows: Vec<(String, String)>| rows.iter().any(|(_, value)| value == "ON");
        let (enabled, working) = (is_on(results.collect().await?), is_on(results.collect().await?));
        results.drop_result().await?;
        let replication_fault = (enabled && !working)
            .then_some("semisynchronous replication has turned asynchronous, so a failover");
        Ok(Self { connection, namespace: literal(namespace), has_table: false, replication_fault })
    }

    async fn close(self) {
        // It is gone either way.
        let _ = self.connection.disconnect().await;
    }

    async fn read(&mut self, keys: Option<&[Key]>, prepare: bool) -> Fallible<Contents> {
        if !self.has_table && !self.find_or_create_table(prepare).await? {
            return Ok(Contents::default());
        }
        let filter = keys.map_or_else(String::new, |keys| {
            let names: Vec<_> = keys.iter().map(|key| literal(&key.to_string())).collect();
            format!("AND `key` IN ({})", names.join(","))
        });
        let select = format!(
            "SELECT `key`, value FROM nivis_leases WHERE namespace = {} {filter};
             SELECT CAST(unix_timestamp(now(6)) * 1000000 AS SIGNED), {READ_ONLY},
                    @@innodb_flush_log_at_trx_commit = 1, NOT @@log_bin OR @@sync_binlog = 1",
            self.namespace
        );
        let mut results = self.connection.query_iter(select).await?;
        let rows = results.collect::<(Vec<u8>, Vec<u8>)>().await?;
        let state = results.collect::<(i64, bool, bool, bool)>().await?.pop();
        let (now, read_only, flushes, syncs_binlog) = state.ok_or("no row came back")?;
        if prepare && read_only {
            return Err(REPLICA.into());
        }
        let fault = match (flushes, syncs_binlog) {
            (false, _) => Some("innodb_flush_log_at_trx_commit is not 1, so a crash"),
            (_, false) => Some("sync_binlog is not 1, so a power cut"),
            _ => self.replication_fault,
        };
        let warning =
            fault.map(|fault| Error::option(format!("{fault} can lose a lease and repeat IDs")));
        let rows =
            rows.into_iter().map(|(key, text)| (String::from_utf8_lossy(&key).into_owned(), text));
        Ok(Contents { clock: Some(Micros(now)), warning, ..contents(rows) })
    }

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool> {
        let (namespace, key, new) =
            (&self.namespace, literal(&swap.key.to_string()), literal(&swap.new));
        let lock = format!(
            "sha2(concat('nivis', database(), ' ', hex({namespace}), ' ', hex({key})), 256)"
        );
        let locked = match self
            .connection
            .query_first::<Option<bool>, _>(format!("SELECT get_lock({lock}, 1)"))
            .await
        {
            Err(error) if has_code(&error, NOT_SUPPORTED) => false,
            locked => locked?.flatten().filter(|&locked| locked).ok_or(Blocked)?,
        };
        let change = match swap.old.as_deref().map(literal) {
            // The new text always differs from the old, so a row that matched is a row that changed.
            Some(old) => format!(
                "UPDATE nivis_leases SET value = {new}
                 WHERE namespace = {namespace} AND `key` = {key} AND value = {old}"
            ),
            None => format!(
                "INSERT INTO nivis_leases (namespace, `key`, value) VALUES ({namespace}, {key}, {new})"
            ),
        };
        let swapped = match self.connection.query_drop(change).await {
            Err(error) if has_code(&error, DUPLICATE_KEY) => false,
            result => result.map(|()| self.connection.affected_rows() == 1)?,
        };
        if locked {
            self.connection.query_drop(format!("DO release_lock({lock})")).await?;
        }
        Ok(swapped)
    }
}

/// A user with many rights can write to a read-only server, so it is asked and not just tried.
const READ_ONLY: &str = "@@read_only OR @@innodb_read_only";
const REPLICA: &str = "this server is a read-only replica";

impl MySql {
    async fn find_or_create_table(&mut self, create: bool) -> Fallible<bool> {
        let connection = &mut self.connection;
        let mut table: Option<(Option<String>, u64)> = connection.query_first(DESCRIBE).await?;
        if table.is_none() && create {
            if connection.query_first(format!("SELECT {READ_ONLY}")).await? == Some(true) {
                return Err(REPLICA.into());
            }
            connection.query_drop(CREATE).await?;
            table = connection.query_first(DESCRIBE).await?;
        }
        let fault = match &table {
            Some((engine, _)) if engine.as_deref() != Some("InnoDB") => {
                "does not use InnoDB, so a crash can lose its writes; run ALTER TABLE nivis_leases ENGINE = InnoDB"
            }
            Some((_, 1..)) => {
                "has columns with a collation, which can ignore letter case and trailing spaces; \
                 run ALTER TABLE nivis_leases CONVERT TO CHARACTER SET binary"
            }
            _ => {
                self.has_table = table.is_some();
                return Ok(self.has_table);
            }
        };
        Err(Error::option(format!("the table nivis_leases {fault}")).into())
    }
}

fn has_code(error: &mysql_async::Error, code: u16) -> bool {
    matches!(error, mysql_async::Error::Server(error) if error.code == code)
}

fn literal(text: &str) -> String {
    format!("X'{}'", text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>())
}
