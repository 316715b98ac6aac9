//! Restarts, losses, growth and reservations that happen together, to processes of the command.

use std::thread;

use crate::process::{Build, nivis};
use crate::writer::{NARROW, Writer, assert_apart};
use crate::*;

const TRUNCATE: &str = "SET search_path = nivis, public; TRUNCATE nivis_leases";

fn quiet(count: usize, url: &str, args: &str) -> Vec<Writer> {
    let start = |_| Writer::start(Build::PRESENT, url, &format!("--rate 1000 {args}"));
    let writers: Vec<_> = (0..count).map(start).collect();
    writers.iter().for_each(Writer::wait_for_more);
    writers
}

fn grown(url: &str) -> Writer {
    let writer = Writer::start(Build::PRESENT, url, "");
    writer.wait_for_growth();
    writer
}

fn long_in_use(kind: Kind) -> Place {
    let place = Place::new(kind);
    quiet(1, &place.url(), "");
    place.settle();
    place
}

/// A standby that has what the server has now, and hears nothing more.
fn lagging_standby(place: &Place) -> Server {
    let standby =
        Server::postgres_standby(place.server.as_ref().unwrap(), servers::free_port(), &[]);
    standby.psql("SELECT pg_promote()");
    standby
}

#[test]
fn busy_generators_after_a_restart_and_then_a_loss() {
    let run = |is_a_failover: bool| {
        let mut place = long_in_use(Kind::Postgres);
        let standby = is_a_failover.then(|| lagging_standby(&place));
        let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
        let first = grown(&url);
        place.crash();
        place.restart();
        sleep(20 * SECOND);
        first.wait_for_growth();
        proxy.set(Fault::Cut);
        let url = standby.as_ref().map_or(place.url(), Server::postgres_url);
        place.server.as_ref().unwrap().psql(TRUNCATE);
        let second = grown(&url);
        sleep(2 * SECOND);
        assert_apart(vec![first, second]);
    };
    thread::scope(|scope| [true, false].map(|it| scope.spawn(move || run(it))).len());
}

#[test]
fn ten_start_in_a_new_namespace_and_ten_more_after_a_loss() {
    let place = Place::new(Kind::Postgres);
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    let mut all = quiet(10, &url, "");
    sleep(30 * SECOND);
    proxy.set(Fault::Cut);
    place.server.as_ref().unwrap().psql(TRUNCATE);
    all.extend(quiet(10, &place.url(), ""));
    assert_apart(all);
}

#[test]
fn a_failover_and_then_a_restart_of_the_new_primary() {
    let mut place = long_in_use(Kind::Postgres);
    let mut standby = lagging_standby(&place);
    let mut all = quiet(10, &place.url(), "");
    place.crash();
    all.extend(quiet(2, &standby.postgres_url(), ""));
    standby.kill();
    standby.start();
    all.extend(quiet(10, &standby.postgres_url(), ""));
    assert_apart(all);
}

#[test]
fn reservations_outlive_an_empty_restart_of_redis() {
    let mut redis = Server::redis("");
    let url = format!("redis://127.0.0.1:{}", redis.port);
    let reserve = |nodes: &str| {
        servers::run(&mut nivis(&format!(
            "reserve --store {url} --layout {NARROW} --nodes {nodes} --label hutool"
        )))
    };
    // The second part lies in the lane that growth uses.
    let _ = [reserve("0-31"), reserve("96-111")];
    let first = grown(&url);
    redis.kill();
    redis.start();
    let second = grown(&url);
    let reserved = || redis.redis_cli(&["HVALS", "nivis:default"]).matches("reserved:").count();
    eventually("the reservations", || (reserved() == 48).then_some(()));
    reserve("0-31");
    let nodes = assert_apart(vec![first, second]);
    assert!(nodes.iter().all(|node| *node >= 32 && !(96..112).contains(node)), "{nodes:?}");
}

#[test]
fn a_small_pool_on_a_new_redis_that_is_flushed_and_then_restarts_empty() {
    let mut redis = Server::redis("");
    let url = format!("redis://127.0.0.1:{}", redis.port);
    let start = |count| quiet(count, &url, "--nodes 0-7 --term 6s");
    let mut all = start(3);
    redis.redis_cli(&["FLUSHALL"]);
    all.extend(start(1));
    sleep(5 * SECOND);
    redis.kill();
    redis.start();
    all.extend(start(1));
    assert_apart(all);
}
