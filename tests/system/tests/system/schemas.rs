//! The schemas of `schemars` and `utoipa`, checked by a real validator against what serde writes.

use std::process::Command;

use nivis::{ExactNumber, PublicId, TypedId};
use serde_json::{Value, json};

use crate::*;

type OrderId = TypedId<Order>;

#[derive(serde::Serialize, schemars::JsonSchema, utoipa::ToSchema)]
struct Order {
    id: OrderId,
    parts: Vec<Id>,
    replaces: Option<OrderId>,
    number: PublicId,
    for_java: ExactNumber,
}

/// Which of the documents fit the schema, by Debian's python3-jsonschema.
fn fits(schema: &Value, documents: &[Value]) -> Vec<bool> {
    let script = "import json, sys, jsonschema\n\
        schema, documents = map(json.loads, sys.argv[1:])\n\
        jsonschema.Draft202012Validator.check_schema(schema)\n\
        print(json.dumps([jsonschema.Draft202012Validator(schema).is_valid(d) for d in documents]))";
    let args = ["-c", script, &schema.to_string(), &json!(documents).to_string()];
    serde_json::from_str(&servers::run(Command::new("/usr/bin/python3").args(args))).unwrap()
}

fn check(schema: &Value) {
    let (id, number) = (Id::MAX, "8RVX5912MW0MBC".parse().unwrap());
    let order = Order {
        id: id.into(),
        parts: vec![Id::MIN],
        replaces: None,
        number,
        for_java: ExactNumber(id),
    };
    let with = |name: &str, value: Value| {
        let mut order = json!(order);
        order[name] = value;
        order
    };
    let good =
        [json!(order), with("replaces", json!("7")), with("number", json!("8rvx-5912-mw0mbc"))];
    assert_eq!(fits(schema, &good), [true; 3]);
    let bad = [
        with("id", json!(7)),
        with("id", json!("-7")),
        with("parts", json!([""])),
        with("number", json!("8RVX")),
        with("for_java", json!(-1)),
    ];
    assert_eq!(fits(schema, &bad), [false; 5]);
}

#[test]
fn with_schemars() {
    check(schemars::schema_for!(Order).as_value());
}

#[test]
fn with_utoipa() {
    #[utoipa::path(get, path = "/orders/{id}", params(("id" = OrderId, Path)), responses((status = 200, body = Order)))]
    #[allow(dead_code)]
    fn by_id() {}
    #[derive(utoipa::OpenApi)]
    #[openapi(paths(by_id))]
    struct Api;

    let api = json!(<Api as utoipa::OpenApi>::openapi());
    check(&json!({"$ref": "#/components/schemas/Order", "components": api["components"]}));
    let mut parameter = api["paths"]["/orders/{id}"]["get"]["parameters"][0]["schema"].clone();
    parameter["components"] = api["components"].clone();
    assert_eq!(fits(&parameter, &[json!("7"), json!(7)]), [true, false]);
}
