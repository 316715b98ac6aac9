//! What only server stores do, and what only one of them does. Redis and PostgreSQL have
//! files of their own.

use std::sync::{Arc, Mutex};

use nivis::Clock;
use servers::Certificates;

use crate::place::etcd_call;
use crate::*;

#[test]
fn a_claim_with_1023_nodes_taken_needs_a_handful_of_round_trips() {
    for kind in SERVERS {
        let place = Place::new(kind);
        let held = |node| {
            (
                format!("node-{node}"),
                format!("format=1 ceiling=9000000000000 token={node:032x} version=1 holder=h"),
            )
        };
        place.put(&(0..1023).map(held).collect::<Vec<_>>());
        drop(leasing(place.store()).build().unwrap());
        let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
        // So that requests which are sent together are not taken for several trips.
        proxy.set(Fault::Slow(SECOND / 20));
        let ids = leasing(Store::open(&url).unwrap().timeout(20 * SECOND)).build().unwrap();
        println!("{kind:?}: {} round trips, with connecting and logging in", proxy.round_trips());
        assert_eq!(ids.status().node(), 1023);
        // Connecting and logging in, a sample, all records, a write, and a last read.
        assert!((4..=12).contains(&proxy.round_trips()), "{kind:?}");
    }
}

#[test]
fn a_silent_store_gets_one_connection_at_a_time_and_few_of_them() {
    for kind in SERVERS {
        let place = Place::new(kind);
        let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
        let ids = leasing(Store::open(&url).unwrap().term(3 * SECOND)).build().unwrap();
        for fault in [Fault::Silent, Fault::Cut] {
            proxy.set(fault);
            let (began, before) = (Instant::now(), proxy.connections().0);
            while began.elapsed() < 4 * SECOND {
                // Callers that find the lease expired must not add to the retries.
                let _ = ids.try_next_id();
                // The second is one that the proxy has not yet seen closed.
                assert!(proxy.connections().1 <= 2, "{kind:?}");
                sleep(SECOND / 1000);
            }
            let each_second = (proxy.connections().0 - before) / began.elapsed().as_secs();
            assert!(each_second <= 4, "{kind:?}, {fault:?}: {each_second}");
        }
    }
}

#[test]
fn a_slow_server_gets_more_time_unless_the_user_has_set_the_limit() {
    let place = Place::new(Kind::Etcd);
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    proxy.set(Fault::Slow(3 * SECOND));
    let fixed =
        leasing(Store::open(&url).unwrap().timeout(2 * SECOND)).build_in_background().unwrap();
    let ids = at(&url).build().unwrap();
    assert!(ids.status().failed_renewals() > 0 && !fixed.status().is_ready());
    proxy.set(Fault::None);
}

#[test]
fn etcd_and_zookeeper_go_on_when_any_one_of_three_members_is_down() {
    for scheme in ["etcd", "zk"] {
        let mut members =
            if scheme == "etcd" { Server::etcd(3, None) } else { Server::zookeeper(3) };
        let endpoints: Vec<_> =
            members.iter().map(|member| format!("127.0.0.1:{}", member.port)).collect();
        let store = Store::open(&format!("{scheme}://{}/ids", endpoints.join(",")))
            .unwrap()
            .term(10 * SECOND);
        let ids = eventually("a leader", || leasing(store.clone()).build().ok());
        for member in &mut members {
            member.kill();
            let fresh = SystemTime::now() + 10 * SECOND;
            let renewed =
                |leases: Vec<nivis::Lease>| leases.iter().any(|lease| lease.ceiling() > fresh);
            eventually("a renewal", || store.leases().is_ok_and(renewed).then_some(()));
            ids.next_id().unwrap();
            member.start();
        }
    }
}

#[test]
fn etcd_takes_client_certificates() {
    let tls = Certificates::generate();
    let etcd = Server::etcd(1, Some(&tls));
    let url = format!("etcd://127.0.0.1:{}?sslrootcert={}", etcd[0].port, tls.path("ca.crt"));
    works(&format!("{url}&sslcert={}&sslkey={}", tls.path("server.crt"), tls.path("server.key")));
    refused(at(&url), ErrorKind::StoreUnavailable, &[]);
}

