//! Which of several servers may be written to.

use super::{Relay, is_mysql};
use crate::urls::two_writable_servers_are_refused;
use crate::*;

pub fn list(ports: &[u16]) -> String {
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    format!("mysql://nivis:{PASSWORD}@{}/shop", hosts.join(","))
}

/// A source and its replica, which is left at `read_only = 0`.
fn pair() -> [Server; 2] {
    let pair = ["--server-id=1", "--server-id=2"]
        .map(|id| Server::mysql(&["--log-bin=log-bin", "--sync-binlog=1", id], None));
    let change = format!(
        "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {}, MASTER_USER = 'nivis',
         MASTER_PASSWORD = '{PASSWORD}'",
        pair[0].port
    );
    let for_mysql = change.replace("MASTER_", "SOURCE_").replace("MASTER", "REPLICATION SOURCE");
    let change = if is_mysql() { for_mysql + ", GET_SOURCE_PUBLIC_KEY = 1" } else { change };
    pair[1].mysql_cli(&format!("{change}; START REPLICA"));
    pair
}

fn catch_up([source, replica]: &[Server; 2]) {
    let records = |server: &Server| {
        server.mysql_command("SELECT * FROM nivis_leases").output().unwrap().stdout
    };
    eventually("replication", || (records(source) == records(replica)).then_some(()));
}

#[test]
fn a_writable_replica_is_neither_written_to_nor_listed_until_it_is_promoted() {
    let pair = pair();
    let [source, replica] = &pair;
    let (alone, both) = (replica.mysql_url(), list(&[replica.port, source.port]));
    refused(at(&alone), ErrorKind::StoreUnavailable, &["replica"]);
    assert_eq!(replica.mysql_cli("SHOW TABLES"), "");
    // MariaDB tells every user that it replicates, and MySQL only those with this right.
    let right = if is_mysql() { "GRANT REPLICATION CLIENT ON *.* TO app" } else { "" };
    source.mysql_cli(&format!(
        "CREATE USER app IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO app;
         CREATE USER few IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO few; {right}"
    ));
    works(&source.mysql_url().replace("//nivis", "//few"));
    catch_up(&pair);
    refused(at(&alone.replace("//nivis", "//app")), ErrorKind::StoreUnavailable, &["replica"]);

    // It lags: it receives, and does not apply.
    replica.mysql_cli("STOP REPLICA SQL_THREAD");
    let holder = at(&both).build().unwrap();
    assert!(Store::open(&both).unwrap().leases().unwrap().iter().any(|lease| lease.is_held()));
    holder.close().unwrap();
    replica.mysql_cli("START REPLICA SQL_THREAD");
    catch_up(&pair);

    let allowed = Store::open(&format!("{alone}?replica=allow")).unwrap();
    leasing(allowed.namespace("its-own")).build().unwrap();
    replica.mysql_cli("STOP REPLICA");
    works(&alone);
}

#[test]
fn read_only_is_understood_as_mariadb_12_gives_it() {
    let server = Server::mysql(&["--read-only"], None);
    let relay = Relay::replacing(&server, b"@@read_only", b"'ON'       ");
    refused(at(&relay.url), ErrorKind::StoreUnavailable, &["read-only"]);
}

#[test]
fn two_writable_mysql_servers_are_refused_at_a_claim_and_stop_no_renewal() {
    let (a, b) = (Server::mysql(&[], None), Server::mysql(&[], None));
    two_writable_servers_are_refused(a, b, list, Server::mysql_cli);
}

/// `STOP REPLICA` lasts only until the server restarts.
#[test]
fn holders_go_on_renewing_on_a_promoted_replica_that_looks_for_its_source_again() {
    let mut pair = pair();
    pair[0].mysql_cli(&format!(
        "CREATE USER app IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO app"
    ));
    works(&pair[0].mysql_url());
    catch_up(&pair);
    let [source, promoted] = &mut pair;
    source.kill();
    promoted.mysql_cli("STOP REPLICA");
    let url = promoted.mysql_url();
    let mut urls = vec![url.clone(), list(&[source.port, promoted.port])];
    // Only MariaDB tells a user with few rights that it replicates.
    urls.extend((!is_mysql()).then(|| url.replace("//nivis", "//app")));
    // A lease that runs out during the restart would need a new claim.
    let hold = |url: &String| leasing(Store::open(url).unwrap().term(15 * SECOND)).build().unwrap();
    let mut holders: Vec<_> = urls.iter().map(hold).collect();

    promoted.kill();
    promoted.start();
    // No lease from before the restart has 13 s left after this.
    sleep(2 * SECOND);
    for ids in &holders {
        eventually("a renewal", || ids.status().lease_remaining().filter(|it| *it > 13 * SECOND));
        let is_advice = |error: &nivis::Error| error.to_string().contains("RESET REPLICA ALL");
        eventually("advice", || ids.status().store_error().is_some_and(is_advice).then_some(()));
    }
    let error = refused(at(&url), ErrorKind::StoreUnavailable, &["replica"]).to_string();

    // With a source that answers, it is a replica like any other, also if that fails again.
    holders.remove(1);
    source.start();
    promoted.mysql_cli("STOP REPLICA IO_THREAD; START REPLICA IO_THREAD");
    for ids in &holders {
        eventually("the lease to end", || ids.try_next_id().err());
    }
    source.kill();
    sleep(2 * SECOND);
    assert!(holders.iter().all(|ids| ids.try_next_id().is_err()));

    promoted.mysql_cli(error.split('`').nth(1).unwrap());
    promoted.kill();
    promoted.start();
    works(&url);
}
