use std::io::{BufRead, BufReader};

use crate::*;

#[test]
fn the_table_and_the_json_keep_their_form() {
    assert_eq!(
        user().run(&format!("decode {A} --layout twitter --tz Asia/Shanghai")).ok(),
        "id                   time                            node  datacenter  worker  sequence  layout\n\
         1541815603606036480  2022-06-29T00:07:40.105+08:00    378          11      26         0  twitter\n"
    );
    assert_eq!(
        user().run(&format!("{TWITTER} {A}")).ok().trim_end(),
        r#"{"id":"1541815603606036480","time":"2022-06-28T16:07:40.105Z","unix_ms":1656432460105,"node":378,"sequence":0,"datacenter":11,"worker":26,"layout":"twitter"}"#
    );
    assert_eq!(
        user().run("decode 175928847299117063 --layout discord --json").ok().trim_end(),
        r#"{"id":"175928847299117063","time":"2016-04-30T11:18:25.796Z","unix_ms":1462015105796,"node":32,"sequence":7,"layout":"discord"}"#
    );
}

#[test]
fn ids_are_found_however_they_are_pasted() {
    for text in [
        "{A}\n{B}",
        "\"id,created_at\"\n{A}\n{B}",
        "\u{feff}\"{A}\"\r\n'{B}\r\n\r\n",
        "  {A}\u{a0}\t{B}\u{200b}\r",
        "=\"{A}\";{B}L",
        "1,541,815,603,606,036,480\n1.541.815.603.606.036.481",
        "1\u{202f}541\u{202f}815\u{202f}603\u{202f}606\u{202f}036\u{202f}480\n1’541’815’603’606’036’481",
        "15,41,81,56,03,60,60,36,480\n１５４１８１５６０３６０６０３６４８１",
        "     1\t{A}\n2. {B}\n",
        "2026-12-25 11:42:52.123456789 [worker-3] 200 GET /orders/{A}?n=17 took 12ms\n订单{B}已支付",
        "\x1b[32m{A}\x1b[0m order-{B} trace=4bf92f3577b34da6a3ce929d0e0e4736 550e8400-e29b-4e17-a716-446655440000",
        "[{\"id\": \"{A}\", \"count\": 3, \"ratio\": 0.123456789012345678, \"ts\": 1656432460105000000}, {\"orderId\":{B}}]",
        "n,id,created_at\n1,{A},1656432460105000000\n2,\"1,541,815,603,606,036,481\",1656432460105\n",
        "a,b,c,d,e,f,id\n12,100,200,300,400,500,{A}\n13,100,200,300,400,500,{B}",
        "         id          |      total       \n---------------------+------\n {A} | 999999999999999999\n {B} |    2\n(2 rows)\n\nTime: 0.412 ms\n",
        "{A} 20261225114252123 1656432460105123 1656432460105 20261225\n{B}.0",
    ] {
        let text = with_ids(text);
        assert_eq!(ids_in(&user().pipe(TWITTER, &text).ok()), [A, B], "{text:?}");
    }
}

#[test]
fn every_encoding_gives_the_same_result() {
    let text =
        format!("Größe\r\n{A}\r\n1\u{a0}541\u{a0}815\u{a0}603\u{a0}606\u{a0}036\u{a0}481\r\n");
    let mut files = vec![text.chars().map(|c| c as u8).collect::<Vec<_>>()];
    let wide = |text: &str| {
        [u16::to_le_bytes, u16::to_be_bytes]
            .map(|bytes| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>())
    };
    files.extend(wide(&format!("\u{feff}{text}")));
    files.extend([format!("\u{feff}{text}").into_bytes(), text.clone().into_bytes()]);
    for unmarked in wide(&text) {
        user().pipe(TWITTER, &unmarked).says(1, &["byte-order mark"]);
        user().pipe("decode --all-numbers", unmarked).says(1, &["byte-order mark"]);
    }
    for file in files {
        assert_eq!(ids_in(&user().pipe(TWITTER, file).says(0, &["skipped 1 line "]).out), [A, B]);
    }
}

#[test]
fn text_without_an_id_exits_1_and_says_what_it_passed_over() {
    let nanos = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let text = format!(
        "17\n2026-12-25\n(3 rows)\n{nanos}\n{}\n12,100,200,300,400,500,paid\n",
        nanos / 1000
    );
    let outcome = user()
        .pipe("decode", text)
        .says(1, &["skipped 6 lines", "3 long numbers", "line 4", "no decimal ID"]);
    assert_eq!(outcome.out, "");
    user().run("decode").says(1, &["no decimal ID"]);
    assert_eq!(ids_in(&user().run("decode --json 17").ok()), ["17"]);
}

