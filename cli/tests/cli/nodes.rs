//! `nodes` and `reserve`.

use crate::*;

#[test]
fn nodes_keeps_its_form() {
    let args = "nodes --namespace directory-1";
    let run = |args: &str| {
        user()
            .command(args)
            .env("NIVIS_STORE", std::path::absolute("../tests/samples").unwrap())
            .output()
            .map(|output| String::from_utf8(output.stdout))
            .unwrap()
            .unwrap()
    };
    assert_eq!(
        run(args),
        "node  holder    ceiling                   state\n\
         0     web-0:41  2027-01-15T08:00:01.000Z  free\n\
         1     web-1:42  2027-01-15T08:00:10.000Z  free\n"
    );
    let json = run(&format!("{args} --json"));
    assert_eq!(
        json.lines().next(),
        Some(
            r#"{"node":0,"holder":"web-0:41","ceiling":"2027-01-15T08:00:01.000Z","state":"free"}"#
        )
    );
    user().run("nodes").says(0, &["no node"]);
    user().run("nodes --store {HOME}/typo").says(1, &["typo"]);
}

#[test]
fn nodes_are_reserved_listed_and_given_back() {
    user().run("reserve --node 0 --label db").says(2, &["no store is set"]);
    let user = user().with("NIVIS_STORE", "{HOME}/leases");
    let last = user.run("generate --node 0").ok();
    let made =
        serde_json::from_str::<serde_json::Value>(&user.pipe("decode --json", &last).ok()).unwrap();
    let place = format!("the directory {}/leases, namespace default", user.home.path().display());
    let reserved = user.run("reserve --node 0 --label db").ok();
    let start =
        format!("node 0: now reserved as db in {place}; used before, so safe only for IDs from ");
    let safe_from = reserved.strip_prefix(&start).unwrap();
    assert!(safe_from > made["time"].as_str().unwrap());
    assert_eq!(
        user.run("reserve --node 0 --label db").ok(),
        reserved.replace(": now", ": already")
    );
    assert_eq!(
        user.run("reserve --nodes 1-2 --label old").ok(),
        format!("nodes 1 to 2: now reserved as old in {place}; never leased before\n")
    );
    let listing = user.run("nodes").ok();
    assert_eq!(
        listing.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["0", "db", &safe_from[..24], "reserved"]
    );
    user.run("generate --node 0").says(1, &["reservations", "db"]);

    for (args, code, words) in [
        ("--nodes 0-9 --label other", 1, "node 0 is reserved as \"db\""),
        ("--node 1024 --label x", 2, "0 to 1023"),
        ("--nodes 9-3 --label x", 2, "lowest first"),
        ("--nodes 0-1024 --layout baidu --label x", 2, "at most 1024"),
        ("--node 5 --label two~words", 2, "without spaces"),
        ("--node 5 --store none --label x", 2, "needs a store"),
        ("--label x", 2, "--node"),
        ("--node 5", 2, "--label"),
    ] {
        user.run(&format!("reserve {args}")).says(code, &[words]);
    }
    assert_eq!(user.run("nodes").ok(), listing);
    assert_eq!(
        user.run("reserve --release --nodes 0-1").ok(),
        format!("nodes 0 to 1: gave back 2 reservations in {place}\n")
    );
    assert!(user.run("reserve --release --node 0").ok().contains("gave back 0 reservations"));
    user.run("generate --node 0").ok();
}
