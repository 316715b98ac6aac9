//! Clusters with several writable members, and servers that only have such a cluster's name.

use super::Relay;
use super::replicas::list;
use crate::urls::fails_for_good;
use crate::*;

fn assert_one_store(a: &str, b: &str) {
    let holder = at(a).node(7).build().unwrap();
    works(b);
    assert!(at(b).node(7).build().is_err());
    holder.close().unwrap();
}

#[test]
fn the_members_of_a_galera_cluster_are_one_store_until_each_is_bootstrapped() {
    let mut members = Server::galera();
    let [a, b] = &members;
    let both = list(&[a.port, b.port]);
    assert_one_store(&both, &list(&[b.port, a.port]));
    works(&b.mysql_url());
    let second_route = Proxy::to(a.port, 0);
    works(&list(&[a.port, b.port, second_route.port]));

    Server::bootstrap_each(&mut members);
    let [a, b] = &members;
    let name = "SHOW STATUS LIKE 'wsrep_cluster_state_uuid'";
    assert_eq!(a.mysql_cli(name), b.mysql_cli(name));
    fails_for_good(&both, &["both writable"]);
}

#[test]
fn the_strict_mode_of_percona_xtradb_cluster_gives_a_lease() {
    let server = Server::mysql(&[], None);
    let words = "Percona-XtraDB-Cluster prohibits use of GET_LOCK with pxc_strict_mode = ENFORCING";
    let strict = Relay::refusing_a_function(&server, b"get_lock", 1105, words);
    assert_one_store(&strict.url, &strict.url);
    let broken = Relay::refusing_a_function(&server, b"get_lock", 1105, "Unknown error");
    refused(at(&broken.url), ErrorKind::StoreUnavailable, &["Unknown error"]);
}

#[test]
#[ignore = "scripts/test real-mysql runs it"]
fn a_server_that_has_left_its_group_is_never_written_to() {
    let [a, mut b] = Server::mysql_group();
    a.mysql_cli(&format!("CREATE USER app IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO app"));
    let as_app = |url: String| url.replace("//nivis", "//app");
    works(&as_app(a.mysql_url()));
    b.mysql_cli("STOP GROUP_REPLICATION");
    b.kill();
    b.start();
    assert_eq!(b.mysql_cli("SELECT @@read_only"), "0");

    let written = b.mysql_cli("SELECT @@gtid_executed");
    refused(at(&as_app(b.mysql_url())), ErrorKind::StoreUnavailable, &["START GROUP_REPLICATION"]);
    assert_one_store(&a.mysql_url(), &list(&[b.port, a.port]));
    assert_eq!(b.mysql_cli("SELECT @@gtid_executed"), written);
    works(&format!("{}?replica=allow", b.mysql_url()));
}

#[test]
#[ignore = "scripts/test real-mysql runs it"]
fn the_members_of_a_group_are_one_store_until_each_is_bootstrapped() {
    let [a, b] = Server::mysql_group();
    a.mysql_cli(&format!(
        "SET GLOBAL group_replication_consistency = 'AFTER';
         SET SESSION group_replication_consistency = 'AFTER';
         CREATE USER app IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO app"
    ));
    let [both, other_way] =
        [[a.port, b.port], [b.port, a.port]].map(|ports| list(&ports).replace("//nivis", "//app"));
    let error = refused(at(&both), ErrorKind::StoreUnavailable, &["GRANT"]).to_string();
    a.mysql_cli(error.split_once("; run ").unwrap().1);
    assert_one_store(&both, &other_way);

    b.mysql_cli("STOP GROUP_REPLICATION");
    b.start_group_replication(true);
    fails_for_good(&both, &["both writable"]);
}
