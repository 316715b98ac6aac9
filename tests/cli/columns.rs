//! `--column` and `--append`.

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
        ("", "the columns are none"),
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
            .map(|n| vec![cell(), if n % 7 == 0 { String::new() } else { n.to_string() }, cell()])
            .collect();
        let mut file = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .terminator(ending)
            .from_writer(Vec::new());
        file.write_record(["a", "id", "b"]).unwrap();
        rows.iter().for_each(|row| file.write_record(row).unwrap());
        let concealed = user.pipe("conceal --column id --append", file.into_inner().unwrap()).ok();
        let revealed = user.pipe("reveal --column id_public --append", concealed).ok();
        let read: Vec<_> = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .from_reader(revealed.as_bytes())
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
