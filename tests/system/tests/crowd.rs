//! Many processes that start together. It is a test program of its own, and takes one store at a
//! time, since a crowd would starve any test beside it.

#[allow(dead_code, reason = "the other test program uses the rest")]
#[path = "system/place.rs"]
mod place;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use place::{Kind, Place, for_every_store};
use servers::{Fault, PASSWORD};

for_every_store!(
    four_hundred_get_a_node_at_about_the_cost_of_forty,
    four_hundred_get_a_node_from_an_overloaded_server
);

static ALONE: Mutex<()> = Mutex::new(());

fn four_hundred_get_a_node_at_about_the_cost_of_forty(place: Place) {
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    let few = requests_of_a_crowd(&Place::new(place.kind), 40);
    let many = requests_of_a_crowd(&place, 400);
    // Ten times as many is linear, and a hundred times is what a race for one node costs. The
    // rest allows for the checks of those who already hold a node, and for a noisy machine.
    // A directory counts no requests.
    let is_counted = place.server.is_some();
    assert!(
        !is_counted || (few >= 40 && (400..=25 * few).contains(&many)),
        "{few} for 40, {many} for 400"
    );
    if place.kind == Kind::Redis {
        let sent = redis_figure(&place, "stats", "total_net_output_bytes:");
        println!("Redis sent {:.1} MiB", sent as f64 / f64::from(1 << 20));
        assert!(sent < 60 << 20);
    }
}

/// Alone, a claim would be done well within its time limit. Together they are far too many for it.
fn four_hundred_get_a_node_from_an_overloaded_server(place: Place) {
    let (Some(proxy), url) = place.proxied(0) else {
        // A directory has no time limit that a crowd could pass.
        return assert_eq!(place.kind, Kind::Directory);
    };
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    proxy.set(Fault::Overloaded(Duration::from_millis(6)));
    let took = time_of_a_crowd(&url, 400, || ());
    println!("{:?}, overloaded: {} round trips, {took:.1?}", place.kind, proxy.round_trips());
}

fn requests_of_a_crowd(place: &Place, size: usize) -> u64 {
    let mut before = 0;
    let took = time_of_a_crowd(&place.url(), size, || before = requests(place));
    let requests = requests(place) - before;
    println!("{:?}: {size} claimants, {requests} requests, {took:.1?}", place.kind);
    requests
}

/// Checks that each gets a node of its own.
fn time_of_a_crowd(url: &str, size: usize, when_ready: impl FnOnce()) -> Duration {
    let (wait, start) = io::pipe().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_claimant"));
    command.arg(url).stdout(Stdio::piped());
    let spawn = |_| command.stdin(wait.try_clone().unwrap()).spawn().unwrap();
    let mut crowd: Vec<_> = (0..size).map(spawn).collect();
    let mut outputs: Vec<_> = crowd
        .iter_mut()
        .map(|child| BufReader::new(child.stdout.take().unwrap()).lines())
        .collect();
    let mut next_lines =
        || outputs.iter_mut().filter_map(|lines| lines.next()?.ok()).collect::<BTreeSet<_>>();
    next_lines();

    when_ready();
    let began = Instant::now();
    drop(start);
    let (answers, took) = (next_lines(), began.elapsed());
    crowd.iter_mut().for_each(|child| child.kill().unwrap());
    crowd.iter_mut().for_each(|child| _ = child.wait().unwrap());
    let (nodes, errors): (Vec<_>, Vec<_>) =
        answers.iter().partition(|answer| answer.parse::<u64>().is_ok());
    assert_eq!(nodes.len(), size, "{errors:#?}");
    took
}

/// How many requests the server has had, by its own count. A directory has no such count.
fn requests(place: &Place) -> u64 {
    let Some(server) = &place.server else { return 0 };
    match place.kind {
        Kind::Redis => redis_figure(place, "commandstats", "cmdstat_eval:calls="),
        Kind::Postgres => {
            // A backend adds its counts when it ends.
            let others = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'nivis'";
            servers::eventually("the backends to end", || {
                (server.psql(others) == "0").then_some(())
            });
            let sum = "SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database";
            server.psql(sum).parse().unwrap()
        }
        Kind::MySql => {
            figure(&server.mysql_cli("SHOW GLOBAL STATUS LIKE 'Questions'"), "Questions\t")
        }
        Kind::Etcd => figure(
            &server.ask("GET /metrics HTTP/1.0\r\n\r\n").unwrap(),
            r#"started_total{grpc_method="Txn",grpc_service="etcdserverpb.KV",grpc_type="unary"} "#,
        ),
        _ => figure(&server.ask("srvr").unwrap(), "Received: "),
    }
}

fn redis_figure(place: &Place, section: &str, label: &str) -> u64 {
    figure(&place.server.as_ref().unwrap().redis_cli(&["-a", PASSWORD, "INFO", section]), label)
}

/// The number after `label`; 0 if the server has not counted any yet.
fn figure(report: &str, label: &str) -> u64 {
    let digits = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse();
    report.split_once(label).map_or(0, |(_, rest)| digits(rest).unwrap())
}
