//! Typed IDs, and the small conveniences of `Id`, `Layout` and `Parts`.

use std::collections::HashSet;

use nivis::TypedId;

use crate::*;

/// It has no traits, and cannot cross threads.
struct Order(#[allow(dead_code)] *const u8);
type OrderId = TypedId<Order>;

const ID: Id = Id::new(0x1565_a11f_6217_a000).unwrap();

#[test]
fn a_typed_id_is_an_id_in_all_but_its_type() {
    const ORDER: OrderId = OrderId::new(ID);
    assert_eq!((size_of::<OrderId>(), ORDER.id(), Id::from(ORDER)), (8, ID, ID));
    assert_eq!(format!("{ORDER:>20} {ORDER:#x} {ORDER:X}"), format!("{ID:>20} {ID:#x} {ID:X}"));
    assert_eq!(ORDER.to_string().parse::<OrderId>().unwrap(), ORDER);
    assert_eq!(
        OrderId::try_from(i64::from(ORDER)).unwrap(),
        OrderId::try_from(u64::from(ORDER)).unwrap()
    );
    assert_fails(OrderId::try_from(-1_i64), ErrorKind::InvalidId, &["negative"]);
    assert!(ORDER < Id::MAX.into());
    let set = std::thread::spawn(|| HashSet::from([ORDER, ORDER, Id::MIN.into()])).join().unwrap();
    assert_eq!(set.len(), 2);
}

#[test]
fn a_row_type_can_derive_default() {
    #[derive(Default)]
    struct Row(Id, OrderId);
    let Row(plain, typed) = Row::default();
    assert_eq!([plain, typed.id()], [Id::MIN; 2]);
}

#[test]
fn an_id_has_bytes_and_hex() {
    assert_eq!(ID.to_be_bytes(), [0x15, 0x65, 0xa1, 0x1f, 0x62, 0x17, 0xa0, 0]);
    assert_eq!(Id::from_be_bytes(ID.to_be_bytes()).unwrap(), ID);
    assert_fails(Id::from_be_bytes([0x80; 8]), ErrorKind::InvalidId, &["too large"]);
    assert_eq!([Id::new(i64::MAX as u64), Id::new(1 << 63)], [Some(Id::MAX), None]);
    assert_eq!(format!("{ID:x} {:#06X}", Id::new(255).unwrap()), "1565a11f6217a000 0x00FF");
}

#[test]
fn parts_show_a_date() {
    assert_eq!(
        format!("{:?}", Layout::TWITTER.decode(ID).unwrap()),
        "Parts { time: 2022-06-28T16:07:40.105Z, node: 378, datacenter: 11, worker: 26, sequence: 0 }"
    );
    assert!(!format!("{:?}", Layout::DISCORD.decode(ID).unwrap()).contains("worker"));
}

#[test]
fn each_preset_equals_its_constant_and_its_fields() {
    let constants = [
        Layout::DEFAULT,
        Layout::JS_SAFE,
        Layout::TWITTER,
        Layout::DISCORD,
        Layout::INSTAGRAM,
        Layout::MASTODON,
        Layout::SONYFLAKE,
    ];
    assert_eq!(
        ["default", "js-safe", "twitter", "discord", "instagram", "mastodon", "sonyflake"]
            .map(layout),
        constants
    );
    for name in Layout::presets() {
        assert_eq!(layout(&layout(name).to_string()), layout(name));
    }
}

#[test]
fn it_has_the_methods_and_the_conversions_of_an_id() {
    type Typed = nivis::TypedId<()>;
    let (id, typed, text) = (Id::MAX, Typed::MAX, i64::MAX.to_string());
    assert_eq!((typed.as_i64(), typed.as_u64()), (id.as_i64(), id.as_u64()));
    assert_eq!(Typed::from_be_bytes(typed.to_be_bytes()).unwrap(), typed);
    let encoded = String::from(typed.encode(nivis::Format::Base62));
    assert_eq!(Typed::parse(&encoded, nivis::Format::Base62).unwrap(), typed);
    assert_eq!([String::from(id), typed.into()], [text.as_str(); 2]);
    assert_eq!([Id::try_from(&*text).unwrap(), text.clone().try_into().unwrap()], [id; 2]);
    assert_eq!([Typed::try_from(&*text).unwrap(), text.try_into().unwrap()], [typed; 2]);
    assert!(Id::try_from("-1").is_err());
}
