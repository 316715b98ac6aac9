use nivis::Layout;

use crate::*;

mod times;

pub const BACKFILL: &str = "backfill --store none --node 1023 --layout twitter";

/// The time of each ID that is printed, or nothing for a blank line.
pub fn times_of(out: &str) -> Vec<String> {
    let time = |id| jiff::Timestamp::from_millisecond(millis_of(id) as i64).unwrap().to_string();
    out.lines().map(|id| if id.is_empty() { String::new() } else { time(id) }).collect()
}

fn millis_of(id: &str) -> u64 {
    let parts = Layout::TWITTER.decode(id.parse().unwrap()).unwrap();
    assert_eq!(parts.node(), 1023);
    parts.unix_millis()
}

#[test]
fn each_time_gets_an_id_on_its_line_and_a_rerun_gives_the_same() {
    let times =
        "2020-01-02\r\n\r\n2020-01-01 08:00:00.123456+00\n1577836800\n\"1 January 2020 8:00 am\"\n";
    let outcome = user().pipe(&format!("{BACKFILL} --tz +08:00"), times).says(0, &[]);
    let millis: Vec<_> =
        outcome.out.lines().map(|id| (!id.is_empty()).then(|| millis_of(id))).collect();
    assert_eq!(
        millis,
        [
            Some(1_577_894_400_000),
            None,
            Some(1_577_865_600_123),
            Some(1_577_836_800_000),
            Some(1_577_836_800_000)
        ]
    );
    assert_eq!(user().pipe(&format!("{BACKFILL} --tz +08:00"), times).ok(), outcome.out);
}

#[test]
fn a_day_of_rows_spills_without_a_repeat() {
    let table =
        format!("n,created\n{}b,2020-01-01T00:00:00.001Z\n", "a,2020-01-01\n".repeat(20_000));
    let out = user().pipe(&format!("{BACKFILL} --column created --append"), table).ok();
    assert!(out.starts_with("n,created,created_id\na,2020-01-01,1"));
    let ids: Vec<_> = out.lines().skip(1).map(|row| row.rsplit(',').next().unwrap()).collect();
    assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), 20_001);
    assert_eq!(
        [millis_of(ids[19_999]), millis_of(ids[20_000])],
        [1_577_836_800_008, 1_577_836_800_001]
    );
}

#[test]
fn a_wrong_time_names_its_line() {
    for (args, text, words) in [
        ("", "2026-02-01\n2025-12-31", &["line 2", "epoch, 2026-01-01", "earlier epoch"][..]),
        ("", "2026-02-01\n\n2094-01-01", &["line 3", "future"]),
        ("", "created_at\n2026-02-01", &["line 1", "--column"]),
        ("--column at", "at\n01/02/2026", &["line 2", "ambiguous"]),
        ("--field at", "at=today", &["line 1", "each run"]),
        ("", "now", &["each run"]),
    ] {
        user().pipe(&format!("backfill --store none --node 1 {args}"), text).says(1, words);
    }
    user().with("NIVIS_NODE", "1").run("backfill --store none").says(2, &["--node"]);
    user().run("backfill --store none --node 1024").says(2, &["0 to 1023"]);
}

#[test]
fn a_missing_time_is_blank_and_counted() {
    let table = "at\n0000-00-00 00:00:00\nNone\nnull\nNULL\n\\N\nNaT\n0000-00-00\n2020-01-01\n";
    let outcome = user().pipe(&format!("{BACKFILL} --column at"), table).says(0, &["7 rows"]);
    assert_eq!(times_of(&outcome.out), ["", "", "", "", "", "", "", "2020-01-01T00:00:00Z"]);
}

#[test]
fn a_run_that_fails_ends_with_a_whole_row() {
    for (args, good, bad) in [
        ("--column at", "n,at\r\n\"a\nb\",2020-01-01\r\n", "\"c\nd\",never\r\n"),
        ("--column at", "n,at\n1,2020-01-01\n", "2,2020-01-01,3\n"),
        ("--field at", "{\"at\":\"2020-01-01\"}\n", "{\"a\":[{}],\n\"at\":\"never\",\"b\":1}\n"),
        ("--field at", "at=2020-01-01\n", "n=2 at=never\n"),
    ] {
        let args = format!("{BACKFILL} {args} --append");
        let stopped = user().pipe(&args, [good, bad].concat()).says(1, &["line"]);
        assert_eq!(stopped.out, user().pipe(&args, good).ok());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_has_no_more_memory_ends_with_a_whole_row() {
    let user = user();
    let rows: String =
        (0..400_000).map(|n| format!("\"first\nsecond\",{}\n", 1_600_000_000 + n)).collect();
    std::fs::write(user.home.path().join("in.csv"), format!("note,at\n{rows}")).unwrap();
    let script = format!(
        "ulimit -c 0; ulimit -d 3000; exec \"$0\" {BACKFILL} --file in.csv --column at --append"
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_nivis")]).current_dir(&user.home);
    let output = shell.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(err.contains("memory allocation"), "{err}");
    let (last, id) = out.strip_suffix('\n').unwrap().rsplit_once(',').unwrap();
    assert!(last.ends_with(&format!("\"first\nsecond\",{}", millis_of(id) / 1000)));
}
