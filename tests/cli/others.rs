//! `layout`, `range`, `nodes`, `conceal`, `reveal` and `completions`.

use crate::*;

#[test]
fn layout_keeps_its_form() {
    assert_eq!(user().run("layout").ok(), include_str!("../samples/presets.txt"));
    assert_eq!(user().run("layout default").ok(), include_str!("../samples/layout.txt"));
    assert!(user().run("layout seata").ok().contains("do not sort by time"));
    assert!(user().run("layout baidu").ok().contains("ended       2024-11-20"));
}

#[test]
fn range_reads_times_as_people_type_them() {
    // The second from 2026-03-13T14:30:00Z.
    let first = (1_773_412_200_000_u64 - 1_767_225_600_000) << 22;
    for from in [
        "2026-03-13T14:30:00Z",
        "2026-03-13t22:30",
        "2026-03-13~22:30:00.000",
        "2026/3/13~10:30~PM",
        "13.03.2026~22:30",
        "3/13/2026~10:30pm",
        "13~March~2026~at~14:30~UTC",
        "Friday,~Mar~13th,~2026~9:30~a.m.~-05:00",
        "2026年3月13日~22:30",
        "1773412200",
        "1773412200000",
    ] {
        let out = user().run(&format!("range {from} 2026-03-13T14:30:01Z --tz +08:00")).ok();
        assert_eq!(out, format!("{first}\n{}\n", first + (1000 << 22) - 1), "{from}");
    }
    for from in ["2026-03-01", "2026-03", "20260301", "March~2026"] {
        user()
            .run(&format!("range {from} 2027 --tz Europe/Berlin"))
            .says(0, &["2026-03-01T00:00:00.000+01:00", "2027-01-01"]);
    }
    assert_eq!(user().run("range 2000 2099").ok(), format!("0\n{}\n", i64::MAX));
    assert_eq!(user().run("range yesterday now").ok().lines().count(), 2);
}

#[test]
fn range_refuses_what_is_ambiguous_or_empty() {
    for (args, code, word) in [
        ("01/02/2026 2027", 2, "ambiguous"),
        ("2026-10-25~02:30 2027 --tz Europe/Berlin", 2, "came twice"),
        ("2026-03-29~02:30 2027 --tz Europe/Berlin", 2, "does not exist"),
        ("2026-03-01~10:00~CST 2027", 2, "ambiguous"),
        ("2026 2027 --tz CST", 2, "Asia/Shanghai"),
        ("2026-02-30 2027", 2, "calendar"),
        ("1/2/26 2027", 2, "year first"),
        ("2027 2026", 2, "swap"),
        ("2026 2027 --layout seata", 2, "do not sort by time"),
        ("2020 2021", 1, "runs from 2026-01-01"),
    ] {
        assert_eq!(user().run(&format!("range {args}")).says(code, &[word]).out, "");
    }
}

#[test]
fn nodes_keeps_its_form() {
    let args = "nodes --namespace directory-1";
    let run = |args: &str| {
        user()
            .command(args)
            .env("NIVIS_STORE", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples"))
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
fn public_numbers_convert_both_ways_with_a_key_from_a_file_or_the_environment() {
    assert_eq!(
        user().with("NIVIS_KEY", KEY).run("conceal --format hex 3b7265747475432d").ok(),
        "8RVX5912MW0MBC\n"
    );
    let user = user();
    std::fs::write(user.home.path().join("key"), format!("\u{feff}{KEY}\r\n")).unwrap();
    assert_eq!(
        user.pipe("reveal --key-file key", "'8rvx-5912-mw0mbc'\r\n").ok(),
        format!("{}\n", 0x3b72_6574_7475_432d_u64)
    );
    user.pipe("reveal --key-file key", "8RVX5912MW0MBC\n8RVX5912MW0MCB\n")
        .says(1, &["line 2", "check character"]);
    user.run("conceal 5").says(2, &["NIVIS_KEY"]);
    for args in [format!("conceal --key {KEY} 5"), format!("conceal --key-file {KEY} 5")] {
        let outcome = user.run(&args);
        assert!(outcome.code != 0 && !outcome.err.contains(KEY));
    }
}

#[test]
fn completions_cover_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(user().run(&format!("completions {shell}")).ok().contains("datacenter"));
    }
}

#[test]
fn public_numbers_keep_a_line_for_each_line() {
    let user = user().with("NIVIS_KEY", KEY);
    let numbers = user.pipe("conceal", with_ids("{A}\r\n\r\n\"\"\r\n{B}")).ok();
    assert_eq!(user.pipe("reveal", &numbers).ok(), with_ids("{A}\n\n\n{B}\n"));
    assert_eq!(
        user.pipe("reveal --line-numbers", &numbers).ok(),
        with_ids("1\t{A}\n2\t\n3\t\n4\t{B}\n")
    );
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let unmarked: Vec<_> =
            numbers.replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect();
        assert_eq!(user.pipe("reveal", unmarked).ok(), with_ids("{A}\n\n\n{B}\n"));
    }
    user.run("conceal orders.csv").says(1, &["--file"]);
}

#[test]
fn what_is_in_the_way_of_a_key_is_named() {
    let user = user();
    for (file, words) in [
        (format!("\"{KEY}\"\n"), "quotes"),
        (format!("# the key of 2026\n{KEY}\n"), "a comment"),
        (format!("NIVIS_KEY={KEY}\n"), "a name and ="),
        (format!("{KEY}0"), "has 33 digits"),
        (format!("{KEY}g"), "not a hex digit"),
    ] {
        std::fs::write(user.home.path().join("key"), file).unwrap();
        assert!(!user.run("conceal --key-file key 5").says(2, &[words]).err.contains(&KEY[..8]));
    }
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
