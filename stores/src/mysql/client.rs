//! MySQL and MariaDB: one row per key, in binary columns, since collations ignore letter case and
//! trailing spaces. Texts are sent as hexadecimal literals, which no character set or SQL mode changes.
//!
//! A connection does not notice that its client has left while it waits. Waits for locks therefore
//! end after a second; and a write to a node first takes a named lock of its record, so that those who
//! come after one that is stuck, as on a semisynchronous replica, wait for that lock instead.
//!
//! The other records get no such lock. Nobody renews them, and a whole crowd writes to them at once:
//! it would queue behind a lock that is held over two slow round trips.

use std::error::Error as StdError;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use mysql_async::consts::StatusFlags;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError};

use super::relay::Relay;
use super::status::Status;
use super::{cluster, connect, replication};
use crate::error::Error;
use crate::records::{Records, Swap, UnixMicros};
use crate::server::{Client, Failure, Fallible, Membership, Replica, TABLE_COMMENT};
use crate::url::{Endpoint, Url, malformed};

/// Whatever the server's defaults are. In a zone with daylight saving, an hour's times are ambiguous.
/// The limit is the largest that OceanBase takes.
/// It is sent alone: ProxySQL keeps settings from its other clients only if a query starts with them.
const SESSION: &str =
    "SET SESSION autocommit = 1, time_zone = '+00:00', innodb_lock_wait_timeout = 1,
    lock_wait_timeout = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
    sql_select_limit = 9223372036854775807";

/// A claim's reads share one answer, which costs the server more than they do.
const STATUS_LASTS: Duration = Duration::from_secs(1);

const CREATE: &str = "CREATE TABLE IF NOT EXISTS nivis_leases (
    namespace varbinary(64) NOT NULL, `key` varbinary(64) NOT NULL, value varbinary(1024) NOT NULL,
    PRIMARY KEY (namespace, `key`)) ENGINE = InnoDB";

/// The table's engine, and how many of its columns have a collation.
const DESCRIBE: &str = "
    SELECT engine, (SELECT count(collation_name) FROM information_schema.columns
                    WHERE table_schema = database() AND table_name = 'nivis_leases')
    FROM information_schema.tables WHERE table_schema = database() AND table_name = 'nivis_leases'";

/// When a logical restore, or anything else, created the table. It is not among the figures that
/// MySQL caches.
const CREATED: &str = "
    SELECT CAST(unix_timestamp(create_time) AS SIGNED) FROM information_schema.tables
    WHERE table_schema = database() AND table_name = 'nivis_leases'";

const DUPLICATE_KEY: u16 = 1062;
const NOT_SUPPORTED: u16 = 1235;
const UNKNOWN_ERROR: u16 = 1105;

pub(crate) struct MySql {
    connection: Conn,
    relay: Relay,
    /// As a literal.
    namespace: String,
    has_table: bool,
    status: Status,
    status_read: Option<Instant>,
    replica: Option<Replica>,
    allows_a_replica: bool,
    hides_replication: Arc<AtomicBool>,
}

