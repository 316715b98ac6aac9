//! `range`.

use crate::*;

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
