//! Redis's ways to connect, and its ways to forget.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use servers::Certificates;

use crate::replicated::{Replicated, is_replica};
use crate::urls::{fails_for_good, share_the_records, warning};
use crate::*;

fn url(server: &Server) -> String {
    format!("redis://127.0.0.1:{}", server.port)
}

/// Two hold nodes when `forget` happens, and two more come right after it. In so small a pool,
/// chance does not keep them apart.
fn survives(url: &str, forget: impl FnOnce()) {
    let claim = || eventually("a claim", || at(url).nodes(0..4).build().ok());
    let mut all = vec![claim(), claim()];
    let draw = |all: &[Generator]| {
        (0..20_000)
            .flat_map(|_| all.iter().map(|ids| ids.try_next_id().unwrap()))
            .collect::<Vec<_>>()
    };
    let before = draw(&all);
    forget();
    all.extend([claim(), claim()]);
    assert_unique([before, draw(&all)].concat());
}

/// A namespace that has long been in use, with every node free.
fn long_in_use(server: &Server) {
    drop(at(&url(server)).nodes(0..4).build().unwrap());
    crate::place::settle(Kind::Redis, server);
}

#[test]
fn an_empty_restart_repeats_no_id() {
    let mut redis = Server::redis("");
    long_in_use(&redis);
    assert_eq!(redis.redis_cli(&["TTL", "nivis:default"]), "-1");
    survives(&url(&redis), || {
        redis.kill();
        redis.start();
    });
}

#[test]
fn an_idle_holder_on_a_settled_server_sends_nothing_until_its_renewal() {
    let redis = Server::redis("");
    long_in_use(&redis);
    let _holder = at(&url(&redis)).build().unwrap();
    assert_eq!(redis.redis_cli(&["CONFIG", "RESETSTAT"]), "OK");
    sleep(4 * SECOND);
    assert!(!redis.redis_cli(&["INFO", "commandstats"]).contains("cmdstat_eval"));
}

#[test]
fn a_flush_does_not_give_away_a_fixed_node() {
    let redis = Server::redis("");
    let holder = at(&url(&redis)).node(7).build().unwrap();
    redis.redis_cli(&["FLUSHALL"]);
    assert_eq!(at(&url(&redis)).node(7).build().unwrap_err().kind(), ErrorKind::PoolFull);
    assert_eq!(node_of(holder.next_id().unwrap()), 7);
}

#[test]
fn a_sentinel_failover_to_a_stale_replica_repeats_no_id() {
    let mut master = Server::redis("--repl-diskless-sync-delay 0");
    let replica = Server::redis(&format!(
        "--replicaof 127.0.0.1 {} --replica-announce-ip 127.0.0.1",
        master.port
    ));
    // The master takes a new identity when its first replica comes.
    let is_linked =
        || replica.redis_cli(&["INFO", "replication"]).contains("master_link_status:up");
    eventually("the replica", || is_linked().then_some(()));
    long_in_use(&master);
    let records = |server: &Server| server.redis_cli(&["HVALS", "nivis:default"]);
    let has_holders =
        |server: &Server| records(server).replace("token=none", "").contains("token=");
    eventually("replication", || records(&replica).contains("until=0").then_some(()));
    let sentinel = Server::sentinel(&master);
    let known = || {
        sentinel
            .redis_cli(&["-a", PASSWORD, "SENTINEL", "REPLICAS", "main"])
            .contains("master-link-status\nok")
    };
    eventually("the sentinel to find the replica", || known().then_some(()));
    // The replica can no longer log in, so it hears nothing more.
    replica.redis_cli(&["CONFIG", "SET", "masteruser", "nobody", "masterauth", "nothing"]);
    master.redis_cli(&["CLIENT", "KILL", "TYPE", "replica"]);

    survives(&format!("{}?sentinel=main&sentinel_password={PASSWORD}", url(&sentinel)), || {
        assert!(!has_holders(&replica) && has_holders(&master));
        master.kill();
    });
    assert!(replica.redis_cli(&["ROLE"]).starts_with("master"));
}

