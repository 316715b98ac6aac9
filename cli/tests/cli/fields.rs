//! `--field`.

use serde_json::{Value, json};

use crate::backfill::{BACKFILL, times_of};
use crate::*;

fn field(name: &str, text: &str) -> Outcome {
    user().pipe(&format!("{TWITTER} --field {name}"), with_ids(text))
}

#[test]
fn a_field_is_found_in_json_and_logs() {
    for (name, text) in [
        (
            "order",
            "order={A} dd.span_id=9876543210987654321\nlevel=info\n[INFO] msg=\"bad order=7\" Order=\"{B}\"",
        ),
        (
            "order",
            "\x1b[3morder\x1b[0m\x1b[2m=\x1b[0m{A}, n=1\r\n\"GET /x?a=1&order={B} HTTP/1.1\" 200",
        ),
        ("order", "m,host=a order={A}i 1656432460105000000\n(order = 1,541,815,603,606,036,481)"),
        ("id", r#"{"user":{"id":7},"note":"\"id\":8 id=9","id":{A}}{"ID":"{B}"}"#),
        (
            "id",
            "\u{feff}[\r\n  {\r\n    \"id\": {A}\r\n  },\r\n  {\"id\": null}, {}, {\"id\": \"{B}\"}\r\n]\r\n",
        ),
        ("id", "2026-12-25 INFO {\"id\":{A}}\n\n{\"id\":{B}}\n"),
        ("data.id", r#"{"meta":{"id":1},"data":[{"id":"{A}"},{"id":"{B}"}]}"#),
        ("dd.ids", r#"{"dd.ids":[{A},"{B}"]}"#),
    ] {
        assert_eq!(ids_in(&field(name, text).ok()), [A, B], "{text}");
    }
}

#[test]
fn a_missing_or_repeated_field_is_an_error() {
    field("id", r#"{"data":[{"id":1}],"n":2}"#)
        .says(1, &[r#"no field is named "id"; the fields are "data", "data.id", "n""#]);
    field("id", "a=1 b=2").says(1, &[r#"the fields are "a", "b""#]);
    field("id", "id={A} id={B}").says(1, &["line 1", "appears twice"]);
    field("id", "{\"id\":{A},\n\"id\":{B}}").says(1, &["line 2", "appears twice"]);
    field("user", r#"{"user":{"id":1}}"#).says(1, &["is an object", "user.id"]);
    let cut_off = field("id", "{\"id\":{A}}\n{\"id\" oops\n{\"id\":{B}}\n{\"id\":")
        .says(1, &["line 2: this is not valid JSON", "line 4"]);
    assert_eq!(ids_in(&cut_off.out), [A, B]);
}

#[test]
fn a_document_of_any_length_is_read() {
    let item = with_ids(r#"{"id":{A},"text":"TEXT"}"#).replace("TEXT", &"x".repeat(1000));
    assert_eq!(
        ids_in(&field("id", &format!("[{}]", vec![item; 12_000].join(","))).ok()).len(),
        12_000
    );
}

#[test]
fn the_numbers_that_python_adds_to_json_are_read() {
    for text in [
        r#"[{"score":NaN,"id":"{A}"},{"id":NaN},{"id":{B},"n":[Infinity, -Infinity]}]"#,
        "[NaN,\r-Infinity, {\"id\": {A}}]\nINFO {\"n\":\tInfinity, \"id\": {B}}",
    ] {
        assert_eq!(ids_in(&field("id", text).ok()), [A, B], "{text}");
    }
    // Long enough for reads to end inside the words.
    let long = format!(r#"{{"n":[{}NaN],"id":{A}"#, "-Infinity,NaN, ".repeat(70_000));
    let out = user().pipe("decode --layout twitter --field id --append", format!("{long}}}")).ok();
    assert!(
        out.strip_prefix(&long).unwrap().starts_with(r#","id_time":"2022-06-28T16:07:40.105Z""#)
    );
    field("id", r#"{"id":Infinity}"#).says(1, &["line 1", "Infinity"]);
    field("id", r#"{"n":NaNa,"id":{A}}"#).says(1, &["not valid JSON"]);
}

/// If each item made it search the rest of the line again, this would take many minutes.
#[test]
fn a_line_of_a_log_may_have_many_documents() {
    let items = vec![r#"{"id":"{A}","item":"tea"}"#; 16_000].join(",");
    let out = field("id", &format!("INFO orders=[{items}] done\nid={{B}}")).ok();
    assert_eq!(ids_in(&out), [vec![A; 16_000], vec![B]].concat());
}

#[test]
fn each_record_keeps_its_row() {
    let user = user().with("NIVIS_KEY", KEY);
    let input = "{\"id\": 1, \"n\": 1.50}\r\n{\"n\":2}\n\n[{\"id\":null},{},{\"id\":\"1\"}]\nid=1 n=3\nno pairs";
    let number = user.run("conceal 1").ok().trim().to_owned();
    assert_eq!(
        user.pipe("conceal --field id", input).ok().replace(&number, "P"),
        "P\n\n\n\n\nP\nP\n\n"
    );
    assert_eq!(
        user.pipe("conceal --field id --append", input).ok().replace(&number, "P"),
        "{\"id\": 1,\"id_public\":\"P\", \"n\": 1.50}\r\n{\"n\":2}\n\n\
         [{\"id\":null,\"id_public\":null},{},{\"id\":\"1\",\"id_public\":\"P\"}]\nid=1 n=3 id_public=P\nno pairs"
    );
    assert_eq!(
        user.pipe(
            "decode --layout discord --field a.id --append",
            r#"{"a":{"id":175928847299117063}}"#
        )
        .ok(),
        r#"{"a":{"id":175928847299117063,"id_time":"2016-04-30T11:18:25.796Z","id_node":32,"id_sequence":7}}"#
    );
    user.pipe("conceal --field id --append", r#"{"id":[1,2]}"#).says(1, &["is a list"]);
}

#[test]
fn a_wrapper_of_mongodb_is_one_value_and_stays_as_it_is() {
    let relaxed = r#"{"$date":"2020-02-03T04:05:06Z"}"#;
    let canonical = r#"{"$date":{"$numberLong":"1580702706000"}}"#;
    for (name, made) in [
        ("made", relaxed),
        ("made.$date", relaxed),
        ("made", canonical),
        ("made.$date", canonical),
        ("made.$date.$numberLong", canonical),
        ("made.$timestamp.t", r#"{"$timestamp":{"t":1580702706,"i":1}}"#),
    ] {
        let (args, row) =
            (format!("{BACKFILL} --field {name}"), format!(r#"{{"sku":"k-1","made":{made}"#));
        let id = user().pipe(&args, format!("{row}}}")).ok();
        assert_eq!(times_of(&id), ["2020-02-03T04:05:06Z"]);
        let appended = user().pipe(&format!("{args} --append"), format!("{row}}}")).ok();
        assert_eq!(appended, format!(r#"{row},"made_id":"{}"}}"#, id.trim()));
    }
    // Ten digits, which would be seconds anywhere else.
    user()
        .pipe(&format!("{BACKFILL} --field at"), r#"{"at":{"$date":1580702706}}"#)
        .says(1, &["1970-01-19"]);

    let row = with_ids(r#"{"_id":{"$numberLong":"{A}"},"total":{ "$numberLong": "{B}" }}"#);
    assert_eq!(ids_in(&field("_id", &row).ok()), [A]);
    assert_eq!(ids_in(&user().pipe(TWITTER, &row).ok()), [A]);
    let appended =
        user().pipe("decode --layout twitter --field _id.$numberLong --append", &row).ok();
    assert!(appended.contains(r#"480"},"_id_time":"2022-06-28T16:07:40.105Z","#), "{appended}");
    assert_eq!(
        ids_in(&field("a", r#"{"a":[{"$numberLong":"{A}"},{"$numberLong":"{B}"}]}"#).ok()),
        [A, B]
    );
    assert_eq!(ids_in(&field("a.$id", r#"{"a":{"$id":{A},"$ref":"b"}}"#).ok()), [A]);
}

#[test]
fn the_archive_of_twitter_is_read_as_it_comes() {
    let archive = "window.YTD.tweets.part0 = [\n  {\n    \"tweet\" : {\n      \
                   \"created_at\" : \"Tue Mar 09 17:21:04 +0000 2021\"\n    }\n  }\n]";
    let out = user().pipe(&format!("{BACKFILL} --field tweet.created_at"), archive).ok();
    assert_eq!(times_of(out.trim()), ["2021-03-09T17:21:04Z"]);
}

#[test]
fn a_key_that_is_there_is_not_added_again() {
    for row in [r#"{"id":{A},"id_time":1}"#, r#"{"id_time":1,"id":{A}}"#, "id={A} id_time=1"] {
        let outcome = user().pipe("decode --field id --append", with_ids(row));
        assert_eq!(outcome.says(1, &["\"id_time\"", "already"]).out, "");
    }
    user()
        .pipe(
            "decode --layout twitter --field id --append",
            with_ids(r#"{"a":{"id_time":1},"id":{A}}"#),
        )
        .ok();
}

fn random_json(random: &mut fastrand::Rng, depth: u8) -> Value {
    let text = ["at=2020-01-01", "{\"at\":1}", "é\\\n", ""];
    match random.u8(..if depth == 0 { 3 } else { 5 }) {
        0 => json!(random.choice(text)),
        1 => json!(random.i64(..)),
        2 => random.choice([json!(null), json!(true), json!(0.5)]).unwrap(),
        3 => (0..random.u8(..3)).map(|_| random_json(random, depth - 1)).collect(),
        _ => {
            ["$id", "a", "z"].into_iter().map(|key| (key, random_json(random, depth - 1))).collect()
        }
    }
}

#[test]
fn random_documents_stay_valid_and_keep_every_value() {
    let mut random = fastrand::Rng::with_seed(24);
    let times = [
        json!("2020-01-01"),
        json!(1_577_836_800),
        json!({"$date": "2020-01-01T00:00:00Z"}),
        json!({"$date": {"$numberLong": "1577836800000"}}),
    ];
    for round in 0..80 {
        let mut items = Vec::new();
        for _ in 0..random.u8(..3) {
            items.push(random_json(&mut random, 2));
        }
        let [before, after] = [(); 2].map(|()| random_json(&mut random, 3));
        items.push(json!({"a": before, "at": random.choice(&times), "z": after}));
        let (name, pointer, document) = match random.u8(..3) {
            0 => ("at", String::new(), items.pop().unwrap()),
            1 => ("at", format!("/{}", items.len() - 1), json!(items)),
            _ => ("rows.at", format!("/rows/{}", items.len() - 1), json!({"rows": items})),
        };
        let text = if round % 2 == 0 { format!("{document}") } else { format!("{document:#}") };
        let out = user().pipe(&format!("{BACKFILL} --field {name} --append"), text).ok();
        let mut read: Value = serde_json::from_str(&out).expect(&out);
        let row = read.pointer_mut(&pointer).unwrap().as_object_mut().unwrap();
        let id = row.remove("at_id").expect(&out);
        assert_eq!(times_of(id.as_str().unwrap()), ["2020-01-01T00:00:00Z"]);
        assert_eq!(read, document);
    }
}

#[test]
fn a_column_that_javascript_has_rounded_gets_a_warning() {
    let warning = |ids: &[u64]| {
        let items: Vec<_> = ids.iter().map(|id| json!({"id": id})).collect();
        field("id", &json!(items).to_string()).says(0, &[]).err
    };
    let rounded = [
        840503844818550800,
        907196550932299800,
        907190511438356500,
        840515672925634600,
        819135042811940900,
        862611266649694200,
    ];
    assert!(
        warning(&rounded).contains("6 of 6 IDs were probably rounded by a floating-point type")
    );
    assert_eq!(warning(&[rounded[0]; 100]), "");
    let mut random = fastrand::Rng::with_seed(24);
    for (ticks, sequences) in [(1 << 34, 1), (1 << 34, 3), (1 << 38, 1), (1 << 38, 4096)] {
        let ids: Vec<_> = (0..2000)
            .map(|_| random.u64(ticks..ticks * 3 / 2) << 22 | random.u64(..sequences))
            .collect();
        assert_eq!(warning(&ids), "");
        let printed: Vec<_> =
            ids.iter().map(|&id| (id as f64).to_string().parse().unwrap()).collect();
        assert!(warning(&printed).contains("floating-point"), "{ticks} {sequences}");
    }
}
