//! Rolling restarts behind real load balancers, with the settings in `examples/deploy`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::{self, Sender};

use super::*;

/// Sends requests on a kept connection, and tries none twice, until nobody listens to `ids`.
fn load(port: u16, path: &str, ids: &Sender<Id>) {
    let request = format!("GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer s3cret\r\n\r\n");
    let connect = || BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap());
    let mut stream = connect();
    loop {
        stream.get_mut().write_all(request.as_bytes()).unwrap();
        let head = read_head(&mut stream);
        assert!(head.starts_with("http/1.1 200"), "{head:?}");
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        stream.read_exact(&mut body).unwrap();
        let body = String::from_utf8(body).unwrap();
        if body.lines().any(|line| ids.send(line.parse().unwrap()).is_err()) {
            return;
        }
        if head.contains("connection: close") {
            stream = connect();
        }
        sleep(SECOND / 200);
    }
}

fn rolling_restart(settings: &str, balancer: fn(u16, &str) -> Server) {
    let store = tempfile::tempdir().unwrap();
    let drain = settings.split_once("`nivis serve ").unwrap().1.split('`').next().unwrap();
    // Each process has a node of its own, so an ID tells which one answered.
    let start = |port: u16, node: u64| {
        let replica =
            replica_at(port, &format!("--store {} --node {node} {drain}", store.path().display()));
        replica.await_readiness("200");
        replica
    };
    let mut replicas = [0, 1, 2].map(|node| start(free_port(), node));
    let port = free_port();
    let mut settings = settings.replace("0.0.0.0:8000", &format!("127.0.0.1:{port}"));
    for (host, replica) in (1..).zip(&replicas) {
        settings = settings.replace(&format!("10.0.0.{host}:8080"), &replica.address);
    }
    assert!(!settings.contains("0.0.0"), "an address is not on loopback: {settings}");
    let _balancer = balancer(port, &settings);

    std::thread::scope(|scope| {
        let (sender, received) = mpsc::channel();
        let clients = ["/id", "/id", "/id", "/ids?n=100"].map(|path| {
            let sender = sender.clone();
            scope.spawn(move || load(port, path, &sender))
        });
        let mut ids = Vec::new();
        let mut await_id_of = |node| {
            eventually("the balancer to use a replica", || {
                assert!(!clients.iter().any(|client| client.is_finished()), "a request failed");
                ids.extend(received.try_iter());
                ids.iter().rev().any(|&id| node_of(id) == node).then_some(())
            });
        };
        (0..3).for_each(&mut await_id_of);
        for (node, replica) in (3..).zip(&mut replicas) {
            servers::signal(replica.process.0.id(), "TERM");
            assert!(replica.process.0.wait().unwrap().success());
            *replica = start(replica.port(), node);
        }
        (3..6).for_each(await_id_of);
        assert_unique(ids);
    });
}

#[test]
fn a_rolling_restart_behind_nginx_fails_no_request() {
    rolling_restart(include_str!("../../../../../examples/deploy/nginx.conf"), Server::nginx);
}

#[test]
fn a_rolling_restart_behind_haproxy_fails_no_request() {
    rolling_restart(include_str!("../../../../../examples/deploy/haproxy.cfg"), Server::haproxy);
}
