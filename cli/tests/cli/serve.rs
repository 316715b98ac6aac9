//! `nivis serve`, through plain sockets. `tests/system` has replicas, real clients and outages.

mod limits;
mod load;
mod stopping;

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use nivis::{Format, Id, Layout};

use crate::*;

const SECOND: Duration = Duration::from_secs(1);
/// It only ends a failing test.
const TOO_LONG: Duration = Duration::from_secs(60);
const ONE_ID: &str = "GET /id HTTP/1.1\r\n\r\n";
/// Its reply has 6.5 MB.
const LARGE: &str = "GET /ids?n=100000&format=binary HTTP/1.1\r\n\r\n";

struct Serving {
    child: Child,
    address: String,
    /// What it prints after it has begun to listen.
    log: Receiver<String>,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    /// In lower case.
    head: String,
    body: String,
}

fn serve(user: &User, args: &str) -> Serving {
    let listen = if args.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
    let has_store =
        args.contains("--store") || user.env.iter().any(|(name, _)| *name == "NIVIS_STORE");
    let store = if has_store { "" } else { "--store local" };
    start(user.command(&format!("serve {listen} {store} {args}")))
}

fn start(mut command: Command) -> Serving {
    let mut child = command.spawn().unwrap();
    let (lines, (sender, log)) =
        (BufReader::new(child.stderr.take().unwrap()).lines(), mpsc::channel());
    thread::spawn(move || lines.map(Result::unwrap).try_for_each(|line| sender.send(line)));
    let mut said = String::new();
    while !said.contains("listening on") {
        said += &log.recv().unwrap_or_else(|_| panic!("{said}"));
    }
    let address = format!("127.0.0.1:{}", said.rsplit(':').next().unwrap());
    Serving { child, address, log }
}

impl Serving {
    fn send(&self, text: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(TOO_LONG)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        BufReader::new(stream)
    }

    fn get_with(&self, path: &str, header: &str) -> Reply {
        let reply =
            read(&mut self.send(&format!("GET {path} HTTP/1.1\r\nHost: x\r\n{header}\r\n\r\n")));
        assert!(reply.head.contains("cache-control: no-store"), "{reply:?}");
        reply
    }

    fn get(&self, path: &str) -> Reply {
        self.get_with(path, "Accept: */*")
    }

    fn await_readiness(&self, status: u16) {
        eventually("/ready to change", || self.get("/ready").status == status);
    }

    /// Waits until the log has named each of these limits.
    #[track_caller]
    fn logs_limits(&self, names: &[&str]) {
        let mut log = String::new();
        while !names.iter().all(|name| log.contains(&format!("limit=\"{name}\""))) {
            let Ok(line) = self.log.recv_timeout(TOO_LONG) else { panic!("{names:?}: {log}") };
            log += &line;
        }
    }

    fn terminate(&self) {
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", self.child.id())])
            .status()
            .unwrap();
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[track_caller]
fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < TOO_LONG, "gave up waiting for {what}");
        sleep(SECOND / 50);
    }
}

/// Sends another request on a connection.
fn ask(stream: &mut BufReader<TcpStream>, request: &str) -> Reply {
    stream.get_mut().write_all(request.as_bytes()).unwrap();
    read(stream)
}

fn read(stream: &mut BufReader<TcpStream>) -> Reply {
    let lines = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let len = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; len.parse().unwrap()];
    stream.read_exact(&mut body).unwrap();
    Reply { status: head[9..12].parse().unwrap(), head, body: String::from_utf8(body).unwrap() }
}

#[test]
fn ids_increase_through_every_route_and_form() {
    for layout in ["default", "sonyflake", "js-safe"] {
        let user = user();
        let server = serve(&user, &format!("--layout {layout} --nodes 5-5"));
        let mut ids: Vec<Id> = vec![server.get("/id").body.parse().unwrap()];
        for (n, format) in [
            (1, Format::Decimal),
            (2, Format::Hex),
            (1024, Format::Base62),
            (5000, Format::Decimal),
        ] {
            let path = format!("/ids?n={n}&format={format}");
            let json = server.get_with(&path, "Accept: application/json, text/plain, */*");
            assert!(json.head.contains("content-type: application/json"));
            let (array, lines) =
                (serde_json::from_str::<Vec<String>>(&json.body).unwrap(), server.get(&path).body);
            assert!(array.len() == n && lines.matches('\n').count() == n);
            ids.extend(
                array
                    .iter()
                    .map(String::as_str)
                    .chain(lines.lines())
                    .map(|text| Id::parse(text, format).unwrap()),
            );
        }
        let single = server.get_with("/id?format=padded", "Accept: application/json").body;
        ids.push(
            Id::parse(&serde_json::from_str::<String>(&single).unwrap(), Format::Padded).unwrap(),
        );
        ids.push(
            server
                .get_with("/id", "Accept: text/plain, application/json;q=0.5")
                .body
                .parse()
                .unwrap(),
        );
        assert!(ids.is_sorted_by(|a, b| a < b));
        let layout: Layout = layout.parse().unwrap();
        assert!(ids.iter().all(|&id| layout.decode(id).unwrap().node() == 5));
    }
}