#[test]
fn a_damaged_id_exits_1_and_names_its_line_while_the_rest_are_decoded() {
    for (damaged, words) in [
        (
            "1.54181560360604E+018",
            &["lost", "1541815603606035000 to 1541815603606045000", "2022-06-28T16:07:40.105Z"][..],
        ),
        (
            "1.54182E+18",
            &["1541815000000000000 to 1541825000000000000", "2022-06-28T16:05:16.194Z"],
        ),
        ("x;1,54182e+18", &["lost"]),
        ("1541815603606036480.0", &["lost"]),
        ("-1541815603606036480", &["negative"]),
        ("9223372036854775808", &["too large"]),
    ] {
        let outcome = user()
            .pipe(TWITTER, format!("{A}\n{damaged}\n{B}\n"))
            .says(1, words)
            .says(1, &["line 2"]);
        assert_eq!(ids_in(&outcome.out), [A, B]);
        user().run(&format!("{TWITTER} -- {damaged}")).says(1, words);
    }
    user()
        .pipe(TWITTER, "1541815603606040000\n1541815603607050000\n")
        .says(1, &["line 1", "spreadsheet"]);
    user().run("decode 12x").says(1, &["'x'"]);
}

#[test]
fn the_result_names_the_layout_that_was_assumed() {
    assert!(user().run("decode 41771983423143937").ok().ends_with("  default\n"));
    assert!(user().run("decode 41771983423143937 --json").ok().contains(r#""layout":"default""#));
    user().pipe("decode --column 1 --append", "41771983423143937").says(0, &["layout \"default\""]);
    let own = "time:41,node:10,seq:12,epoch:2018-12-02T16:00:00Z";
    let out = user().run(&format!("decode 41771983423143937 --json --layout {own}")).ok();
    assert!(out.contains(&format!(r#""layout":"{own}""#)), "{out}");
}

#[test]
fn an_id_from_the_future_gets_one_hint_and_exits_1_unless_it_is_near() {
    let in_hours = |hours: u64| {
        let time = std::time::SystemTime::now() + std::time::Duration::from_secs(hours * 3600);
        nivis::Layout::DEFAULT.compose(time, 1, 1).unwrap()
    };
    user().run(&format!("decode {}", in_hours(23))).says(0, &["layout may be wrong"]);
    let far = format!("{}\n{}\n8000000000000000002", in_hours(1), in_hours(25));
    let outcome = user().pipe("decode --json", &far).says(1, &["2 IDs", "in the future"]);
    assert_eq!((ids_in(&outcome.out).len(), outcome.err.lines().count()), (3, 2));
    user().pipe("decode --all-numbers", &far).ok();
    user().pipe("decode --layout default --column 1 --append", &far).says(1, &["in the future"]);
    user().run(&format!("decode {A}")).says(1, &["twitter (epoch 1288834974657) gives 2022-06-28"]);
}

#[test]
fn only_the_first_hundred_bad_rows_are_shown() {
    let rows = format!("id\n{}{A}", "oops\n".repeat(5000));
    let outcome = user()
        .pipe(&format!("{TWITTER} --column id"), rows)
        .says(1, &["line 101:", "5000 damaged IDs", "first 100"]);
    assert_eq!((ids_in(&outcome.out), outcome.err.lines().count()), (vec![A.to_owned()], 101));
}

#[test]
fn other_forms_are_found_too() {
    let text = "information: order 0AXS476XSZ43M at 1798200000000, 13 items\n0axs-476x-sz43m\n";
    assert_eq!(
        ids_in(&user().pipe("decode --layout tsid --format base32 --json", text).ok()),
        ["393823322797740148"; 2]
    );
    user().pipe("decode --format base32", "0AXS476XSZ43\n").says(1, &["line 1", "12 digits"]);
}

#[test]
fn it_answers_while_the_input_is_open_and_refuses_an_endless_line() {
    let mut child = user().command(TWITTER).current_dir(".").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    write!(stdin, "{A}\r\n").unwrap();
    let answer = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(ids_in(&answer), [A]);
    let accepted = (0..1000).take_while(|_| stdin.write_all(&[b'1'; 1 << 16]).is_ok()).count();
    let output = child.wait_with_output().unwrap();
    assert!(accepted < 40 && output.status.code() == Some(1));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("line 2 has a value that is longer than 1 MiB")
    );
}

#[test]
fn escapes_prefixes_and_suffixes_hide_no_id() {
    for text in [
        "GET /orders?ids={A}%2C{B}",
        "GET /o?to=%2Fo%2F{A}&q=%22{B}%22",
        "a%20{A} next=%252Fo%252F{B}",
        "%E5%8D%95{A} %2522{B}",
        r#"{"note":"see \u0022{A}\u0022 \u8ba2\u5355{B}"}"#,
        r"\x22{A}\x22 50%{B}",
        "LIKE '%{A}%' OR id = {B}",
        "D{A} {B}.1.jpg",
        "{A}u64 order={B}i",
        "{A}.0.png {B}ULL",
        "{A}\0{B}\0",
        "Order 1,541,815,603,606,036,480 and 1 541 815 603 606 036 481 shipped",
    ] {
        assert_eq!(ids_in(&user().pipe(TWITTER, with_ids(text)).ok()), [A, B], "{text}");
    }
}

#[test]
fn what_is_as_long_as_an_id_and_is_skipped_is_counted() {
    for text in [
        "{A}px",
        "{A}.5",
        "0.{A}",
        "4bf9x{A}",
        "d159357231059380",
        "[101,202,303,404,505,606]",
        "scores 120 135 150 165 180 195",
        "(1,202,303,404,505,606,707)",
    ] {
        let outcome =
            user().pipe(TWITTER, with_ids(text)).says(1, &["1 long number", "--all-numbers"]);
        assert_eq!(outcome.out, "", "{text}");
    }
    for lone in [
        "129,541,815,603,606,136",
        "id: 129 541 815 603 606 136",
        "total? 129\u{a0}541\u{a0}815\u{a0}603\u{a0}606\u{a0}136",
    ] {
        assert_eq!(ids_in(&user().pipe(TWITTER, lone).ok()), ["129541815603606136"], "{lone}");
    }
}

#[test]
fn a_flag_takes_every_number() {
    let range = user().run("range 2026-01-05T12:00:00Z 2026-01-05T13:00:00Z").ok();
    user().pipe("decode", &range).says(1, &["no decimal ID", "--all-numbers"]);
    let found =
        user().pipe("decode --json --all-numbers", format!("{range}[101,202,303,404,505]")).ok();
    assert_eq!(
        ids_in(&found),
        range.lines().chain(["101", "202", "303", "404", "505"]).collect::<Vec<_>>()
    );
}

#[test]
fn a_few_rounded_ids_among_good_ones_get_a_warning_and_chance_gets_none() {
    let rounded =
        "1541815603606040000\n1541815603607050000\n1541815603608060000\n1541815603609070000\n";
    user().pipe(TWITTER, format!("{A}\n{rounded}")).says(0, &["4 of 5 IDs end in zeros", "line 2"]);
    let quiet_service: String =
        (0..20_000_u64).map(|n| format!("{}\n", (30_000_000_000 + n * 7) << 22)).collect();
    assert_eq!(user().pipe("decode", quiet_service).err, "");
}

#[test]
fn a_line_of_any_length_is_searched() {
    let ids: Vec<_> =
        (0..120_000).map(|n| (1_541_815_603_606_036_481_u64 + n).to_string()).collect();
    let objects: Vec<_> =
        ids.iter().map(|id| format!(r#"{{"ts": 1656432460105000001, "id": {id}}}"#)).collect();
    for line in [format!("[{}]", ids.join(",")), ids.join(" "), format!("[{}]", objects.join(", "))]
    {
        let outcome = user().pipe(TWITTER, line);
        assert!(!outcome.err.contains("without an ID"), "{}", outcome.err);
        assert!(ids_in(&outcome.ok()) == ids);
    }
    user().pipe(TWITTER, "101,".repeat(600_000)).says(1, &["skipped 1 line", "no decimal ID"]);
}

#[test]
fn a_file_is_read_by_name_and_its_lines_can_be_shown() {
    let user = user();
    std::fs::write(user.home.path().join("orders.csv"), with_ids("id\r\n\r\n{A}\r{B}")).unwrap();
    let out = user.run("decode --layout twitter --file orders.csv --line-numbers").ok();
    let starts: Vec<_> = out.lines().map(|row| &row[..12]).collect();
    assert_eq!(starts, ["   line  id ", "      3  154", "      4  154"]);
    assert!(
        user.run(&format!("{TWITTER} --file orders.csv --line-numbers"))
            .ok()
            .contains(",\"line\":4,")
    );
    user.run("decode orders.csv").says(1, &["--file"]);
    user.run("decode --file missing.csv").says(1, &["missing.csv"]);
    user.run("decode 5 --file orders.csv").says(2, &["cannot be used"]);
}

#[test]
fn a_wrong_layout_gets_a_hint_with_dates() {
    let hint =
        user().run("decode 7102577116159582209").says(1, &["linkedin (epoch 0) gives 2023-08-30"]);
    assert!(!hint.err.contains("baidu"));
    user().run("decode 13179370605 --layout twitter").says(0, &["too small to hold a time"]);
    assert_eq!(user().run("decode 117020566092212359").err, "", "the table names the layout");
}

#[test]
fn the_presets_of_other_generators_give_their_known_times() {
    for (args, expected) in [
        ("yitter 885045186724421", r#""unix_ms":1798211887040,"node":9"#),
        ("yitter-cs 0", "2020-02-20T02:20:02.020Z"),
        ("linkedin 6685980502161199104", "2020-07-06T18:59:31.226Z"),
        ("pgedge 136169504773242881", "2024-01-11T18:08:59.845Z"),
    ] {
        assert!(
            user().run(&format!("decode --json --layout {args}")).ok().contains(expected),
            "{args}"
        );
    }
}

#[test]
fn an_id_of_the_past_is_found_whatever_the_day() {
    let nanos = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos().to_string();
    for id in [&nanos, "1798349321345678901"] {
        let text = format!("link\nhttps://social.example/u/status/{id}\n");
        for args in ["", "--column link"] {
            assert_eq!(ids_in(&user().pipe(&format!("{TWITTER} {args}"), &text).ok()), [id]);
        }
    }
    assert!(user().pipe(TWITTER, "/1798349321345678901").ok().contains("2024-06-05T13:41:04.580Z"));
}
