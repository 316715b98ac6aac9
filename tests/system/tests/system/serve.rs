//! Replicas of `nivis serve` on a real store, with clients in other languages.

mod balancers;
mod examples;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use servers::free_port;

use crate::process::{Process, nivis};
use crate::*;

/// The example in this language, from the clients' page.
fn block_of(language: &str) -> &'static str {
    let page = include_str!("../../../../examples/clients/README.md");
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

/// The head of a request or a reply, in lower case.
fn read_head(stream: &mut impl BufRead) -> String {
    let lines = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n").to_lowercase()
}

struct Replica {
    process: Process,
    address: String,
}

fn replica(url: &str) -> Replica {
    replica_at(0, &format!("--term 2s --store {url}"))
}

fn replica_at(port: u16, args: &str) -> Replica {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut command = nivis(&format!("serve --listen 127.0.0.1:{port} {args}"));
    let process = Process(
        command.env("NIVIS_TOKEN", "s3cret").stderr(log.reopen().unwrap()).spawn().unwrap(),
    );
    let address = eventually("the address", || {
        Some(
            fs::read_to_string(&log)
                .ok()?
                .split_once("listening on http://")?
                .1
                .split_once('\n')?
                .0
                .to_owned(),
        )
    });
    Replica { process, address }
}

impl Replica {
    fn port(&self) -> u16 {
        self.address.rsplit(':').next().unwrap().parse().unwrap()
    }

    fn await_readiness(&self, status: &str) {
        let mut curl = Command::new("curl");
        curl.args([
            "--noproxy",
            "*",
            "-so/dev/null",
            "-w%{http_code}",
            &format!("{}/ready", self.address),
        ]);
        eventually(status, || (servers::run(&mut curl) == status).then_some(()));
    }
}

/// It prints each ID that it gets, and a line for each 503, until its input is closed.
struct Client {
    process: Process,
    output: tempfile::NamedTempFile,
}

impl Client {
    fn start(program: &str, script: &str, replicas: &[Replica]) -> Self {
        let (output, mut command) =
            (tempfile::NamedTempFile::new().unwrap(), Command::new(program));
        command
            .arg(script)
            .args(replicas.iter().map(|replica| &replica.address))
            .env("no_proxy", "*");
        Self {
            process: Process(
                command.stdin(Stdio::piped()).stdout(output.reopen().unwrap()).spawn().unwrap(),
            ),
            output,
        }
    }

    fn lines(&self) -> Vec<String> {
        BufReader::new(File::open(&self.output).unwrap()).lines().map(Result::unwrap).collect()
    }

    /// Waits until it has printed a few more lines that are IDs, or that are not.
    fn await_more(&self, ids: bool) {
        let count = || self.lines().iter().filter(|line| line.parse::<Id>().is_ok() == ids).count();
        let wanted = count() + if ids { 3000 } else { 3 };
        eventually("the client to go on", || (count() >= wanted).then_some(()));
    }
}

#[test]
fn python_and_node_go_on_through_a_killed_replica_and_an_outage() {
    let mut postgres = Server::postgres(&[], None);
    postgres.kill();
    let mut replicas = [(); 3].map(|()| replica(&postgres.postgres_url()));
    let mut clients = [("python3", "tests/clients/ids.py"), ("node", "tests/clients/ids.mjs")]
        .map(|(program, script)| Client::start(program, script, &replicas));
    let all_get = |ids| clients.iter().for_each(|client| client.await_more(ids));
    all_get(false);

    postgres.start();
    replicas.iter().for_each(|replica| replica.await_readiness("200"));
    all_get(true);
    replicas[0].process.0.kill().unwrap();
    all_get(true);
    postgres.kill();
    replicas[1..].iter().for_each(|replica| replica.await_readiness("503"));
    all_get(false);
    postgres.start();
    all_get(true);

    let mut all = Vec::new();
    for client in &mut clients {
        drop(client.process.0.stdin.take());
        assert!(client.process.0.wait().unwrap().success());
        all.extend(
            client
                .lines()
                .iter()
                .filter(|line| *line != "unavailable")
                .map(|line| line.parse::<Id>().unwrap()),
        );
    }
    // Rounding would make neighbours equal, and the low bits even.
    assert!(all.iter().all(|id| id.as_u64() > 1 << 53 && lead_of(*id) < 2.0));
    assert!(all.iter().filter(|id| id.as_u64() % 2 == 1).count() > all.len() / 3);
    assert!(all.iter().map(|&id| node_of(id)).collect::<std::collections::HashSet<_>>().len() >= 3);
    assert_unique(all);
}

#[test]
fn a_wrong_password_ends_it() {
    let url = Server::postgres(&[], None);
    let output = nivis(&format!(
        "serve --listen 127.0.0.1:0 --store {}",
        url.postgres_url().replace(PASSWORD, "wrong-one")
    ))
    .output()
    .unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1)
            && log.contains("password is wrong")
            && !log.contains("wrong-one"),
        "{log}"
    );
}

#[test]
fn the_clients_of_the_manual_get_ids() {
    let folder = tempfile::tempdir().unwrap();
    let server = replica(folder.path().to_str().unwrap());
    server.await_readiness("200");
    // The last needs a compiler that `scripts/test` does not install.
    let clients = [
        ("sh", "ids.sh", "sh"),
        ("python", "ids.py", "python3"),
        ("js", "ids.mjs", "node"),
        ("java", "Ids.java", "javac -d . NivisClient.java && java -cp ."),
        ("go", "ids.go", "go run"),
    ];
    for file in ["nivis.mjs", "NivisClient.java"] {
        fs::copy(format!("../../examples/clients/{file}"), folder.path().join(file)).unwrap();
    }
    for (language, file, program) in
        &clients[..if std::env::var_os("ALL_CLIENTS").is_some() { 5 } else { 4 }]
    {
        let code = block_of(language);
        fs::write(folder.path().join(file), code.replace("localhost:8080", &server.address))
            .unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("{program} {file}")])
            .envs([("NIVIS_TOKEN", "s3cret"), ("no_proxy", "*")]);
        let printed = servers::run(command.current_dir(folder.path()));
        let ids: Vec<Id> =
            printed.split(|c: char| !c.is_ascii_digit()).filter_map(|id| id.parse().ok()).collect();
        assert!(ids.len() == 3 && lead_of(ids[0]).abs() < 90.0, "{language}: {printed}");
        assert_increasing(&ids);
    }
}
