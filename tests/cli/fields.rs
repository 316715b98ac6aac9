//! `--field`.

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
