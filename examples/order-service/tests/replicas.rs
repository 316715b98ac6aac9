//! Three replicas on one database, with a client in JavaScript.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nivis::{Layout, Store};
use servers::Server;

struct Replica(Child);

impl Replica {
    fn start(postgres: &Server) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_order-service"));
        command
            .env("DATABASE_URL", postgres.postgres_url())
            .env("NIVIS_STORE", postgres.postgres_url())
            .env("NIVIS_NAMESPACE", "orders")
            .env("NIVIS_KEY", "7".repeat(32))
            .env("LISTEN", "127.0.0.1:0");
        Self(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    fn address(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn javascript_gets_every_id_exact_while_a_replica_is_killed() {
    let postgres = Server::postgres(&[], None);
    let mut replicas = [(); 3].map(|()| Replica::start(&postgres));
    let addresses = replicas.each_mut().map(Replica::address);
    let seen = servers::run(
        Command::new("node")
            .arg("tests/client.mjs")
            .arg(replicas[0].0.id().to_string())
            .args(addresses),
    );

    let stored = postgres.psql("SELECT id, item FROM orders");
    let (seen, stored): (HashSet<_>, HashSet<_>) =
        (seen.lines().collect(), stored.lines().collect());
    assert!(seen.len() == 3000 && seen.is_subset(&stored));
    let ids: Vec<nivis::Id> =
        seen.iter().map(|row| row.split_once('|').unwrap().0.parse().unwrap()).collect();
    assert!(ids.iter().all(|id| id.as_u64() > 1 << 53));
    assert_eq!(
        ids.iter()
            .map(|&id| Layout::DEFAULT.decode(id).unwrap().node())
            .collect::<HashSet<_>>()
            .len(),
        3
    );
    assert!(
        !std::fs::read_to_string(postgres.folder().join("log")).unwrap().contains("orders_pkey")
    );

    // Those that stop gracefully give their nodes back; the killed one's is still held.
    for replica in &mut replicas[1..] {
        servers::signal(replica.0.id(), "TERM");
        assert!(replica.0.wait().unwrap().success());
    }
    let leases =
        Store::open(&postgres.postgres_url()).unwrap().namespace("orders").leases().unwrap();
    assert_eq!(leases.iter().filter(|lease| lease.is_held()).count(), 1);
}

#[test]
#[ignore = "a measurement: cargo test --release -p order-service -- --ignored --nocapture"]
fn under_wrk() {
    let postgres = Server::postgres(&[], None);
    let mut replica = Replica::start(&postgres);
    let (url, script) =
        (format!("http://{}/orders", replica.address()), postgres.folder().join("post.lua"));
    let post = r#"wrk.method, wrk.body, wrk.headers["Content-Type"] = "POST", '{"item":"tea"}', "application/json""#;
    std::fs::write(&script, post).unwrap();
    let report = servers::run(
        Command::new("wrk").args(["-t1", "-c16", "-d20s", "--latency", &url, "-s"]).arg(script),
    );
    assert!(!report.contains("Non-2xx") && !report.contains("Socket errors"), "{report}");
    // User and system time, in hundredths of a second.
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", replica.0.id())).unwrap();
    let busy: f64 =
        stat.split(' ').skip(13).take(2).map(|field| field.parse::<f64>().unwrap()).sum();
    let orders: f64 = postgres.psql("SELECT count(*) FROM orders").parse().unwrap();
    println!("{report}\nThe service's processor time per order: {:.0} µs", busy * 1e4 / orders);
}
