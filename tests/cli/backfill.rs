use nivis::Layout;

use crate::*;

const BACKFILL: &str = "backfill --node 1023 --layout twitter";

fn millis_of(id: &str) -> u64 {
    let parts = Layout::TWITTER.decode(id.parse().unwrap()).unwrap();
    assert_eq!(parts.node(), 1023);
    parts.unix_millis()
}

#[test]
fn each_time_gets_an_id_on_its_line_and_a_rerun_gives_the_same() {
    let times =
        "2020-01-02\r\n\r\n2020-01-01 08:00:00.123456+00\n1577836800\n\"1 January 2020 8:00 am\"\n";
    let outcome =
        user().pipe(&format!("{BACKFILL} --tz +08:00"), times).says(0, &["node 1023", "reserve"]);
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
        user().pipe(&format!("backfill --node 1 {args}"), text).says(1, words);
    }
    user().with("NIVIS_NODE", "1").run("backfill").says(2, &["--node"]);
    user().run("backfill --node 1024").says(2, &["0 to 1023"]);
}