/// The server is waiting for a lock, which is not a fault of the connection.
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
        url.allows_a_replica().and(connect::complete(url))
    }

    fn classify(error: &(dyn StdError + 'static)) -> Failure {
        match error.downcast_ref() {
            Some(mysql_async::Error::Server(error)) => match error.code {
                // Too many connections, in all or of this user; no thread for one; a lock that took
                // too long; a deadlock.
                1040 | 1203 | 1226 | 1135 | 1205 | 1213 => Failure::Busy,
                1045 | 1698 => Failure::Login,
                // No right to the database, the table or a column; no such database; the host is
                // blocked, or not let in.
                1044 | 1142 | 1143 | 1049 | 1129 | 1130 => Failure::Permanent,
                // The password has expired; the account is locked, by a person or after failures;
                // its way to log in is missing on one side.
                1820 | 1862 | 3118 | 4151 | 3955 | 4150 | 1251 | 1524 => Failure::Permanent,
                _ => Failure::Passing,
            },
            Some(mysql_async::Error::Driver(
                DriverError::NoClientSslFlagFromServer
                | DriverError::NoKeyFound
                | DriverError::UnknownAuthPlugin { .. }
                | DriverError::CleartextPluginDisabled
                | DriverError::MysqlOldPasswordDisabled,
            )) => Failure::Permanent,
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
        let (mut connection, relay) = connect::connect(url, endpoint).await?;
        connection.query_drop(SESSION).await?;
        commit_if_open(&mut connection).await?;
        Ok(Self {
            connection,
            relay,
            namespace: literal(namespace),
            has_table: false,
            status: Status::default(),
            status_read: None,
            replica: None,
            allows_a_replica: url.allows_a_replica()?,
            hides_replication: url.fact(endpoint, "hides replication"),
        })
    }

    async fn close(self) {
        // It is gone either way.
        let _ = self.connection.disconnect().await;
        self.relay.finish().await;
    }

    async fn membership(&mut self) -> Fallible<Option<Membership>> {
        self.refuse_read_only().await?;
        self.read_status().await?;
        match self.replica {
            Some(replica) => Err(replica.advice.into()),
            None => cluster::membership(&mut self.connection, &self.status).await,
        }
    }

    fn replica(&self) -> Option<Replica> {
        self.replica
    }

    async fn read(&mut self, keys: Option<&[String]>, prepare: bool) -> Fallible<Records> {
        if self.status_read.is_none_or(|at| at.elapsed() >= STATUS_LASTS) {
            self.read_status().await?;
        }
        // A write of ours on a replica would clash with the source's, and stop the replication.
        let may_create = prepare && self.replica.is_none();
        if !self.has_table && !self.find_or_create_table(may_create).await? {
            return Ok(Records::default());
        }
        let filter = keys.map_or_else(String::new, |keys| {
            let names: Vec<_> = keys.iter().map(|key| literal(&key.to_string())).collect();
            format!("AND `key` IN ({})", names.join(","))
        });
        let select = format!(
            "SELECT `key`, value FROM nivis_leases WHERE namespace = {} {filter};
             SELECT CAST(unix_timestamp(now(6)) * 1000000 AS SIGNED), {READ_ONLY},
                    hex(database()), ({CREATED})",
            self.namespace
        );
        let mut results = self.connection.query_iter(select).await?;
        let rows = results.collect::<(Vec<u8>, Vec<u8>)>().await?;
        let (now, read_only, database, created): (i64, bool, String, Option<i64>) =
            results.collect().await?.pop().ok_or("no row came back")?;
        if read_only {
            return Err(REPLICA.into());
        }
        let rows =
            rows.into_iter().map(|(key, text)| (String::from_utf8_lossy(&key).into_owned(), text));
        let beginnings = [
            self.status.started(),
            created.map(|secs: i64| UnixMicros(secs.saturating_mul(1_000_000))),
        ];
        Ok(Records {
            clock: Some(UnixMicros(now)),
            identity: format!("{} {database}", self.status.identity()),
            // After the clock was set back, a time in the future would look like a loss in each read.
            intact_since: beginnings
                .into_iter()
                .flatten()
                .filter(|&at| at <= UnixMicros(now))
                .max(),
            warning: self.status.warning(),
            ..Records::of(rows)
        })
    }

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool> {
        let (namespace, key, new) =
            (self.namespace.clone(), literal(&swap.key), literal(&swap.new));
        let lock = format!(
            "sha2(concat('nivis', database(), ' ', hex({namespace}), ' ', hex({key})), 256)"
        );
        let locked = swap.number.is_some() && self.take_lock(&lock).await?;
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
        commit_if_open(&mut self.connection).await?;
        if locked {
            // Vitess sends only a `SELECT` to the session that holds the lock.
            self.connection.query_drop(format!("SELECT release_lock({lock})")).await?;
        }
        Ok(swapped)
    }
}

/// A user with many rights can write to a read-only server, so it is asked and not just tried.
/// MariaDB 12 gives a word, and all others a number.
const READ_ONLY: &str = "concat(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only";
const REPLICA: &str = "this server is a read-only replica";

impl MySql {
    /// False if the server has no named locks.
    async fn take_lock(&mut self, lock: &str) -> Fallible<bool> {
        let query = format!("SELECT get_lock({lock}, 1)");
        match self.connection.query_first::<Option<bool>, _>(query).await {
            Err(error) if lacks_named_locks(&error) => Ok(false),
            locked => Ok(locked?.flatten().filter(|&locked| locked).ok_or(Blocked)?),
        }
    }

    async fn refuse_read_only(&mut self) -> Fallible<()> {
        match self.connection.query_first(format!("SELECT {READ_ONLY}")).await? {
            Some(false) => Ok(()),
            _ => Err(REPLICA.into()),
        }
    }

    async fn read_status(&mut self) -> Fallible<()> {
        self.status = Status::of(&mut self.connection).await?;
        if !self.allows_a_replica {
            let (connection, status) = (&mut self.connection, &self.status);
            cluster::refuse_if_outside_its_group(connection, status).await?;
            self.replica =
                replication::replica(connection, status, &self.hides_replication).await?;
        }
        self.status_read = Some(Instant::now());
        Ok(())
    }

    async fn find_or_create_table(&mut self, create: bool) -> Fallible<bool> {
        let mut table: Option<(Option<String>, u64)> =
            self.connection.query_first(DESCRIBE).await?;
        if table.is_none() {
            self.refuse_read_only().await?;
        }
        if table.is_none() && create {
            self.connection.query_drop(format!("{CREATE} COMMENT = '{TABLE_COMMENT}'")).await?;
            table = self.connection.query_first(DESCRIBE).await?;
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
        Err(Error::invalid(format!("the table nivis_leases {fault}")).into())
    }
}

/// `init_connect` can begin a transaction, in which no write would count and reads would be old.
async fn commit_if_open(connection: &mut Conn) -> Fallible<()> {
    let flags = connection.last_ok_packet().map(|packet| packet.status_flags());
    if flags.is_some_and(|flags| flags.contains(StatusFlags::SERVER_STATUS_IN_TRANS)) {
        connection.query_drop("COMMIT AND NO CHAIN NO RELEASE").await?;
    }
    Ok(())
}

fn has_code(error: &mysql_async::Error, code: u16) -> bool {
    matches!(error, mysql_async::Error::Server(error) if error.code == code)
}

/// As Galera answers `GET_LOCK`, and Percona XtraDB Cluster in its strict mode.
fn lacks_named_locks(error: &mysql_async::Error) -> bool {
    has_code(error, NOT_SUPPORTED)
        || has_code(error, UNKNOWN_ERROR) && error.to_string().contains("GET_LOCK")
}

fn literal(text: &str) -> String {
    format!("X'{}'", text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>())
}