#[test]
fn a_bad_request_is_refused_with_the_reason() {
    let user = user();
    let server = serve(&user, "");
    for n in ["100001", "0", "-1", "+1", "1e3", "", "99999999999999999999999"] {
        let reply = server.get(&format!("/ids?n={n}"));
        assert!(reply.status == 400 && reply.body.contains("1 to 100000"), "{reply:?}");
    }
    for (path, status, word) in [
        ("/ids", 400, "n is missing"),
        ("/ids?n=1&n=2", 400, "once"),
        ("/ids?count=5", 400, "\"count\""),
        ("/id?n=5", 400, "/ids"),
        ("/id?format=octal", 400, "base32"),
        ("/", 404, "/ids"),
    ] {
        let reply = server.get(path);
        assert!(reply.status == status && reply.body.contains(word), "{reply:?}");
    }
    assert_eq!(read(&mut server.send("POST /id HTTP/1.1\r\n\r\n")).status, 405);
    assert_eq!(server.get_with("/id", "Content-Length: 9999999999").status, 413);
    let endless = format!("GET /id HTTP/1.1\r\nCookie: {}", "x".repeat(17_000));
    assert_eq!(read(&mut server.send(&endless)).status, 431);
    server.logs_limits(&["request_body", "header_size"]);
    assert_eq!(server.get("/ids?n=100000").body.lines().count(), 100_000);
}

#[test]
fn a_token_guards_all_but_the_probes() {
    let (from_variable, from_file) = (user().with("NIVIS_TOKEN", "s3cret"), user());
    std::fs::write(from_file.home.path().join("token"), "\u{feff}s3cret\r\n").unwrap();
    for server in [serve(&from_variable, ""), serve(&from_file, "--token-file token")] {
        for path in ["/id", "/ids?n=1", "/metrics"] {
            for wrong in [
                "X: y",
                "Authorization: Bearer s3cre",
                "Authorization: Basic s3cret",
                "Authorization: Bearer",
            ] {
                let reply = server.get_with(path, wrong);
                assert!(reply.status == 401 && reply.head.contains("www-authenticate: bearer"));
            }
            assert_eq!(server.get_with(path, "authorization: bearer s3cret").status, 200);
        }
        assert_eq!([server.get("/ready").status, server.get("/live").status], [200, 200]);
    }
    user().with("NIVIS_TOKEN", "").run("serve --store local").says(2, &["NIVIS_TOKEN is empty"]);
    assert!(
        !user()
            .with("NIVIS_TOKEN", "'s3cret'")
            .run("serve --store local")
            .says(2, &["quotes"])
            .err
            .contains("s3cret")
    );
}

#[test]
fn it_needs_a_store_and_beyond_loopback_a_token() {
    user().run("serve --listen 127.0.0.1:0").says(2, &["no store is set", "NIVIS_STORE"]);
    user().run("serve --listen 0.0.0.0:0 --store local").says(2, &["NIVIS_TOKEN", "--no-token"]);
    for (user, args, status) in [
        (user().with("NIVIS_TOKEN", "t"), "--listen 0.0.0.0:0", 401),
        (user(), "--listen 0.0.0.0:0 --no-token", 200),
        (user(), "--listen localhost:0", 200),
    ] {
        let server = serve(&user, args);
        server.await_readiness(200);
        assert_eq!(server.get("/id").status, status);
    }
}

#[test]
fn it_waits_for_a_node_and_ends_on_a_lasting_failure() {
    let user = user();
    let first = serve(&user, "--store {HOME}/state --node 3");
    let last: Id = first.get("/id").body.parse().unwrap();
    let second = serve(&user, "--store {HOME}/state --node 3");
    for reply in ["/id", "/ids?n=5", "/ready"].map(|path| second.get(path)) {
        assert!(reply.status == 503 && reply.head.contains("retry-after: 1"), "{reply:?}");
    }
    assert!(second.get("/metrics").body.contains("nivis_ready{generator=\"default\"} 0"));
    user.run(&format!("serve --store local --listen {}", first.address))
        .says(1, &["cannot listen"]);
    user.run("serve --listen 127.0.0.1:0 --store {HOME}/state --layout twitter")
        .says(1, &["another namespace"]);
    first.terminate();
    second.await_readiness(200);
    assert!(second.get("/id").body.parse::<Id>().unwrap() > last);
}

#[test]
fn the_node_count_comes_from_its_variable_unless_the_flag_is_given() {
    for (flag, node) in [("--nodes 9-30", 16), ("--node-count 16 --nodes 17-50", 32)] {
        let user = user().with("NIVIS_NODE_COUNT", "8");
        let server = serve(&user, flag);
        server.get("/id");
        let line = format!("nivis_node{{generator=\"default\"}} {node}\n");
        assert!(server.get("/metrics").body.contains(&line), "{flag}");
    }
}

#[test]
fn the_metrics_are_those_of_the_manual() {
    let user = user();
    let server = serve(&user, "--namespace orders --nodes 9-17 --node-count 4");
    server.get("/id");
    let text = server.get("/metrics").body;
    for line in [
        "nivis_ready{} 1",
        "nivis_node{} 12",
        "nivis_claims_total{} 1",
        "nivis_store_error{} 0",
        "# TYPE nivis_lost_leases_total counter",
    ] {
        assert!(text.contains(&line.replace("{}", "{generator=\"orders\"}")), "{line} {text}");
    }
    let names = |text: &str| -> std::collections::BTreeSet<String> {
        text.split(|c: char| !c.is_alphabetic() && c != '_')
            .filter(|word| word.starts_with("nivis_"))
            .map(str::to_owned)
            .collect()
    };
    let manual =
        include_str!("../../../docs/production.md").split("## Metrics and alerts").nth(1).unwrap();
    assert_eq!(names(&text), names(manual.split("\n## ").next().unwrap()));
}
