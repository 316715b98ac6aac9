//! SIGTERM, with and without a drain.

use super::*;

#[test]
fn sigterm_finishes_requests_and_releases_the_lease() {
    let user = user();
    let mut server = serve(&user, "--store {HOME}/state --node 0");
    let (_idle, mut large) = (server.send(""), server.send(LARGE));
    large.fill_buf().unwrap();
    server.terminate();
    eventually("it to stop listening", || TcpStream::connect(&server.address).is_err());
    assert_eq!(read(&mut large).body.lines().count(), 100_000);
    assert!(server.child.wait().unwrap().success());
    assert!(
        std::fs::read_to_string(user.home.path().join("state/default/node-0"))
            .unwrap()
            .contains("token=none")
    );
    let log: String = server.log.iter().collect();
    assert!(
        log.contains("event=\"released\"") && log.contains(&format!(":{}\"", server.child.id())),
        "{log}"
    );
}

#[test]
fn a_drain_turns_balancers_away_and_serves_until_a_second_signal() {
    let user = user();
    let mut server = serve(&user, "--drain 1h");
    server.await_readiness(200);
    let mut pooled = server.send("");
    assert!(!ask(&mut pooled, ONE_ID).head.contains("connection: close"));
    server.terminate();
    server.await_readiness(503);
    let last = ask(&mut pooled, ONE_ID);
    assert!(last.status == 200 && last.head.contains("connection: close"), "{last:?}");
    assert!(!last.head.contains("keep-alive") && pooled.read(&mut [0]).unwrap() == 0);
    assert_eq!(["/live", "/ids?n=5"].map(|path| server.get(path).status), [200, 200]);
    server.terminate();
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn a_drain_ends_after_its_time() {
    let user = user();
    let (mut server, began) = (serve(&user, "--drain 1s"), Instant::now());
    server.terminate();
    assert!(server.child.wait().unwrap().success() && began.elapsed() >= SECOND);
    user.run("serve --drain 15").says(2, &["with its unit"]);
    user.run("serve --drain 2h").says(2, &["1h"]);
}

#[test]
fn the_manifest_of_the_manual_fits_the_server() {
    let manifest = include_str!("../../../../examples/deploy/kubernetes.yaml");
    let after = |key: &str, end: char| {
        manifest.split_once(key).unwrap().1.split(end).next().unwrap().replace([',', '"'], "")
    };
    let args = after("args: [serve,", ']');
    let user = user().with("NIVIS_STORE", "{HOME}/state").with("NIVIS_TOKEN", "s3cret");
    let server = serve(&user, &args.replace("0.0.0.0:8080", "127.0.0.1:0"));
    let status_of =
        |probe: &str| server.get(&after(&format!("{probe}: {{ httpGet: {{ path: "), ',')).status;
    eventually("readiness", || status_of("readinessProbe") == 200);
    server.terminate();
    eventually("the drain", || status_of("readinessProbe") == 503);
    assert_eq!(status_of("livenessProbe"), 200);
    // After the drain, requests have 20 s to finish.
    let drain: u32 = after("--drain, ", 's').parse().unwrap();
    assert!(after("terminationGracePeriodSeconds: ", '\n').parse::<u32>().unwrap() > drain + 20);
}
