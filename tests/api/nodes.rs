//! Choosing a node.

use nivis::Store;

use crate::*;

#[test]
fn a_node_that_does_not_fit_is_named_with_its_range() {
    let builder = || Generator::builder(Layout::DEFAULT).without_store();
    let store = || Store::dir("never-made");
    let cases: [(Builder, &[&str]); 9] = [
        (builder().node(1024), &["node 1024", "0 to 1023"]),
        (builder().datacenter(0).worker(32), &["worker 32", "0 to 31"]),
        (builder().datacenter(32).worker(0), &["datacenter 32", "0 to 31"]),
        (builder().nodes(0..=1024).store(store()), &["node 1024"]),
        (builder().nodes(5..5).store(store()), &["empty"]),
        (
            Generator::builder(Layout::DEFAULT).node(7),
            &["no store", "\"local\"", "URL", ".without_store()"],
        ),
        (builder().datacenter(1), &["a node of its own"]),
        (builder().node(1).worker(1), &["only one"]),
        (
            Generator::builder(layout("discord")).without_store().datacenter(1).worker(1),
            &["no datacenter"],
        ),
    ];
    for (builder, words) in cases {
        assert_fails(builder.build(), ErrorKind::InvalidOption, words);
    }
}

#[test]
fn datacenter_and_worker_make_the_node() {
    let (ids, _) = on_manual_clock(Generator::builder(layout("hutool")).datacenter(11).worker(26));
    assert_eq!(ids.layout().decode(ids.next_id().unwrap()).unwrap().node(), 378);
}

#[test]
fn a_host_name_gives_its_ordinal_or_an_error() {
    let node = |name| Layout::DEFAULT.node_from_hostname(name, "my-web");
    assert_eq!([node("my-web-0").unwrap(), node("my-web-1023.svc-9.local\n").unwrap()], [0, 1023]);
    let ordinals = ["my-web", "my-web-", "my-web-1024", "my-web-01", "my-web-+1", "17", ""];
    for name in ordinals.into_iter().chain(["ip-10-0-1-23", "my-web-7d9c5-22245", "web-1"]) {
        assert_fails(node(name), ErrorKind::InvalidOption, &["host name", name]);
    }
}

#[test]
fn an_address_gives_its_place_in_a_small_enough_subnet_or_an_error() {
    let node =
        |address: &str, subnet| Layout::DEFAULT.node_from_address(address.parse().unwrap(), subnet);
    assert_eq!(node("10.0.7.255", "10.0.4.0/22").unwrap(), 1023);
    assert_eq!(node("::ffff:10.0.4.9", "10.0.4.0/24").unwrap(), 9);
    assert_eq!(node("fd00::1:2ff", "fd00::1:0/118").unwrap(), 767);
    for (address, subnet, word) in [
        ("10.0.4.1", "10.0.0.0/21", "1024 nodes"),
        ("fd00::1", "::/0", "1024 nodes"),
        ("10.0.8.0", "10.0.4.0/22", "outside"),
        ("::a00:401", "10.0.4.0/22", "outside"),
        ("10.0.4.1", "10.0.4.0/33", "not a subnet"),
        ("10.0.4.1", "10.0.4.0", "not a subnet"),
    ] {
        assert_fails(node(address, subnet), ErrorKind::InvalidOption, &[word]);
    }
}
