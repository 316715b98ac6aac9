//! Clients that are idle, slow or too many.

use super::*;

#[test]
fn idle_and_slow_clients_are_cut_off_and_busy_ones_are_not() {
    let user = user();
    let server = serve(&user, "--idle-timeout 2s");
    let [mut silent, mut half, mut not_reading, mut busy] =
        ["", "GET /id HT", &LARGE.repeat(9), ""].map(|text| server.send(text));
    let mut dripping = server.send("GET /id HTTP/1.1\r\nX: ").into_inner();
    eventually("the slow client to be cut off", || {
        let reply = ask(&mut busy, ONE_ID);
        assert!(reply.status == 200 && reply.head.contains("keep-alive: timeout=2\n"), "{reply:?}");
        dripping.write_all(b"x").is_err()
    });
    assert_eq!([silent.read(&mut [0]).unwrap(), half.read(&mut [0]).unwrap()], [0, 0]);
    server.logs_limits(&["idle", "slow_headers", "unread_reply"]);
    assert!(not_reading.read_to_end(&mut Vec::new()).is_err());
}

#[test]
fn by_default_an_idle_connection_outlasts_slow_headers_and_unread_replies() {
    let user = user();
    let server = serve(&user, "");
    let [mut idle, mut unused] = [ONE_ID, ""].map(|text| server.send(text));
    // Google's balancer keeps a connection for 600 s.
    assert!(read(&mut idle).head.contains("keep-alive: timeout=620"));
    let [mut half, mut not_reading] = ["GET /id HT", LARGE].map(|text| server.send(text));
    server.logs_limits(&["slow_headers", "unread_reply"]);
    assert_eq!(half.read(&mut [0]).unwrap(), 0);
    assert!(not_reading.read_to_end(&mut Vec::new()).is_err());
    assert_eq!([ask(&mut idle, ONE_ID).status, ask(&mut unused, ONE_ID).status], [200, 200]);
}

#[test]
fn a_client_that_keeps_reading_may_take_longer_than_the_limit() {
    let user = user();
    let server = serve(&user, "--idle-timeout 2s");
    let (mut stream, mut part) = (server.send(LARGE), vec![0; 500_000]);
    for _ in 0..13 {
        stream.read_exact(&mut part).unwrap();
        sleep(SECOND / 4);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_memory_of_unread_replies_is_freed_at_the_close() {
    let user = user();
    let server = serve(&user, "--idle-timeout 1s");
    let port: u16 = server.address.rsplit(':').next().unwrap().parse().unwrap();
    let has_unsent_bytes = || {
        let sockets = std::fs::read_to_string("/proc/net/tcp").unwrap();
        sockets.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).any(|columns| {
            columns[1].ends_with(&format!(":{port:04X}")) && !columns[4].starts_with("00000000:")
        })
    };
    // The smaller replies fit the system's buffers, so the server's writes never wait.
    let mut clients = Vec::new();
    for n in [8000, 10_000, 12_000, 100_000] {
        for header in ["X: y", "Connection: close"] {
            clients.push(server.send(&format!("GET /ids?n={n} HTTP/1.1\r\n{header}\r\n\r\n")));
            clients.last().unwrap().get_ref().peek(&mut [0]).unwrap();
        }
    }
    eventually("the replies to back up", has_unsent_bytes);
    eventually("the memory to be freed", || !has_unsent_bytes());
}

/// A server that has room for 8 connections.
fn with_few_files(user: &User) -> Serving {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "ulimit -n 72 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_nivis")]);
    shell.args("serve --listen 127.0.0.1:0 --store none --node 1 --idle-timeout 1h".split(' '));
    shell.env_clear().current_dir(&user.home).stderr(Stdio::piped());
    let server = start(shell);
    server.await_readiness(200);
    server
}

#[test]
fn the_longest_idle_connection_makes_room() {
    let user = user();
    let server = with_few_files(&user);
    let mut pool: Vec<_> = (0..8).map(|_| server.send("")).collect();
    for index in [3, 0, 1, 2, 4, 5, 6, 7] {
        assert_eq!(ask(&mut pool[index], ONE_ID).status, 200);
        sleep(SECOND / 5);
    }
    assert_eq!(server.get("/live").status, 200);
    assert_eq!(pool.remove(3).read(&mut [0]).unwrap(), 0);
    assert_eq!(ask(pool.last_mut().unwrap(), ONE_ID).status, 200);
    server.logs_limits(&["connections"]);
}

#[test]
fn probes_answer_whatever_fills_the_connections() {
    for text in ["", ONE_ID, "GET /id HT", "GET /ids?n=20000&format=binary HTTP/1.1\r\n\r\n"] {
        let user = user();
        let server = with_few_files(&user);
        let _crowd: Vec<_> = (0..20).map(|_| server.send(text)).collect();
        let began = Instant::now();
        assert_eq!([server.get("/live").status, server.get("/ready").status], [200, 200]);
        assert!(began.elapsed() < 10 * SECOND, "it waited for a time limit to make room");
    }
}

#[test]
fn probes_answer_when_no_connection_is_ever_idle() {
    let user = user();
    let server = with_few_files(&user);
    let pool: Vec<_> = (0..8).map(|_| server.send("")).collect();
    let probe = thread::spawn({
        let mut probe = server.send("GET /live HTTP/1.1\r\n\r\n");
        move || read(&mut probe).status
    });
    eventually("the probe's reply", || {
        for stream in &pool {
            // One of them is closed. The replies are short, and need not be read.
            let _ = stream.get_ref().write_all(ONE_ID.as_bytes());
        }
        probe.is_finished()
    });
    assert_eq!(probe.join().unwrap(), 200);
}
