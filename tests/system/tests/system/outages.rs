//! How long calls wait for a store that is down, or far away.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use axum::Router;
use axum::routing::get;
use tokio::runtime::Runtime;

use crate::process::Generating;
use crate::*;

const WORKERS: usize = 2;

/// A service whose handler of `/id` calls `next_id` on the runtime's threads. It answers with the
/// ID, or with `waited` or `at once` after an error.
fn service(ids: Generator) -> (Runtime, SocketAddr) {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(WORKERS).enable_all().build().unwrap();
    let make_an_id = async move || {
        let began = Instant::now();
        let failure = |_| if began.elapsed() >= SECOND { "waited" } else { "at once" }.to_owned();
        ids.next_id().map_or_else(failure, |id| id.to_string())
    };
    let app = Router::new().route("/id", get(make_an_id)).route("/health", get("alive"));
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async { axum::serve(listener, app).await });
    (runtime, address)
}

fn body(address: SocketAddr, path: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply.split_once("\r\n\r\n").unwrap().1.to_owned()
}

#[test]
fn a_tokio_service_with_20_clients_waits_once_in_a_long_outage() {
    let place = Place::new(Kind::Postgres);
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    let ids = leasing(Store::open(&url).unwrap().term(2 * SECOND)).build().unwrap();
    let (_runtime, address) = service(ids);
    for fault in [Fault::Cut, Fault::Silent] {
        let (is_over, waits) = (AtomicBool::new(false), AtomicUsize::new(0));
        let (began, mut health_checks) = (Instant::now(), Vec::new());
        thread::scope(|scope| {
            for _ in 0..20 {
                scope.spawn(|| {
                    while !is_over.load(Relaxed) && began.elapsed() < 60 * SECOND {
                        waits.fetch_add(usize::from(body(address, "/id") == "waited"), Relaxed);
                        sleep(SECOND / 20);
                    }
                });
            }
            proxy.set(fault);
            while began.elapsed() < 8 * SECOND {
                let asked = Instant::now();
                assert_eq!(body(address, "/health"), "alive");
                health_checks.push(asked.elapsed());
                sleep(SECOND / 20);
            }
            is_over.store(true, Relaxed);
        });
        health_checks.sort();
        println!("{fault:?}: the slowest health checks took {:?}", health_checks.last_chunk::<3>());
        assert!((1..=WORKERS).contains(&waits.into_inner()), "{fault:?}");
        // A quiet service does not wait again either.
        sleep(3 * SECOND);
        assert_eq!(body(address, "/id"), "at once");
        proxy.set(Fault::None);
        eventually("an ID", || body(address, "/id").parse::<Id>().ok());
        sleep(SECOND);
    }
}

#[test]
fn a_call_that_is_frozen_past_the_term_while_it_waits_for_a_tick_gets_its_id() {
    let args = "--layout time:41,node:10,seq:1,tick:10ms,epoch:2026-01-01T00:00:00Z --term 2s";
    for place in [Kind::Directory, Kind::Redis].map(Place::new) {
        let mut process = Generating::start(&place.url(), &format!("{args} --node 7"), None);
        (0..600).for_each(|_| _ = process.next());
        process.signal("STOP");
        sleep(4 * SECOND);
        process.signal("CONT");
        process.kill_after(600);
    }
}

/// A process that makes an ID every 10 ms, with a store that is 200 ms away.
fn far_from(place: &Place, clock: &FakeClock) -> (Proxy, Generating) {
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    proxy.set(Fault::Slow(SECOND / 5));
    let mut process = Generating::start(&url, "--rate 100", Some(clock));
    (0..200).for_each(|_| _ = process.next());
    (proxy, process)
}

#[test]
fn no_call_fails_when_the_clock_steps_forward_and_the_store_is_far_away() {
    thread::scope(|scope| {
        for kind in SERVERS {
            scope.spawn(move || {
                let (place, clock) = (Place::new(kind), FakeClock::ahead_by(0));
                let (_proxy, process) = far_from(&place, &clock);
                clock.set(1);
                process.kill_after(300);
            });
        }
    });
}

#[test]
fn no_call_fails_while_it_moves_after_a_step_and_an_error_names_the_jump() {
    let (mut place, clock) = (Place::new(Kind::Postgres), FakeClock::ahead_by(0));
    place.server.as_mut().unwrap().restart_on(&clock);
    let (proxy, mut process) = far_from(&place, &clock);
    let old = node_of(process.next());
    clock.set(1);
    process.until(|id| node_of(id) != old);
    proxy.set(Fault::Cut);
    clock.set(3);
    let error = process.error();
    assert!(error.contains("the clock has jumped forward by 2.0 s"), "{error}");
}