/// Twelve generators start, a quarter of a second apart, and `fail_over` comes after the second.
/// All make IDs until the old master has become a replica.
fn survives_a_planned_failover(url: &str, old_master: &Server, fail_over: impl FnOnce()) {
    drop(at(url).build().unwrap());
    crate::place::settle(Kind::Redis, old_master);
    let done = AtomicBool::new(false);
    let work = || {
        let (ids, mut drawn) = (at(url).nodes(0..32).build().unwrap(), Vec::new());
        while drawn.len() < 500 || !done.load(Ordering::SeqCst) {
            drawn.push(ids.try_next_id().unwrap());
            sleep(SECOND / 1000);
        }
        drawn
    };
    let drawn = thread::scope(|scope| {
        let start = |_| (scope.spawn(work), sleep(SECOND / 4)).0;
        let mut running: Vec<_> = (0..2).map(start).collect();
        fail_over();
        running.extend((2..12).map(start));
        eventually("the old master to step down", || is_replica(old_master).then_some(()));
        done.store(true, Ordering::SeqCst);
        running.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
    });
    assert_no_overlap(&drawn);
}

#[test]
fn a_planned_sentinel_failover_fails_nobody_and_repeats_no_id() {
    let store = Replicated::new(Kind::Redis);
    survives_a_planned_failover(&store.url(), &store.members[0], || store.ask_for_failover());
}

#[test]
fn a_planned_cluster_failover_fails_nobody_and_repeats_no_id() {
    let members = cluster();
    drop(at(&url(&members[0])).build().unwrap());
    let master = members.iter().find(|member| member.redis_cli(&["DBSIZE"]) == "1").unwrap();
    let replica = cluster_member();
    let [new, known] = [&replica, master].map(|server| format!("127.0.0.1:{}", server.port));
    let id = master.redis_cli(&["CLUSTER", "MYID"]);
    let join = format!("--cluster add-node {new} {known} --cluster-slave --cluster-master-id {id}");
    master.redis_cli(&join.split(' ').collect::<Vec<_>>());
    let knows_replica =
        |member: &Server| member.redis_cli(&["CLUSTER", "REPLICAS", &id]).contains(&new);
    eventually("the replica", || {
        (replica.redis_cli(&["DBSIZE"]) == "1" && members.iter().all(knows_replica)).then_some(())
    });
    survives_a_planned_failover(&url(master), master, || {
        assert_eq!(replica.redis_cli(&["CLUSTER", "FAILOVER"]), "OK");
    });
}

fn cluster_member() -> Server {
    let port = servers::free_port();
    Server::redis(&format!(
        "--cluster-enabled yes --cluster-port {port} --repl-diskless-sync-delay 0"
    ))
}

fn cluster() -> [Server; 3] {
    let members = [(); 3].map(|()| cluster_member());
    let addresses = members.each_ref().map(|member| format!("127.0.0.1:{}", member.port));
    members[0].redis_cli(&[
        "--cluster",
        "create",
        &addresses[0],
        &addresses[1],
        &addresses[2],
        "--cluster-yes",
    ]);
    let is_up =
        |member: &Server| member.redis_cli(&["CLUSTER", "INFO"]).contains("cluster_state:ok");
    eventually("the cluster", || members.iter().all(is_up).then_some(()));
    members
}

#[test]
fn a_cluster_is_reached_through_any_of_its_servers() {
    let members = cluster();
    let all = members.each_ref().map(|member| at(&url(member)).build().unwrap());
    share_the_records(&url(&members[0]), &all);
}

