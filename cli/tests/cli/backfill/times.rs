//! The forms of times, `--time-format`, `--dst` and `--tz`.

use super::{BACKFILL, times_of};
use crate::*;

fn backfill(args: &str, times: &str) -> Outcome {
    user().pipe(&format!("{BACKFILL} {args}"), times)
}

#[test]
fn the_default_forms_of_common_programs_need_no_flag() {
    for time in [
        "Tue Mar 09 17:21:04 +0000 2021",
        "Tue Mar 09 17:21:04 UTC 2021",
        "Tue Mar 09 18:21:04 GMT+01:00 2021",
        "Tue Mar 9 18:21:04 2021 +0100",
        "Tue Mar  9 17:21:04 2021",
        "Tue Mar 09 2021 18:21:04 GMT+0100 (Central European Standard Time)",
        "Tue, 09 Mar 2021 09:21:04 -0800 (PST)",
        "2021-03-09 18:21:04 +0100 CET m=+0.000012",
        "2021-03-09 14:21:04 -0300 -03",
        "2021-03-09 18:21:04 +0100",
        "2021-03-09T18:21:04+01:00[Europe/Paris]",
        "2021-03-10 1:21:04 AM UTC+8",
        "March 9, 2021 at 5:21:04\u{202f}PM",
        "09/Mar/2021:18:21:04 +0100",
        "1615310464.0",
        "1615310464000.0",
        "1615310464000000",
        "1615310464000000000",
    ] {
        assert_eq!(times_of(&backfill("", time).ok()), ["2021-03-09T17:21:04Z"], "{time}");
    }
    assert_eq!(
        times_of(&backfill("", "1650000000.0\n1650000000.25").ok()),
        ["2022-04-15T05:20:00Z", "2022-04-15T05:20:00.25Z"]
    );
}

#[test]
fn a_time_that_cannot_be_read_names_the_flag() {
    for time in [
        "4/7/2021 2:30 PM",
        "09-MAR-21",
        "44264",
        "202139",
        "2021-03-09 17:2",
        "21-03-09",
        "2021-03-09 13:21 pm",
        "2021-02-30",
        "2021-03-09 25:00",
        "1615310464.5x",
        "2021-03-09 17:21 (PST)",
        "2021-03-09 17:21 UTC +8",
        "2021-03-09 5:21 +01:00 pm",
    ] {
        backfill("", time).says(1, &["line 1", "--time-format"]);
    }
    backfill("", "44740.6719907407").says(1, &["spreadsheet's day number"]);
    user().run("range 4/7/2021 2027").says(2, &["--time-format"]);
}

#[test]
fn a_pattern_reads_any_form() {
    let table = "created\n3/25/2021 9:05 AM\n4/7/2021 2:30 PM\n";
    let out = backfill("--column created --time-format %m/%d/%Y~%I:%M~%p", table).ok();
    assert_eq!(times_of(&out), ["2021-03-25T09:05:00Z", "2021-04-07T14:30:00Z"]);
    for (args, time, expected) in [
        ("%d-%b-%y --tz +01:00", "09-MAR-21", "2021-03-08T23:00:00Z"),
        ("%d.%m.%Y~%R~%z --tz +08:00", "04.07.2021 12:00 +0200", "2021-07-04T10:00:00Z"),
        ("%F~%R~%Q", "2021-07-04 12:00 Europe/Paris", "2021-07-04T10:00:00Z"),
        ("@%s%.f", "@1650000000.5", "2022-04-15T05:20:00.5Z"),
        ("%D~%R --time-format %D --time-format %F", "04/07/21", "2021-04-07T00:00:00Z"),
    ] {
        assert_eq!(times_of(&backfill(&format!("--time-format {args}"), time).ok()), [expected]);
    }
    backfill("--time-format %d/%m/%Y", "3/25/2021").says(1, &["line 1", "--time-format", "month"]);
    backfill("--time-format %F~%M", "2021-03-09 30").says(1, &["--time-format"]);
    user()
        .run("range 4/7/2026 5/7/2026 --time-format %d/%m/%Y")
        .says(0, &["from 2026-07-04T00:00:00.000Z", "2026-07-05"]);
}

#[test]
fn a_flag_settles_what_daylight_saving_repeats_or_skips() {
    for (time, earlier, later) in [
        ("2021-11-07 01:15:00", "2021-11-07T06:15:00Z", "2021-11-07T07:15:00Z"),
        ("2021-03-14 02:30:00", "2021-03-14T07:30:00Z", "2021-03-14T08:30:00Z"),
    ] {
        for args in ["--tz America/Chicago", "--tz America/Chicago --time-format %F~%T"] {
            backfill(args, time).says(1, &["--dst earlier"]);
            assert_eq!(times_of(&backfill(&format!("{args} --dst earlier"), time).ok()), [earlier]);
            assert_eq!(times_of(&backfill(&format!("{args} --dst later"), time).ok()), [later]);
        }
    }
}

#[test]
fn an_abbreviation_is_read_if_the_zone_has_it_at_that_time() {
    for (args, time, expected) in [
        ("", "2021-04-11 02:56:43 EEST", "2021-04-10T23:56:43Z"),
        ("", "Sun Jan 10 02:56:43 EET 2021", "2021-01-10T00:56:43Z"),
        // This hour came twice.
        ("", "2021-10-31 03:30 EEST", "2021-10-31T00:30:00Z"),
        ("--dst earlier", "31 Oct 2021 3:30 am EET", "2021-10-31T01:30:00Z"),
        ("--time-format %D~%R~%Z", "04/11/21 02:56 EEST", "2021-04-10T23:56:00Z"),
        ("--time-format %D~%R~%Z", "04/11/21 02:56 UTC", "2021-04-11T02:56:00Z"),
    ] {
        let out = backfill(&format!("--tz Europe/Athens {args}"), time).ok();
        assert_eq!(times_of(&out), [expected], "{time}");
    }
    for time in ["2021-04-11 02:56 EET", "2021-04-11 02:56 CEST"] {
        backfill("--tz Europe/Athens", time).says(1, &["line 1", "--tz has EEST at that time"]);
    }
    backfill("--tz Europe/Athens --dst earlier", "2021-03-28 03:30 EET").says(1, &["skipped"]);
    backfill("", "Tue Mar 09 17:21:04 CST 2021").says(1, &["ambiguous", "--tz"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_machine_without_zones_is_told_so() {
    // An empty folder would be passed over for the system's own.
    let user = user().with("TZDIR", ".");
    std::fs::write(user.home.path().join("README"), "no zones").unwrap();
    let outcome = user.run("range 2026 2027 --tz Asia/Shanghai").says(2, &["install tzdata"]);
    assert!(!outcome.err.contains("such as Asia/Shanghai"));
    user.run("range 2026 2027 --tz +08:00").ok();
}
