//! Node ids without a store, and one process building a node twice.

use nivis::Store;

use crate::*;

#[test]
fn a_generator_per_id_repeats_nothing_and_loses_no_tick() {
    // Ticks so long that losing one per build could not go unseen.
    let builder =
        Generator::builder(own_layout("time:36,node:4,seq:20,tick:100ms")).without_store().node(7);
    let all: Vec<_> =
        (0..10_000).map(|_| builder.clone().build().unwrap().next_id().unwrap()).collect();
    assert_increasing(&all);
    let neighbours = all.windows(2).filter(|pair| pair[0].as_u64() + 1 == pair[1].as_u64()).count();
    assert!(neighbours > 9_000);
}

#[test]
fn threads_that_each_build_their_own_repeat_nothing() {
    let builder = Generator::builder(own_layout("default")).without_store().node(7);
    let draw = || {
        (0..2000).map(|_| builder.clone().build().unwrap().next_id().unwrap()).collect::<Vec<_>>()
    };
    let mut all = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(draw)).map(|thread| thread.join().unwrap())
    })
    .concat();
    all.sort();
    assert_increasing(&all);
}

#[test]
fn two_spellings_of_a_layout_share_a_generator() {
    let build = |text| Generator::builder(layout(text)).without_store().node(900).build().unwrap();
    let (first, second) = (build("twitter"), build("time:41,node:10,seq:12,epoch:1288834974657"));
    first.close().unwrap();
    assert_fails(second.next_id(), ErrorKind::Closed, &[]);
}

#[test]
fn an_overlap_with_other_options_is_refused_while_the_first_lives() {
    let builder = Generator::builder(own_layout("default")).without_store();
    let plain = builder.clone().node(21).max_lead(HOUR).build().unwrap();
    let mut borrowed = vec![Id::MIN; 500_000];
    plain.fill(&mut borrowed).unwrap();
    let (sharded, wide) = (builder.clone().node(21).sharded(), builder.node(16).node_count(16));
    assert_fails(sharded.clone().build(), ErrorKind::NodeInUse, &["node 21"]);
    assert_fails(wide.clone().build(), ErrorKind::NodeInUse, &["node 21"]);

    drop(plain);
    for builder in [sharded.clone(), wide, sharded] {
        borrowed.push(builder.build().unwrap().next_id().unwrap());
    }
    assert_increasing(&borrowed);
}

#[test]
fn generators_without_a_store_count_as_the_default_namespace() {
    let (builder, folder) =
        (Generator::builder(own_layout("default")).without_store(), tempfile::tempdir().unwrap());
    let store = Store::dir(folder.path());
    let leasing = builder.clone().store(store.clone());
    let _fixed = builder.clone().node(0).build().unwrap();
    let leased = leasing.clone().nodes(..2).build().unwrap();
    assert_eq!(leased.status().node(), 1);
    assert_fails(leasing.node(0).build(), ErrorKind::NodeInUse, &["without a store"]);
    assert_fails(builder.clone().node(1).build(), ErrorKind::NodeInUse, &["node 1", "leased"]);

    let apart =
        [(); 3].map(|()| builder.clone().store(store.clone().namespace("x")).nodes(..3).build());
    assert!(apart.iter().all(Result::is_ok));
    builder.node(2).build().unwrap();
}

#[test]
fn a_node_passes_between_a_lease_and_no_store_above_all_that_was_borrowed() {
    let folder = tempfile::tempdir().unwrap();
    let fixed = Generator::builder(own_layout("default")).without_store().node(0).max_lead(HOUR);
    let leased = fixed.clone().store(Store::dir(folder.path()));
    let mut all = vec![Id::MIN; 4_000_000];
    for (builder, batch) in [&fixed, &leased].iter().cycle().zip(all.chunks_mut(1_000_000)) {
        (*builder).clone().build().unwrap().fill(batch).unwrap();
    }
    assert_increasing(&all);
}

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

#[test]
fn a_store_url_needs_a_scheme_and_its_errors_keep_the_password() {
    for (url, word) in [
        ("cache:6379", "scheme"),
        ("user:hunter2@cache:6379", "scheme"),
        ("oracle://user:hunter2@db", "scheme"),
        ("file://var/lib", "three slashes"),
        ("redis://", "host"),
        ("redis://user:hunter2", "port"),
        ("redis://:hunter2/x@cache", "%2F"),
        ("redis://:hunter2%zz@cache", "%25"),
        ("etcd://db/x?hunter2=1", "unknown parameter"),
        (
            "postgres://u@db/x?hunter2=1",
            if cfg!(feature = "postgres") { "unknown parameter" } else { "feature" },
        ),
        ("postgres://u:x?hunter2=1@db", "%3F"),
        ("postgres://u@a,b?port=1,2,3", "ports"),
    ] {
        let error = Store::open(url).unwrap_err().to_string();
        assert!(error.contains(word) && !error.contains("hunter2"), "{url}: {error}");
    }
}

#[test]
fn a_store_url_opens_with_its_feature_and_names_it_otherwise() {
    for (scheme, feature, enabled) in [
        ("rediss", "`redis`", cfg!(feature = "redis")),
        ("postgresql", "`postgres`", cfg!(feature = "postgres")),
        ("mariadb", "`mysql`", cfg!(feature = "mysql")),
        ("etcd", "`etcd`", cfg!(feature = "etcd")),
        ("zk", "`zookeeper`", cfg!(feature = "zookeeper")),
    ] {
        let opened = Store::open(&format!("{scheme}://user:hunter2@127.0.0.1:1,[::1]:2/1"));
        let shown = format!("{opened:?}");
        assert!(shown.contains("127.0.0.1:1,[::1]:2") && !shown.contains("hunter2"), "{shown}");
        assert_eq!((opened.is_ok(), shown.contains(feature)), (enabled, !enabled));
    }
}
