use nivis::{Format, Id, Layout};

use crate::*;

#[test]
fn a_million_ids_increase_with_no_set_up() {
    let user = user();
    let first = user.run("generate -n 1000000").says(0, &[]);
    let second = user.run("generate");
    assert_eq!(second.err, "");
    let ids: Vec<u64> =
        (first.out + &second.ok()).lines().map(|line| line.parse().unwrap()).collect();
    assert!(ids.len() == 1_000_001 && ids.is_sorted_by(|a, b| a < b));
}

#[test]
fn flags_and_variables_choose_the_node() {
    // The bits of the node that the flags decide, and their value.
    for (args, mask, bits) in [
        ("--node 7", 1023, 7),
        ("--nodes 512-1023", 512, 512),
        ("--datacenter 2", 992, 64),
        ("--worker 3", 31, 3),
        ("--datacenter 1 --worker 2 --store none", 1023, 34),
    ] {
        let out = user().with("NIVIS_NODE", "9").run(&format!("generate {args}")).ok();
        assert_eq!(node_of(&out) & mask, bits);
    }
    assert_eq!(
        node_of(&user().with("NIVIS_NODE", "9").with("NIVIS_STORE", "none").run("generate").ok()),
        9
    );
    let user = user()
        .with("NIVIS_STORE", "{HOME}/state")
        .with("NIVIS_NAMESPACE", "orders")
        .with("NIVIS_LAYOUT", "js-safe");
    assert!(
        Id::parse(user.run("generate --format base62").ok().trim(), Format::Base62)
            .unwrap()
            .as_u64()
            < 1 << 53
    );
    assert!(user.home.path().join("state/orders/layout").exists());
}

#[test]
fn a_flag_wins_over_the_variables_that_it_contradicts() {
    for (variables, args, node) in [
        (&[("NIVIS_NODES", "32-32")][..], "", 32),
        (&[("NIVIS_NODES", "33-50"), ("NIVIS_NODE_COUNT", "8")], "", 40),
        (&[("NIVIS_DATACENTER", "1"), ("NIVIS_WORKER", "2")], "--store none", 34),
        (&[("NIVIS_DATACENTER", "1"), ("NIVIS_WORKER", "2")], "--worker 3", 35),
        (&[("NIVIS_DATACENTER", "1"), ("NIVIS_NODES", "?")], "--node 7", 7),
        (&[("NIVIS_NODE", "?"), ("NIVIS_TERM", "?")], "--nodes 5-5 --term 5s", 5),
        // Kubernetes sets these for services named nivis and nivis-worker.
        (
            &[("NIVIS_PORT", "tcp://10.0.0.1:80"), ("NIVIS_WORKER_SERVICE_HOST", "10.0.0.2")],
            "--node 0",
            0,
        ),
    ] {
        let user = User { env: variables.to_vec(), ..user() };
        assert_eq!(node_of(&user.run(&format!("generate {args}")).ok()), node, "{variables:?}");
    }
}

#[test]
fn variables_reach_the_default_store_and_a_wrong_one_is_named() {
    let named = user().with("NIVIS_HOLDER", "web-1");
    named.run("generate").ok();
    assert!(named.with("NIVIS_NODE", "?").run("nodes").ok().contains("web-1"));
    user().with("NIVIS_TERM", "48h").run("generate").says(2, &["to a day"]);
    for name in ["NIVIS_NODES", "NIVIS_WORKER", "NIVIS_NODE_COUNT", "NIVIS_TERM", "NIVIS_TIMEOUT"] {
        user().with(name, "x").run("generate").says(2, &[&format!("{name} is \"x\"")]);
    }
    let both = user().with("NIVIS_NODE", "1").with("NIVIS_NODES", "2-3");
    both.run("generate").says(2, &["NIVIS_NODE and NIVIS_NODES"]);
}

#[test]
fn a_wrong_node_is_named_with_its_source_and_range() {
    for value in ["", "abc", "-1", "1024"] {
        user()
            .with("NIVIS_NODE", value)
            .run("generate")
            .says(2, &["NIVIS_NODE", &format!("{value:?}"), "0 to 1023"]);
        user()
            .run(&format!("generate --node={value}"))
            .says(2, &["--node", &format!("{value:?}"), "0 to 1023"]);
    }
    user().run("generate --worker 32").says(2, &["worker 32", "0 to 31"]);
}

