//! What a new user tries first, and a careless one next. None of it may repeat an ID.

use std::collections::HashSet;
use std::fs;

use crate::*;

const DATES: &str = "2026-02-03\n2026-02-03\n2026-02-04\n";

fn with_a_store() -> User {
    user().with("NIVIS_STORE", "{HOME}/leases")
}

#[test]
fn users_start_at_different_nodes_and_each_keeps_its_own() {
    let users = [(); 12].map(|()| user());
    let nodes = || users.each_ref().map(|user| node_of(&user.run("generate").ok()));
    let first = nodes();
    // In a container they share 32 nodes. Fewer than five then come about once in a million runs.
    assert!(HashSet::from(first).len() > 4, "{first:?}");
    assert_eq!(nodes(), first);
}

#[test]
fn the_default_directory_of_format_1_opens_and_keeps_its_node() {
    let user = user();
    let folder = "nivis/time41at22-seq12at0-tick1000-epoch1767225600000000/default";
    let folder = user.home.path().join(folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("layout"), include_str!("../../../tests/samples/directory-1/layout"))
        .unwrap();
    let [first, second] = [(); 2].map(|()| node_of(&user.run("generate").ok()));
    assert!(first == second && !folder.join("start").exists());
    assert!(folder.join(format!("node-{first}")).exists());
}

#[test]
fn only_a_url_an_absolute_path_local_or_none_is_a_store() {
    let user = user().with("HOME", "{HOME}");
    let run = |store: &str| {
        let output = user.command("generate").env("NIVIS_STORE", store).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && !notes.contains("hunter2"), "{store}: {notes}");
        notes
    };
    for store in [
        "host=db user=app password=hunter2 dbname=shop",
        "Server=db;Database=shop;Pwd=hunter2",
        "jdbc:postgresql://db/shop?password=hunter2",
        "app:hunter2@tcp(db)/shop",
        "//app:hunter2@db/shop",
        "db.example.com/shop",
        "$(DATABASE_URL)",
        "Local",
    ] {
        run(store);
    }
    for (store, meant) in [("redis.default", "redis.default"), ("None", "None"), ("./a", "a")] {
        let notes = run(store);
        assert!(
            notes.contains("URL")
                && notes.trim().ends_with(&format!("{}{meant}", std::path::MAIN_SEPARATOR)),
            "{notes}"
        );
    }
    assert!(!run("~/leases").contains("~/leases"));
    assert_eq!(user.home.path().read_dir().unwrap().count(), 0);
    // As a file of variables has them, if it was saved on Windows.
    for store in ["local\r", "{HOME}/leases\r"] {
        crate::user().with("NIVIS_STORE", store).run("generate").ok();
    }
}

#[test]
fn in_a_pod_the_store_must_be_named() {
    let user = user().with("KUBERNETES_SERVICE_HOST", "set");
    user.run("generate").says(2, &["Kubernetes", "NIVIS_STORE"]);
    user.run("generate --store {HOME}/leases").ok();
}

#[test]
fn making_the_sql_reserves_its_node() {
    user().run("layout --sql postgres --node 9").says(2, &["no store is set"]);
    let user = with_a_store();
    let sql = |args: &str| user.run(&format!("layout --sql postgres {args}"));
    let store = nivis::Store::dir(user.home.path().join("leases"));
    let held =
        nivis::Generator::builder(nivis::Layout::DEFAULT).store(store).node(5).build().unwrap();
    assert_eq!(sql("--node 5").says(1, &["node 5 is held by"]).out, "");
    drop(held);

    let first = sql("--node 9").says(0, &["now reserved as nivis_next_id"]);
    assert_eq!(sql("--node 9").says(0, &["already reserved"]).out, first.out);
    sql("--node 9 --label other-db").says(1, &["is reserved as"]);
    sql("--node 10 twitter").says(1, &["has the layout"]);
    user.run("generate --node 9").says(1, &["reservations"]);
    assert_eq!(user.pipe("backfill --node 9", DATES).says(1, &["nivis_next_id"]).out, "");
}

#[test]
fn back_fills_share_no_id_and_each_can_run_again() {
    user().pipe("backfill --node 1023", DATES).says(2, &["no store is set"]);
    let user = with_a_store();
    for name in ["part-1", "part-2"] {
        fs::write(user.home.path().join(name), DATES).unwrap();
    }
    let table = |key| format!("key,a,b\n{key},2026-02-03,2026-02-03\n");
    let jobs = [
        ("--file part-1", String::new()),
        ("--file part-2", String::new()),
        ("", DATES.to_owned()),
        ("--label users", DATES.to_owned()),
        ("--column a", table(1)),
        ("--column b", table(1)),
        ("--column a", table(2)),
    ];
    let run =
        || jobs.each_ref().map(|(args, input)| user.pipe(&format!("backfill {args}"), input).ok());
    let first = run();
    assert_eq!(first.concat().lines().collect::<HashSet<_>>().len(), 15);
    assert_eq!(run(), first);
    let saved_again = format!("\u{feff}{}", DATES.replace('\n', "\r\n"));
    assert_eq!(user.pipe("backfill", saved_again).says(0, &["already reserved"]).out, first[2]);

    user.pipe("backfill", "not a time\n").says(1, &["line 1"]);
    assert_eq!(user.run("nodes").ok().matches("reserved").count(), jobs.len());
}

#[test]
fn a_back_fill_takes_a_given_node_only_if_its_past_is_empty() {
    let user = with_a_store();
    let backfill = |node: u64, dates: &str| user.pipe(&format!("backfill --node {node}"), dates);
    user.run("generate --node 5").ok();
    user.run("reserve --node 6 --label backfill").ok();
    assert_eq!(node_of(&backfill(7, DATES).ok()), 7);
    for (node, words) in [(5, "used before"), (6, "is reserved as"), (7, "is reserved as")] {
        assert_eq!(backfill(node, "2026-02-03\n").says(1, &[words]).out, "");
    }
    user.run("layout --sql postgres --node 7").says(1, &["backfill:stdin"]);
}
