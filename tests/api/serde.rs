use std::collections::BTreeMap;

use ::serde::de::DeserializeOwned;
use ::serde::{Deserialize, Serialize};
use nivis::ExactNumber;
use serde_test::{Configure, Token, assert_de_tokens_error, assert_tokens};

use crate::*;

fn big() -> Id {
    "1541815603606036481".parse().unwrap()
}

#[test]
fn json_has_strings_also_as_map_keys() {
    let (map, json) =
        (BTreeMap::from([(big(), big())]), r#"{"1541815603606036481":"1541815603606036481"}"#);
    assert_eq!(serde_json::to_string(&map).unwrap(), json);
    assert_eq!(serde_json::from_str::<BTreeMap<Id, Id>>(json).unwrap(), map);
    assert_eq!(serde_json::from_reader::<_, BTreeMap<Id, Id>>(json.as_bytes()).unwrap(), map);
}

#[test]
fn a_bare_number_is_refused_with_the_reason() {
    for json in ["1541815603606036500", "1.5418156036060365e18"] {
        assert!(
            serde_json::from_str::<Id>(json)
                .unwrap_err()
                .to_string()
                .contains("JavaScript may have rounded")
        );
    }
    assert!(serde_json::from_str::<Id>(r#""-1""#).unwrap_err().to_string().contains("negative"));
}

#[test]
fn the_opt_in_reads_exact_numbers_only() {
    assert_tokens(&ExactNumber(big()).compact(), &[Token::U64(big().as_u64())]);
    assert_tokens(&ExactNumber(big()).readable(), &[Token::U64(big().as_u64())]);
    for json in ["1.5418156036060365e18", "-1", "9223372036854775808"] {
        assert!(serde_json::from_str::<ExactNumber>(json).is_err());
    }
}

#[test]
fn binary_formats_have_an_integer() {
    assert_tokens(&big().compact(), &[Token::U64(big().as_u64())]);
    let message = "-1 is negative: IDs run from 0 to 9223372036854775807";
    assert_de_tokens_error::<serde_test::Compact<Id>>(&[Token::I64(-1)], message);
}

#[cfg(feature = "public-id")]
#[test]
fn a_public_id_is_its_text() {
    assert_tokens(
        &"00000000000000".parse::<nivis::PublicId>().unwrap(),
        &[Token::Str("00000000000000")],
    );
}

type OrderId = nivis::TypedId<Plain>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Plain {
    id: OrderId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Exact {
    #[serde(with = "nivis::exact_number")]
    id: OrderId,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged<T> {
    Placed(T),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flattened<T> {
    #[serde(flatten)]
    inner: T,
}

fn rows() -> (Plain, Exact) {
    (Plain { id: big().into() }, Exact { id: big().into() })
}

#[track_caller]
fn assert_is_refused<T: std::fmt::Debug>(result: Result<T, impl ToString>) {
    let Err(error) = result else { panic!("a bare number was read") };
    let message = error.to_string();
    assert!(
        message.contains("JavaScript may have rounded")
            && message.lines().all(|line| line.len() < 160),
        "{message}"
    );
}

#[test]
fn every_format_reads_what_it_writes_also_where_serde_hides_the_format() {
    fn check<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: T) {
        let mut cbor = Vec::new();
        ciborium::into_writer(&value, &mut cbor).unwrap();
        let bytes = bson::serialize_to_vec(&value).unwrap();
        let document = bson::Document::from_reader(&bytes[..]).unwrap();
        // So a filter finds its row.
        assert_eq!(bson::serialize_to_document(&value).unwrap(), document);
        let read: [T; 5] = [
            serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap(),
            rmp_serde::from_slice(&rmp_serde::to_vec_named(&value).unwrap()).unwrap(),
            ciborium::from_reader(&cbor[..]).unwrap(),
            bson::deserialize_from_slice(&bytes).unwrap(),
            bson::deserialize_from_document(document).unwrap(),
        ];
        assert_eq!(read.each_ref(), [&value; 5]);
    }
    let (plain, exact) = rows();
    check(Tagged::Placed(plain.clone()));
    check(Flattened { inner: plain.clone() });
    check(Tagged::Placed(exact));
    check(plain);
    assert_eq!(bson::serialize_to_bson(&big()).unwrap(), bson::Bson::Int64(big().as_i64()));
}

#[test]
fn a_string_in_bson_is_still_read() {
    let document = bson::doc! { "id": big().to_string() };
    assert_eq!(
        bson::deserialize_from_slice::<Plain>(&document.to_vec().unwrap()).unwrap(),
        rows().0
    );
    assert_eq!(bson::deserialize_from_document::<Plain>(document).unwrap(), rows().0);
}

#[test]
fn compact_formats_keep_their_bytes_and_an_adapter_reads_what_was_an_i64() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Old(#[serde(with = "nivis::as_i64")] Id);
    fn written(value: impl Serialize) -> [Vec<u8>; 2] {
        let config = bincode::config::standard();
        [
            postcard::to_allocvec(&value).unwrap(),
            bincode::serde::encode_to_vec(&value, config).unwrap(),
        ]
    }
    fn read<T: DeserializeOwned>([a, b]: [Vec<u8>; 2]) -> [T; 2] {
        let b = bincode::serde::decode_from_slice(&b, bincode::config::standard());
        [postcard::from_bytes(&a).unwrap(), b.unwrap().0]
    }
    let id = Id::new(549778942823895041).unwrap();
    assert_eq!((written(id), written(Old(id))), (written(id.as_u64()), written(id.as_i64())));
    assert_eq!(read::<Id>(written(id.as_u64())), [id; 2]);
    assert_eq!(read::<Old>(written(id.as_i64())), [Old(id), Old(id)]);
    assert!(postcard::from_bytes::<Old>(&written(-1_i64)[0]).is_err());
}

#[test]
fn csv_is_read_also_where_serde_hides_the_format() {
    fn read<T: DeserializeOwned>() -> csv::Result<T> {
        csv::Reader::from_reader("id\n1541815603606036481\n".as_bytes())
            .deserialize()
            .next()
            .unwrap()
    }
    assert_eq!((read().unwrap(), read().unwrap()), rows());
    assert_eq!(read::<Flattened<Plain>>().unwrap().inner, rows().0);
    assert_eq!(read::<Flattened<Exact>>().unwrap().inner, rows().1);
}

#[test]
fn a_toml_integer_needs_the_opt_in() {
    let (number, string) = ("id = 1541815603606036481", "id = '1541815603606036481'");
    assert_is_refused(toml::from_str::<Plain>(number));
    assert_eq!((toml::from_str(string).unwrap(), toml::from_str(number).unwrap()), rows());
    assert_eq!(toml::from_str::<Exact>(string).unwrap(), rows().1);
}

#[test]
fn json_strings_work_inside_a_tagged_enum_and_numbers_stay_refused() {
    let json = r#"{"kind":"Placed","id":"1541815603606036481"}"#;
    assert_eq!(serde_json::to_string(&Tagged::Placed(rows().0)).unwrap(), json);
    assert_eq!(serde_json::from_str::<Tagged<Plain>>(json).unwrap(), Tagged::Placed(rows().0));
    assert_is_refused(serde_json::from_str::<Tagged<Plain>>(
        r#"{"kind":"Placed","id":1541815603606036500}"#,
    ));
}

#[test]
fn the_opt_in_reads_both_forms_and_writes_numbers() {
    #[derive(Serialize, Deserialize)]
    struct List(#[serde(with = "nivis::exact_number")] Vec<Option<Id>>);
    let list: List =
        serde_json::from_str(r#"["1541815603606036481", 1541815603606036481, null]"#).unwrap();
    assert_eq!(
        serde_json::to_string(&list).unwrap(),
        "[1541815603606036481,1541815603606036481,null]"
    );
    let map: BTreeMap<ExactNumber, ExactNumber> =
        serde_json::from_str(r#"{"1":"1541815603606036481"}"#).unwrap();
    assert_eq!(map[&ExactNumber(Id::new(1).unwrap())].0, big());
    for xml in ["<o><id> 1541815603606036481 </id></o>", "<o><id>1541815603606036481</id></o>"] {
        assert_eq!(quick_xml::de::from_str::<Exact>(xml).unwrap(), rows().1);
    }
    assert!(serde_json::from_str::<ExactNumber>(r#"{"id":"1"}"#).is_err());
}

#[test]
fn a_layout_is_its_text() {
    assert_eq!(serde_json::from_str::<Layout>(r#""twitter""#).unwrap(), Layout::TWITTER);
    for layout in [Layout::DEFAULT, Layout::TWITTER, Layout::JS_SAFE] {
        assert_eq!(serde_json::to_value(layout).unwrap(), layout.to_string());
        let bytes = rmp_serde::to_vec(&layout).unwrap();
        assert_eq!(rmp_serde::from_slice::<Layout>(&bytes).unwrap(), layout);
    }
    let error = serde_json::from_str::<Layout>(r#""twiter""#).unwrap_err();
    assert!(error.to_string().contains("no layout is named"));
}
