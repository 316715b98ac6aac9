//! Whether a server is a replica, as far as this user can tell.

use std::sync::atomic::{AtomicBool, Ordering};

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Row};

use super::status::Status;
use crate::server::{Fallible, Replica};

/// The user lacks a right, such as `REPLICATION CLIENT`.
const NO_RIGHT: u16 = 1227;

/// After `STOP REPLICA` alone, it is a replica again when it next starts.
const ADVICE: &str = "this server is a replica; name its source in the URL, or promote it for good \
    with `STOP REPLICA; RESET REPLICA ALL`, or add replica=allow if no other server writes to nivis_leases";

/// `Some` if it receives or applies another server's changes, or tries to.
/// A server counts each refusal, so after one, `is_hidden` keeps us from asking again.
pub(super) async fn replica(
    connection: &mut Conn,
    status: &Status,
    is_hidden: &AtomicBool,
) -> Fallible<Option<Replica>> {
    // Relaxed: it guards no other data.
    if is_hidden.load(Ordering::Relaxed) {
        return Ok(by_status(status));
    }
    let question = match connection.server_version() {
        _ if status.get("version").contains("MariaDB") => "SHOW ALL SLAVES STATUS",
        version if version < (8, 0, 22) => "SHOW SLAVE STATUS",
        _ => "SHOW REPLICA STATUS",
    };
    match connection.query::<Row, _>(question).await {
        // Another product may not know the question, and says so in a way of its own.
        Err(mysql_async::Error::Server(error)) => {
            is_hidden.store(error.code == NO_RIGHT, Ordering::Relaxed);
            Ok(by_status(status))
        }
        sources => Ok(by_threads(&sources?)),
    }
}

fn by_threads(sources: &[Row]) -> Option<Replica> {
    let states = |thread: &str| -> Vec<String> {
        let names = ["Slave", "Replica"].map(|role| format!("{role}_{thread}_Running"));
        let state = |source: &Row| names.iter().find_map(|name| source.get_opt(&**name)?.ok());
        sources.iter().filter_map(state).collect()
    };
    let (receivers, appliers) = (states("IO"), states("SQL"));
    let is_cut_off = receivers.iter().all(|state| state == "No" || state == "Connecting");
    let is_running = receivers.iter().chain(&appliers).any(|state| state != "No");
    is_running.then_some(Replica { is_cut_off, advice: ADVICE })
}

/// MariaDB tells anyone how many threads apply changes. It tells whether a source is connected
/// only for the one that has no name, and gives a heartbeat of 0 if there is no such source.
fn by_status(status: &Status) -> Option<Replica> {
    let is_cut_off = status.get("slaves_running") == "1"
        && status.get("slave_running") == "OFF"
        && status.get("slave_heartbeat_period").parse().is_ok_and(|secs: f64| secs > 0.0);
    let is_applying = !["0", ""].contains(&status.get("slaves_running"));
    is_applying.then_some(Replica { is_cut_off, advice: ADVICE })
}