#[test]
fn tls_a_user_with_few_rights_and_a_database_number() {
    let (tls, port) = (Certificates::generate(), servers::free_port());
    let [certificate, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| tls.path(name));
    let redis = Server::redis(&format!(
        "--tls-port {port} --tls-cert-file {certificate} --tls-key-file {key} --tls-auth-clients no"
    ));
    let rights = format!(
        "ACL SETUSER app on >{PASSWORD}/@ ~nivis:* +eval +hget +hgetall +hset +time +info +select"
    );
    redis.redis_cli(&rights.split(' ').collect::<Vec<_>>());

    let url = format!("rediss://app:{PASSWORD}%2F%40@127.0.0.1:{port}/3");
    at(&format!("{url}?sslrootcert={ca}")).node(0).build().unwrap().close().unwrap();
    assert_eq!(redis.redis_cli(&["-n", "3", "HEXISTS", "nivis:default", "node-0"]), "1");
    refused(at(&url), ErrorKind::StoreUnavailable, &["certificate"]);
    refused(
        at(&format!("{}?sslrootcert={ca}", url.replace("%40", ""))),
        ErrorKind::StoreUnavailable,
        &["WRONGPASS"],
    );
}

#[test]
fn a_missing_right_or_database_fails_for_good() {
    let redis = Server::redis("");
    let app = url(&redis).replace("//", &format!("//app:{PASSWORD}@"));
    for right in ["-eval", "-time", "-hset", "-hget", "-select", "resetkeys"] {
        let rights = format!("ACL SETUSER app reset on >{PASSWORD} ~* +@all {right}");
        assert_eq!(redis.redis_cli(&rights.split(' ').collect::<Vec<_>>()), "OK");
        fails_for_good(&format!("{app}/1"), &[]);
    }
    fails_for_good(&format!("{}/99", url(&redis)), &["out of range"]);
}

#[test]
fn a_policy_that_can_evict_the_leases_is_reported() {
    let redis = Server::redis("--maxmemory 100mb --maxmemory-policy allkeys-lru");
    assert!(warning(&url(&redis)).contains("allkeys-lru"));
    redis.redis_cli(&["CONFIG", "SET", "maxmemory-policy", "volatile-lru"]);
    assert_eq!(warning(&url(&redis)), "");
}

#[test]
fn a_listing_passes_over_a_stale_redis_replica() {
    let master = Server::redis("");
    let replica = Server::redis(&format!("--replicaof 127.0.0.1 {} --masterauth no", master.port));
    let _holder = at(&url(&master)).build().unwrap();
    let both = Store::open(&format!("{},127.0.0.1:{}", url(&replica), master.port)).unwrap();
    assert!(both.leases().unwrap().iter().any(|lease| lease.is_held()));
}

#[test]
fn a_cluster_that_redirects_to_an_address_is_checked_by_the_name_in_the_url() {
    let tls = Certificates::with_common_name("subjectAltName=DNS:localhost");
    let [certificate, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| tls.path(name));
    let members = [(); 2].map(|()| {
        let [port, bus] = [(); 2].map(|()| servers::free_port().to_string());
        let member = Server::redis(&format!(
            "--cluster-enabled yes --cluster-port {bus} --tls-cluster yes --tls-port {port} \
             --tls-cert-file {certificate} --tls-key-file {key} --tls-ca-cert-file {ca} \
             --tls-auth-clients no"
        ));
        (member, port, bus)
    });
    let [(owner, owners_port, bus), (other, port, _)] = &members;
    owner.redis_cli(&["CLUSTER", "ADDSLOTSRANGE", "0", "16383"]);
    other.redis_cli(&["CLUSTER", "MEET", "127.0.0.1", owners_port, bus]);
    eventually("the cluster", || {
        let answers = [owner, other].map(|member| member.redis_cli(&["EXISTS", "nivis:default"]));
        (answers[0] == "0" && answers[1].contains(" 127.0.0.1:")).then_some(())
    });
    works(&format!("rediss://localhost:{port}?sslrootcert={ca}"));
}
