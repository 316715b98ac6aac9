//! What a server says of itself: which one it is, and what it can lose.

use std::collections::BTreeMap;

use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use crate::error::{Error, ErrorKind};
use crate::records::UnixMicros;
use crate::server::Fallible;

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
        'uptime', 'slaves_running', 'slave_running', 'slave_heartbeat_period',
        'wsrep_ready', 'wsrep_cluster_state_uuid', 'wsrep_cluster_conf_id', 'wsrep_cluster_size',
        'wsrep_incoming_addresses', 'wsrep_local_index', 'wsrep_gcomm_uuid',
        'rpl_semi_sync_master_status', 'rpl_semi_sync_source_status')";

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

    /// Empty if the server has no such name.
    pub(super) fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The name of its Galera cluster.
    pub(super) fn galera(&self) -> Option<&str> {
        Some(self.get("wsrep_cluster_state_uuid")).filter(|name| {
            name.contains(|digit| !"0-".contains(digit)) && self.get("wsrep_on") != "OFF"
        })
    }

    /// The name of its group, if it is set up for Group Replication with several primaries.
    pub(super) fn group(&self) -> Option<&str> {
        Some(self.get("group_replication_group_name")).filter(|name| {
            !name.is_empty() && self.get("group_replication_single_primary_mode") == "OFF"
        })
    }

    /// A copy of a server keeps some of these, and MariaDB has no `server_uuid`.
    pub(super) fn server(&self) -> String {
        let names = ["server_uuid", "server_id", "hostname", "port", "datadir"];
        names.map(|name| self.get(name)).join(" ")
    }

    /// Each of its servers is writable, and a restart of one loses nothing.
    pub(super) fn is_tidb(&self) -> bool {
        self.get("version").contains("TiDB")
    }

    /// The cluster, if it is of a kind with several writable members; or else the server.
    pub(super) fn identity(&self) -> String {
        match self.galera().or(self.group()) {
            _ if self.is_tidb() => String::new(),
            Some(cluster) => cluster.to_owned(),
            None => self.server(),
        }
    }

    /// When the server started, in whole seconds. It is never too late, since the time is read
    /// before the uptime; it is a second too early if a new second begins between the two.
    pub(super) fn started(&self) -> Option<UnixMicros> {
        let seconds = |name| self.get(name).parse::<u32>().ok().map(i64::from);
        let started: i64 = seconds("asked_at")? - seconds("uptime")?;
        Some(UnixMicros(started.saturating_mul(1_000_000))).filter(|_| !self.is_tidb())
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
        Some(Error::new(ErrorKind::Warning, format!("{fault} can lose a lease and repeat IDs")))
    }
}