#[test]
fn wrong_usage_exits_2_and_creates_nothing() {
    let user = user();
    for (args, word) in [
        ("--store cache:6379", "scheme"),
        ("--store cache:6379/0", "scheme"),
        ("--store 10.0.0.5", "URL"),
        ("--store=", "URL"),
        ("--store none", "--node"),
        ("--store none --node 1 --term 5s", "--term"),
        ("--term 30", "unit"),
        ("--rate 0", "positive"),
        ("--nodes 9-3", "empty"),
        ("--node 1 --nodes 1-2", "cannot be used"),
        ("--format octal", "base32"),
        ("--layout twitter,epoch:1543766400", "epoch:2018-12-02T16:00:00Z"),
    ] {
        user.run(&format!("generate {args}")).says(2, &[word]);
    }
    user.run("generate --layout baidu").says(1, &["2024-11-20"]);
    assert_eq!(user.home.path().read_dir().unwrap().count(), 0);
}

#[test]
fn no_message_or_help_shows_a_password() {
    let user = user().with("NIVIS_STORE", "redis://:hunter2@127.0.0.1:bad");
    for args in [
        "generate",
        "generate --help",
        "nodes",
        "generate redis://:hunter2@127.0.0.1",
        "generate --store user:hunter2@127.0.0.1",
        "generate --store {HOME}/state --term redis://:hunter2@127.0.0.1",
    ] {
        assert!(!format!("{:?}", user.run(args)).contains("hunter2"), "{args}");
    }
}

#[test]
fn spellings_of_one_layout_share_the_default_store() {
    let user = user();
    user.run("generate").ok();
    let folders = || user.home.path().join("nivis").read_dir().unwrap().count();
    user.run("generate --layout time:42,node:10,seq:12").ok();
    assert_eq!(folders(), 1);
    user.run("generate --layout twitter --node 5").ok();
    assert_eq!(folders(), 2);
    assert!(user.run("nodes --layout twitter").ok().lines().nth(1).unwrap().starts_with("5 "));
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_or_a_signal_releases_the_lease() {
    use std::io::{BufRead, BufReader};

    // At this rate only flushing gets a line out; without one the pipe fills and the write blocks.
    for (signal, args) in [("", "-n 999999999"), ("INT", "--rate 0.01"), ("TERM", "-n 999999999")] {
        let user = user();
        let mut child = user
            .command(&format!("generate --store {{HOME}}/state --node 0 {args}"))
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(node_of(&lines.next().unwrap().unwrap()), 0);
        assert!(user.run("nodes --store {HOME}/state").ok().ends_with("held\n"));
        if signal.is_empty() {
            drop(lines);
        } else {
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap();
        }
        assert_eq!(child.wait().unwrap().success(), signal.is_empty());
        assert!(
            std::fs::read_to_string(user.home.path().join("state/default/node-0"))
                .unwrap()
                .contains("token=none")
        );
    }
}

#[test]
fn a_rate_spaces_the_ids_out() {
    let out = user().run("generate -n 21 --rate 100").ok();
    let millis: Vec<_> = out
        .lines()
        .map(|id| Layout::DEFAULT.decode(id.parse().unwrap()).unwrap().unix_millis())
        .collect();
    assert!(millis.len() == 21 && millis[20] - millis[0] >= 100);
}

#[cfg(unix)]
#[test]
fn a_read_only_directory_is_an_error_that_names_the_file() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let user = user();
    user.run("generate --store {HOME}/state --node 0").ok();
    let (folder, program) =
        (user.home.path().join("state/default"), user.home.path().join("nivis"));
    let chmod = |path: &std::path::Path, mode| {
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap()
    };
    chmod(&folder, 0o555);
    chmod(user.home.path(), 0o755);
    // A copy, made by another process so that none of ours has it open for writing, where
    // another user can reach it: permissions do not bind root.
    Command::new("cp").arg(env!("CARGO_BIN_EXE_nivis")).arg(&program).status().unwrap();
    let mut command = Command::new(program);
    if folder.metadata().unwrap().uid() == 0 {
        command.uid(65534);
    }
    let output = command
        .current_dir(&user.home)
        .args(["generate", "--node", "0", "--store"])
        .arg(user.home.path().join("state"))
        .output()
        .unwrap();
    chmod(&folder, 0o755);
    let err = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1)
            && err.contains("node-0")
            && err.contains("Permission denied"),
        "{err}"
    );
}
