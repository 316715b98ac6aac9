//! What a server says of itself: which one it is, whether it is a replica, and what it can lose.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Row};

use crate::error::Error;
use crate::store::server::Fallible;
use crate::time::Micros;

/// Any user may ask this, and a name that a server lacks is no error. MySQL 8 says `source`
/// where MariaDB says `master`.
const QUERY: &str = "
    SHOW GLOBAL VARIABLES WHERE variable_name IN (
        'version', 'server_uuid', 'server_id', 'hostname', 'port', 'datadir', 'wsrep_on',
        'group_replication_group_name', 'group_replication_single_primary_mode',
        'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog',
        'rpl_semi_sync_master_enabled', 'rpl_semi_sync_source_enabled');
    SELECT 'asked_at', concat(unix_timestamp());
    SHOW GLOBAL STATUS WHERE variable_name IN (
        'uptime', 'slaves_running', 'wsrep_ready', 'wsrep_cluster_state_uuid',
        'rpl_semi_sync_master_status', 'rpl_semi_sync_source_status')";

/// The user lacks a right, such as `REPLICATION CLIENT`.
const NO_RIGHT: u16 = 1227;

/// By their names in lower case.
#[derive(Default)]
pub(super) struct Status(BTreeMap<String, String>);

impl Status {
    pub(super) async fn of(connection: &mut Conn) -> Fallible<Self> {
        let mut results = connection.query_iter(QUERY).await?;
        let mut rows = Vec::new();
        while !results.is_empty() {
            rows.extend(results.collect::<(Vec<u8>, Option<Vec<u8>>)>().await?);
        }
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let entry = |(name, value): (_, Option<_>)| Some((text(name).to_lowercase(), text(value?)));
        Ok(Self(rows.into_iter().filter_map(entry).collect()))
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The cluster, if it is of a kind with several writable members; or else the server.
    pub(super) fn identity(&self) -> Fallible<Option<String>> {
        if self.get("version").contains("TiDB") {
            return Ok(None);
        }
        if self.get("wsrep_on") == "ON" && self.get("wsrep_ready") == "OFF" {
            return Err("this server has not joined its Galera cluster".into());
        }
        let galera = self.get("wsrep_cluster_state_uuid");
        Ok(Some(if galera.contains(|digit| !"0-".contains(digit)) {
            galera.to_owned()
        } else if self.get("group_replication_single_primary_mode") == "OFF" {
            self.get("group_replication_group_name").to_owned()
        } else {
            // A copy of a server keeps some of these, and MariaDB has no `server_uuid`.
            let names = ["server_uuid", "server_id", "hostname", "port", "datadir"];
            names.map(|name| self.get(name)).join(" ")
        }))
    }

    /// When the server started, in whole seconds. It is never too late, since the time is read
    /// before the uptime; it is a second too early if a new second begins between the two.
    pub(super) fn started(&self) -> Option<Micros> {
        let seconds = |name| self.get(name).parse::<u32>().ok().map(i64::from);
        Some(Micros::secs(seconds("asked_at")? - seconds("uptime")?))
    }

    pub(super) fn warning(&self) -> Option<Error> {
        let is_not_1 = |name| !["1", ""].contains(&self.get(name));
        let is_on = |what| {
            ["master", "source"]
                .iter()
                .any(|role| self.get(&format!("rpl_semi_sync_{role}_{what}")) == "ON")
        };
        let fault = if is_not_1("innodb_flush_log_at_trx_commit") {
            "innodb_flush_log_at_trx_commit is not 1, so a crash"
        } else if self.get("log_bin") == "ON" && is_not_1("sync_binlog") {
            "sync_binlog is not 1, so a power cut"
        } else if is_on("enabled") && !is_on("status") {
            "semisynchronous replication has turned asynchronous, so a failover"
        } else {
            return None;
        };
        Some(Error::option(format!("{fault} can lose a lease and repeat IDs")))
    }

    /// Whether it receives or applies another server's changes, as far as this user can tell.
    /// A server counts each refusal, so after one, `is_hidden` keeps us from asking again.
    pub(super) async fn is_replicating(
        &self,
        connection: &mut Conn,
        is_hidden: &AtomicBool,
    ) -> Fallible<bool> {
        // MariaDB tells anyone how many threads apply changes.
        let is_applying = !["0", ""].contains(&self.get("slaves_running"));
        // Relaxed: it guards no other data.
        if is_applying || is_hidden.load(Ordering::Relaxed) {
            return Ok(is_applying);
        }
        let question = match connection.server_version() {
            _ if self.get("version").contains("MariaDB") => "SHOW ALL SLAVES STATUS",
            version if version < (8, 0, 22) => "SHOW SLAVE STATUS",
            _ => "SHOW REPLICA STATUS",
        };
        match connection.query::<Row, _>(question).await {
            // Another product may not know the question, and says so in a way of its own.
            Err(mysql_async::Error::Server(error)) => {
                is_hidden.store(error.code == NO_RIGHT, Ordering::Relaxed);
                Ok(false)
            }
            sources => Ok(sources?.iter().any(has_a_running_thread)),
        }
    }
}

fn has_a_running_thread(source: &Row) -> bool {
    let threads =
        ["Slave_IO_Running", "Slave_SQL_Running", "Replica_IO_Running", "Replica_SQL_Running"];
    threads
        .iter()
        .filter_map(|&name| source.get_opt::<String, _>(name)?.ok())
        .any(|state| state != "No")
}