#[test]
fn etcd_takes_a_password_with_rights_to_the_prefix_only() {
    let etcd = Server::etcd(1, None);
    let call = |call, json: &str| etcd_call(etcd[0].port, call, json);
    for name in ["root", "app"] {
        call("auth/user/add", &format!(r#"{{"name":"{name}","password":"{PASSWORD}"}}"#));
        call("auth/role/add", &format!(r#"{{"name":"{name}"}}"#));
        call("auth/user/grant", &format!(r#"{{"user":"{name}","role":"{name}"}}"#));
    }
    // From /nivis/ up to /nivis0.
    call(
        "auth/role/grant",
        r#"{"name":"app","perm":{"permType":"READWRITE","key":"L25pdmlzLw==","range_end":"L25pdmlzMA=="}}"#,
    );
    // Credentials can be rolled out before they are required.
    works(&format!("etcd://app:{PASSWORD}@127.0.0.1:{}", etcd[0].port));
    call("auth/enable", "{}");
    works(&format!("etcd://app:{PASSWORD}@127.0.0.1:{}", etcd[0].port));
    wrong_password(&format!("etcd://app:{PASSWORD}x@127.0.0.1:{}", etcd[0].port));
}

#[test]
fn zookeeper_keeps_out_those_without_the_password() {
    let place = Place::new(Kind::ZooKeeper);
    works(&place.url());
    let anonymous = format!("zk://127.0.0.1:{}", place.port());
    wrong_password(&anonymous);

    // But only out of that user's namespaces.
    for (url, namespace) in [(place.url().replace("nivis:", "other:"), "b"), (anonymous, "c")] {
        leasing(Store::open(&url).unwrap().namespace(namespace)).build().unwrap().close().unwrap();
    }
}

#[test]
fn a_clean_run_leaves_no_complaint_in_the_servers_log() {
    for kind in SERVERS {
        let place = Place::new(kind);
        let server = place.server.as_ref().unwrap();
        let before = server.log().len();
        // ZooKeeper answers a goodbye, and closes the connection in a second step. If the client hangs up
        // between the two steps, ZooKeeper logs an exception, also for ZooKeeper's own client. So the
        // proxy leaves the closing to ZooKeeper. A session without a goodbye then shows as "Expiring".
        let (proxy, url) =
            if kind == Kind::ZooKeeper { place.proxied(0) } else { (None, place.url()) };
        proxy.iter().for_each(|proxy| proxy.set(Fault::HidesHangUp));
        for _ in 0..10 {
            // A run in which a call reaches its time limit is not a clean run.
            works(&format!("{url}?connect_timeout=20"));
        }
        if kind == Kind::ZooKeeper {
            eventually("no connection but the one that asks", || {
                server.ask("srvr").filter(|report| report.contains("Connections: 1\n"))
            });
        }
        sleep(SECOND / 2);
        let log = server.log().split_off(before);
        let complaints = ["Exception", "Expiring", "Aborted", "ERROR", "reset by peer"];
        assert!(!complaints.iter().any(|word| log.contains(word)), "{log}");
    }
}

#[test]
fn zookeeper_gets_time_to_answer_the_goodbye() {
    let place = Place::new(Kind::ZooKeeper);
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    let Ok(nivis_stores::Place::Server(server)) = nivis_stores::parse(&url) else { unreachable!() };
    let mut session = server.session("ids", 20 * SECOND);
    session.read(None).unwrap();
    let delay = SECOND / 5;
    proxy.set(Fault::Slow(delay));
    let began = Instant::now();
    session.disconnect();
    // A slow machine can only make the wait longer.
    assert!(began.elapsed() >= delay, "hung up before the answer");
}

#[test]
fn an_etcd_without_its_gateway_is_told_how_to_turn_it_on() {
    let etcd = Server::etcd_from_a_file();
    let url = format!("etcd://127.0.0.1:{}", etcd.port);
    assert_eq!(
        refused(at(&url), ErrorKind::StoreUnavailable, &["enable-grpc-gateway"]).retry_after(),
        None
    );
}

#[test]
fn tracing_reports_claims_failures_losses_and_clock_steps() {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (log, place) = (Log::default(), Place::new(Kind::Postgres));
    let writer = log.clone();
    tracing_subscriber::fmt().with_ansi(false).with_writer(move || writer.clone()).init();
    let logged = |words: &str| {
        eventually(words, || {
            String::from_utf8_lossy(&log.0.lock().unwrap()).contains(words).then_some(())
        })
    };

    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    let (clock, dial) = Clock::manual(SystemTime::now());
    let ids = leasing(Store::open(&url).unwrap().namespace("traced").term(SECOND))
        .clock(clock)
        .holder("web-1")
        .nodes(0..2)
        .build()
        .unwrap();
    let (old, new) = (ids.status().node(), 1 - ids.status().node());
    logged(&format!(
        r#"claimed a node namespace="traced" node={old} node_count=1 holder="web-1" floor=1970-01-01T00:00:00Z ceiling=20"#,
    ));
    place
        .server
        .as_ref()
        .unwrap()
        .psql("SET search_path = nivis, public; DELETE FROM nivis_leases");
    logged(&format!(r#"had lost the record of a lease namespace="traced" node={old}"#));
    eventually("the record", || place.store().namespace("traced").leases().unwrap().pop());
    dial.set_wall(SystemTime::now() - 7777 * SECOND);
    logged("the wall clock was stepped step_ms=-77");
    proxy.set(Fault::Cut);
    logged(r#"could not be claimed or renewed namespace="traced""#);
    let _thief = eventually("the lease to run out", || {
        leasing(place.store().namespace("traced")).node(old).build().ok()
    });
    proxy.set(Fault::None);
    logged(&format!(r#"lost a node namespace="traced" node={old}"#));
    logged(&format!(r#"claimed a node namespace="traced" node={new}"#));
    let (status, last) = (ids.status(), eventually("an ID", || ids.try_next_id().ok()));
    assert_eq!([status.claims(), status.lost_leases(), status.clock_steps()], [2, 1, 1]);
    assert!(status.failed_renewals() > 0);
    drop(ids);
    let released = format!(r#"released a node namespace="traced" node={new}"#);
    logged(&released);
    let text = String::from_utf8_lossy(&log.0.lock().unwrap()).into_owned();
    for name in ["claimed", "clock_step", "renewal_failed", "lost", "record_lost", "released"] {
        assert!(text.contains(&format!("event={name:?}")), "{name}");
    }
    // The log says who made the ID.
    let released = text.lines().rfind(|line| line.contains(&released)).unwrap();
    let [floor, ceiling] = ["floor=", "ceiling="].map(|name| {
        let time = released.split(' ').find_map(|field| field.strip_prefix(name)).unwrap();
        SystemTime::try_from(time.parse::<jiff::Timestamp>().unwrap()).unwrap()
    });
    assert!(
        node_of(last) == new
            && (floor..ceiling).contains(&Layout::DEFAULT.decode(last).unwrap().time()),
        "{released}"
    );
    assert!(!String::from_utf8_lossy(&log.0.lock().unwrap()).contains(PASSWORD));
}
