//! More requests than the server can answer. The layout sets the capacity, and not the processor.

use std::net::Shutdown;

use super::*;

/// IDs a second: 512 in each tick of 50 ms.
const CAPACITY: u32 = 10_240;

fn narrow_server() -> Serving {
    let server = serve(&user(), "--store none --node 1 --layout time:41,node:10,seq:9,tick:50ms");
    server.await_readiness(200);
    server
}

fn batch(n: u32) -> String {
    format!("GET /ids?n={n} HTTP/1.1\r\n\r\n")
}

/// Starts a batch of about 8 s, and waits until the server is at work on it.
fn long_batch(server: &Serving) -> BufReader<TcpStream> {
    let stream = server.send(&batch(80_000));
    eventually("a full tick", || {
        !server
            .get("/metrics")
            .body
            .contains("nivis_full_tick_waits_total{generator=\"default\"} 0")
    });
    stream
}

/// Asks for one and a half times the capacity, from clients that give up after 2 s.
fn overload(n: u32) {
    const SECONDS: u32 = 8;
    let (server, requests) = (narrow_server(), SECONDS * CAPACITY * 3 / 2 / n);
    let (began, mut clients) = (Instant::now(), Vec::new());
    for index in 0..requests {
        sleep((SECOND * SECONDS * index / requests).saturating_sub(began.elapsed()));
        let mut stream = server.send(&batch(n));
        stream.get_ref().set_read_timeout(Some(2 * SECOND)).unwrap();
        clients.push(thread::spawn(move || stream.fill_buf().is_ok().then(|| read(&mut stream))));
    }
    let replies: Vec<_> = clients.into_iter().filter_map(|client| client.join().unwrap()).collect();
    let (served, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
    let ids: std::collections::HashSet<_> =
        served.iter().flat_map(|reply| reply.body.lines()).collect();
    assert_eq!(ids.len(), served.len() * n as usize);
    assert!(ids.len() as u32 >= SECONDS * CAPACITY * 9 / 10, "{} IDs", ids.len());
    assert!(refused.iter().all(|reply| reply.status == 503 && reply.body.contains("add replicas")));
    // A third are too many, and a second's worth of those wait. None gives up, unless the machine stalls.
    let gave_up = requests as usize - replies.len();
    assert!(
        refused.len() as u32 >= requests / 8 && gave_up as u32 <= requests / 20,
        "{gave_up} gave up"
    );
    server.logs_limits(&["capacity"]);
}

#[test]
fn an_overload_of_large_batches_leaves_its_capacity_whole() {
    overload(2000);
}

#[test]
fn an_overload_of_small_batches_leaves_its_capacity_whole() {
    overload(500);
}

#[test]
fn small_requests_pass_a_large_batch_and_another_large_one_is_refused_at_once() {
    let server = narrow_server();
    let mut large = long_batch(&server);
    let refused = server.get("/ids?n=2000");
    assert!(refused.status == 503 && refused.head.contains("retry-after: 1"), "{}", refused.head);
    let last_of = |reply: Reply| reply.body.lines().last().unwrap().parse::<Id>().unwrap();
    let small = ["/id", "/ids?n=10"].map(|path| last_of(server.get(path)));
    let last = last_of(read(&mut large));
    assert!(small.iter().all(|id| *id < last));
}

#[test]
fn a_large_batch_is_refused_at_once_while_small_ones_take_all_the_capacity() {
    let server = narrow_server();
    let _small: Vec<_> = (0..20).map(|_| server.send(&batch(1000).repeat(10))).collect();
    server.logs_limits(&["capacity"]);
    // One that was let in would wait for 10 s.
    let mut stream = server.send(&batch(90_000));
    stream.get_ref().set_read_timeout(Some(4 * SECOND)).unwrap();
    assert_eq!(read(&mut stream).status, 503);
}

#[test]
fn a_batch_that_the_layout_cannot_make_in_time_is_refused_at_once() {
    let server = serve(&user(), "--store none --node 1 --layout time:41,node:10,seq:12,tick:1s");
    assert_eq!(server.get("/ids?n=100000").status, 503);
    assert!(
        server
            .get("/metrics")
            .body
            .contains("nivis_full_tick_waits_total{generator=\"default\"} 0")
    );
}

#[test]
fn work_stops_for_a_client_that_has_left() {
    let (server, began) = (narrow_server(), Instant::now());
    drop(long_batch(&server));
    eventually("room for a batch", || server.get("/ids?n=1025").status == 200);
    assert!(began.elapsed() < 7 * SECOND, "it made the whole of the abandoned batch");
}

/// As `nc -N` does.
#[test]
fn a_client_that_only_ends_its_input_gets_its_replies() {
    let server = narrow_server();
    let mut stream = server.send(&batch(3000).repeat(2));
    stream.get_ref().shutdown(Shutdown::Write).unwrap();
    for reply in [read(&mut stream), read(&mut stream)] {
        assert!(reply.head.starts_with("http/1.1 200 ok\n"), "{}", reply.head);
        assert_eq!(reply.body.lines().count(), 3000);
    }
}
