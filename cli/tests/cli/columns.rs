//! `--column` and `--append`.

use crate::backfill::{BACKFILL, times_of};
use crate::*;

const APPEND: &str = "decode --layout discord --column id --append";

#[test]
fn a_column_is_found_however_the_table_is_saved() {
    for text in [
        "order_id,card_number,imei\n{A},4111111111111111,490154203237518\n{B},1,2",
        "\u{feff}Order_ID\r\n{A}\r\n\r\n{B}\r\n",
        "Orders, by day\n\nnote;\"ORDER_ID\"\n\"a;\"\"b\"\"\nc\";{A}\n1,5;{B};;\n;\n",
        "sep=\t\rn\t order_id \r1\t=\"{A}\"\r2\t'{B}\r3\tNULL\r4\r",
        "n|order_id\n1|1,541,815,603,606,036,480\n2|ORD-{B}\n",
        "\"size\nin inches\",order_id\n5\" disk,{A}\n,\"{B}\"",
    ] {
        let text = with_ids(text);
        let wide: Vec<_> = "\u{feff}"
            .encode_utf16()
            .chain(text.trim_start_matches('\u{feff}').encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect();
        for file in [text.as_bytes(), &wide] {
            assert_eq!(
                ids_in(&user().pipe(&format!("{TWITTER} --column order_id"), file).ok()),
                [A, B],
                "{text:?}"
            );
        }
    }
}

#[test]
fn without_the_flag_several_columns_get_a_note() {
    let text = with_ids("order_id,card_number,imei\n{A},4111111111111111,490154203237518");
    user().pipe(TWITTER, text).says(0, &[r#""order_id", "card_number", "imei""#, "--column"]);
}

#[test]
fn a_table_that_is_ambiguous_is_an_error() {
    for (text, words) in [
        ("Title\nkey;note\n1;2\n", r#"no column is named "id"; the columns are "key", "note""#),
        (
            "id,n,ID\n1,2,3\n",
            r#"more than one column is named "id"; rename one of them. The columns are "id", "n", "ID""#,
        ),
        ("", "the columns are none, since the input is empty"),
        ("note,id\na,b,{A}\n", "line 2: the row has 3 cells and the header 2"),
        ("note,id\n\"a\nb\",{A}\n\"open,{A}\nc,{B}\n", "line 4 has a quote that is never closed"),
        ("i\0d\0\n\0", "byte-order mark"),
        ("id\n{A}\nTotal\n", "line 3: \"Total\""),
        ("id\n1.54182E+18\n", "line 2: 1.54182E+18 was rounded"),
    ] {
        user().pipe(&format!("{TWITTER} --column id"), with_ids(text)).says(1, &[words]);
    }
    user().pipe(APPEND, format!("id\n\"{}", "x\n".repeat(5 << 20))).says(1, &["line 2", "8 MiB"]);
    user().run("decode --append").says(2, &["--column"]);
}

#[test]
fn rows_pass_through_byte_for_byte() {
    let id = "175928847299117063";
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let input = latin1(format!(
        "Report\r\nID;\"n\"\r\n{id}; Größe \r\n\r\n;\"=1\r\n2\"\r\nx;\r\n\"{id}\"\r\n{id};a;;"
    ));
    let cells = ";2016-04-30T11:18:25.796Z;32;7";
    let expected = latin1(format!(
        "Report\r\nID;\"n\";id_time;id_node;id_sequence\r\n{id}; Größe {cells}\r\n\r\n;\"=1\r\n2\";;;\r\nx;;;;\r\n\"{id}\";{cells}\r\n{id};a{cells}"
    ));
    let user = user();
    std::fs::write(user.home.path().join("in.csv"), input).unwrap();
    let output = user.command(&format!("{APPEND} --file in.csv")).output().unwrap();
    assert_eq!(output.stdout.escape_ascii().to_string(), expected.escape_ascii().to_string());
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8(output.stderr).unwrap().contains("line 7: \"x\"")
    );
    assert_eq!(
        user.pipe(APPEND, format!("\u{feff}id\n{id}\n")).ok(),
        format!("\u{feff}id,id_time,id_node,id_sequence\n{id}{}\n", cells.replace(';', ","))
    );
}

#[test]
fn random_tables_keep_every_cell_and_row() {
    let (mut random, user) = (fastrand::Rng::with_seed(14), user().with("NIVIS_KEY", KEY));
    for (delimiter, ending) in [
        (b',', csv::Terminator::CRLF),
        (b';', csv::Terminator::Any(b'\n')),
        (b'\t', csv::Terminator::Any(b'\r')),
    ] {
        let mut cell = || {
            (0..random.usize(..9))
                .map(|_| random.choice("a1 ,;\t\"\r\né".chars().collect::<Vec<_>>()).unwrap())
                .collect::<String>()
        };
        let rows: Vec<_> = (0..8000)
            .map(|n| {
                vec![
                    cell(),
                    if n % 7 == 0 { String::new() } else { (1_u64 << 55 | n).to_string() },
                    cell(),
                ]
            })
            .collect();
        let mut file = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .terminator(ending)
            .from_writer(Vec::new());
        file.write_record(["a", "id", "b"]).unwrap();
        rows.iter().for_each(|row| file.write_record(row).unwrap());
        let concealed = user.pipe("conceal --column id --append", file.into_inner().unwrap()).ok();
        let revealed = user.pipe("reveal --column id_public --append", concealed).ok();
        let decoded = user.pipe("decode --column id --append", revealed).ok();
        let read: Vec<_> = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .from_reader(decoded.as_bytes())
            .into_records()
            .map(Result::unwrap)
            .collect();
        assert_eq!(read.len(), rows.len());
        for (read, row) in read.iter().zip(&rows) {
            assert_eq!(
                [&read[0], &read[1], &read[2], &read[4]],
                [&row[0], &row[1], &row[2], &row[1]]
            );
        }
    }
}

#[test]
fn a_blank_cell_stays_a_row_and_an_added_name_is_no_formula() {
    let user = user().with("NIVIS_KEY", KEY);
    let lines =
        user.pipe("conceal --column id --line-numbers", "id\r\n1\r\n\r\n\"\"\r\n2\r\n").ok();
    assert_eq!(
        lines.lines().map(|line| (&line[..1], line.len())).collect::<Vec<_>>(),
        [("2", 16), ("3", 2), ("4", 2), ("5", 16)]
    );
    assert_eq!(user.pipe("conceal --column =a+b --append", "=a+b\n").ok(), "=a+b,_a_b_public\n");
}

#[test]
fn a_header_with_a_line_break_may_arrive_a_line_at_a_time() {
    use std::io::Write;

    let user = user();
    let mut child = user.command(APPEND).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let lines = ["id,\"two\n", "lines\"\n", "1541815603606036480,x\n"];
    for line in lines {
        let _ = stdin.write_all(line.as_bytes());
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    drop(stdin);
    let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(printed, user.pipe(APPEND, lines.concat()).ok());
}

#[test]
fn random_small_tables_keep_their_values_with_and_without_a_header() {
    let mut random = fastrand::Rng::with_seed(24);
    let cells = ["", "1", "a,b", "a;b|c", "0,5", "\"", "x\r\ny", "--", "(2 rows)", " é\t"];
    for _ in 0..80 {
        let (delimiter, width) = (*random.choice(b",;\t|").unwrap(), random.usize(1..5));
        let (column, has_header) = (random.usize(..width), random.bool());
        let mut rows: Vec<Vec<_>> =
            (0..4).map(|_| (0..width).map(|_| random.choice(cells).unwrap()).collect()).collect();
        rows.iter_mut().for_each(|row| row[column] = "2020-01-01 10:00");
        let mut name = (column + 1).to_string();
        if has_header {
            (rows[0][column], name) = ("at", "at".into());
        }
        let mut file = csv::WriterBuilder::new();
        let quotes = [csv::QuoteStyle::Always, csv::QuoteStyle::NonNumeric];
        file.delimiter(delimiter).quote_style(random.choice(quotes).unwrap());
        let mut file = file.from_writer(Vec::new());
        rows.iter().for_each(|row| file.write_record(row).unwrap());
        let args = format!("{BACKFILL} --column {name} --append");
        let out = user().pipe(&args, file.into_inner().unwrap()).ok();
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).delimiter(if width == 1 { b',' } else { delimiter });
        let read: Vec<Vec<String>> =
            reader.from_reader(out.as_bytes()).deserialize().map(Result::unwrap).collect();
        assert_eq!(read.iter().map(|row| &row[..width]).collect::<Vec<_>>(), rows, "{out}");
        assert_eq!(times_of(&read[3][width]), ["2020-01-01T10:00:00Z"]);
    }
}

#[test]
fn a_name_that_is_there_is_not_added_again() {
    let outcome = user().pipe(APPEND, with_ids("id,ID_time\n{A},noon\n"));
    assert_eq!(outcome.says(1, &["\"ID_time\"", "already"]).out, "");
}

#[test]
fn a_table_without_a_header_is_read_by_number() {
    let table = "1234418166789074947,0.5\n1234419425080283177,-0.25\n";
    assert_eq!(
        ids_in(&user().pipe(&format!("{TWITTER} --column 1"), table).ok()),
        ["1234418166789074947", "1234419425080283177"]
    );
    let cells = ",2022-06-28T16:07:40.105Z,378,11,26,";
    for (number, table, expected) in [
        (1, "{A},0.5\n{B},-0.25\n", format!("{A},0.5{cells}0\n{B},-0.25{cells}1\n")),
        (2, "\u{feff}1,{A}\r\n2,{B}", format!("\u{feff}1,{A}{cells}0\r\n2,{B}{cells}1")),
        (1, "{A};0,5\n", format!("{A};0,5{}0\n", cells.replace(',', ";"))),
        // A header's name comes first.
        (
            1,
            "0,1\nx,{A}\n",
            format!("0,1,1_time,1_node,1_datacenter,1_worker,1_sequence\nx,{A}{cells}0\n"),
        ),
    ] {
        let args = format!("decode --layout twitter --append --column {number}");
        assert_eq!(user().pipe(&args, with_ids(table)).ok(), expected);
    }
    user().pipe(&format!("{TWITTER} --column id"), table).says(1, &["the column's number"]);
    user().pipe(&format!("{TWITTER} --column 3"), table).says(1, &["no column"]);
    user().pipe(&format!("{TWITTER} --column 1"), with_ids("{A},a|b\n{B},c")).says(1, &["line 2"]);
}

#[test]
fn the_rules_and_counts_of_database_shells_are_not_values() {
    for table in [
        "  id | n\n-----+---\n {A} | 1\n {B} | 2\n(2 rows)\n\n",
        "  id \n-----\n {A}\n {B}\n(2 行记录)\n",
        "id|n\n{A}|1\n{B}|2\n(2 rows)\n",
        "+----+---+\n| id | n |\n+----+---+\n| {A} | 1 |\n| {B} | 2 |\n+----+---+\n",
    ] {
        assert_eq!(
            ids_in(&user().pipe(&format!("{TWITTER} --column id"), with_ids(table)).ok()),
            [A, B]
        );
    }
    let table = " at | n\n----+---\n 2020-01-01 10:00:00+00 | 1\n(1 row)\n";
    let out = user().pipe(&format!("{BACKFILL} --column at"), table).ok();
    assert_eq!(times_of(&out), ["2020-01-01T10:00:00Z"]);
}

#[test]
fn a_counter_gets_no_date() {
    let (args, table) =
        ("decode --layout pgedge --column id", "id\n17\n18\n4051\n143649039974428675\n");
    let outcome = user().pipe(&format!("{args} --append"), table);
    let outcome = outcome.says(0, &["3 of 4", "line 2", "--all-numbers"]);
    let start = "id,id_time,id_node,id_sequence\n17,,,\n18,,,\n4051,,,\n143649039974428675,2024-02-01T09:30:00.000Z,";
    assert!(outcome.out.starts_with(start), "{outcome:?}");
    assert_eq!(ids_in(&user().pipe(&format!("{args} --json --all-numbers"), table).ok()).len(), 4);
    // One of Twitter's last counted IDs, and an ID of its layout's second minute.
    let outcome = user().pipe(&format!("{TWITTER} --field id"), "id=29700859247\nid=251658240000");
    assert_eq!(ids_in(&outcome.says(0, &["1 of 2"]).out), ["251658240000"]);
}

#[test]
fn the_largest_int_is_blamed_on_the_column() {
    for id in ["2147483647", "4294967295"] {
        let outcome =
            user().pipe(APPEND, format!("id\n{id}\n")).says(1, &["line 2", "INT", "too narrow"]);
        assert!(outcome.out.ends_with(",,,\n") && !outcome.err.contains("counter"));
        user().run(&format!("decode {id}")).says(0, &["too narrow"]);
    }
}

#[test]
fn a_compressed_file_or_a_workbook_is_not_text() {
    for start in [&b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcbL\xe1\x02\0"[..], b"PK\x03\x04\x14\0\x06\0\n"]
    {
        for command in ["decode", BACKFILL] {
            for args in ["", "--column id", "--column 1", "--field id"] {
                user()
                    .pipe(&format!("{command} {args}"), start)
                    .says(1, &["not a text file", "Unpack", "CSV"]);
            }
        }
    }
}

#[test]
fn a_header_past_the_limit_names_the_limit() {
    for title in ["", "Orders\n"] {
        let table = format!("{title}{}id\n", "another,".repeat(50_000));
        let outcome = user().pipe("decode --column id", table).says(1, &["256 KiB"]);
        assert!(!outcome.err.contains("empty"), "{}", outcome.err);
    }
}
