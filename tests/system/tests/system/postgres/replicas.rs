//! Which of several servers may be written to, and listed.

use crate::urls::two_writable_servers_are_refused;
use crate::*;

fn list(ports: &[u16]) -> String {
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    format!("postgres://nivis:{PASSWORD}@{}/postgres", hosts.join(","))
}

#[test]
fn a_promoted_standby_beside_its_old_primary_is_refused_at_a_claim_and_stops_no_renewal() {
    let primary = Server::postgres(&[], None);
    let standby = Server::postgres_standby(&primary, servers::free_port(), &[]);
    standby.psql("SELECT pg_promote()");
    two_writable_servers_are_refused(primary, standby, list, Server::psql);
}

#[test]
fn a_listing_passes_over_a_standby_that_lags() {
    let primary = Server::postgres(&[], None);
    let standby = Server::postgres_standby(&primary, servers::free_port(), &[]);
    let both = Store::open(&list(&[standby.port, primary.port])).unwrap();
    // First the standby lacks the table, and then only the latest claim.
    for _ in 0..2 {
        standby.psql("SELECT pg_wal_replay_pause()");
        let holder = leasing(both.clone()).build().unwrap();
        assert!(both.leases().unwrap().iter().any(|lease| lease.is_held()));
        holder.close().unwrap();
        let written = primary.psql("SELECT pg_current_wal_lsn()");
        standby.psql("SELECT pg_wal_replay_resume()");
        let caught_up = format!("SELECT pg_last_wal_replay_lsn() >= '{written}'");
        eventually("the standby", || (standby.psql(&caught_up) == "t").then_some(()));
    }
}

#[test]
fn a_subscriber_to_the_table_is_a_replica() {
    let (source, subscriber) =
        (Server::postgres(&["wal_level=logical"], None), Server::postgres(&[], None));
    works(&source.postgres_url());
    source.psql("CREATE PUBLICATION everything FOR ALL TABLES");
    subscriber.psql(&format!(
        "CREATE USER app PASSWORD '{PASSWORD}'; CREATE SCHEMA nivis AUTHORIZATION app;
         CREATE TABLE nivis.nivis_leases (namespace text, key text, value text, PRIMARY KEY (namespace, key));
         GRANT ALL ON nivis.nivis_leases TO app"
    ));
    subscriber.psql(&format!(
        "CREATE SUBSCRIPTION copy CONNECTION '{}' PUBLICATION everything",
        source.postgres_url()
    ));
    let url = subscriber.postgres_url().replace("//nivis", "//app");
    refused(at(&url), ErrorKind::StoreUnavailable, &["subscription"]);
    works(&list(&[subscriber.port, source.port]));
    let allowed = Store::open(&format!("{url}?replica=allow")).unwrap();
    leasing(allowed.namespace("its-own")).build().unwrap();
    // As PostgreSQL 13 does.
    subscriber.psql("REVOKE SELECT (oid) ON pg_subscription FROM PUBLIC");
    refused(at(&url), ErrorKind::StoreUnavailable, &["subscription"]);
    subscriber.psql("ALTER SUBSCRIPTION copy DISABLE");
    works(&url);
    // A user who cannot see that it is disabled must take it to be enabled.
    subscriber.psql("REVOKE SELECT (subenabled) ON pg_subscription FROM PUBLIC");
    refused(at(&url), ErrorKind::StoreUnavailable, &["subscription"]);
}
