//! A store's URL, before anything is contacted.

use nivis::Store;

use crate::*;

#[test]
fn a_builder_takes_a_stores_name_and_the_build_says_what_is_wrong_with_it() {
    let (folder, builder) = (tempfile::tempdir().unwrap(), Generator::builder(Layout::TWITTER));
    let name = folder.path().to_str().unwrap().to_owned();
    let named = [
        builder.clone().store(&name),
        builder.clone().store(name.as_str()),
        builder.clone().store(name),
    ];
    let _open = named.map(|builder| builder.build().unwrap());
    assert_eq!(Store::dir(folder.path()).leases().unwrap().len(), 3);

    let wrong = builder.node(7).store("redis://user:hunter2");
    assert!(!format!("{wrong:?}").contains("hunter2"));
    assert_fails(wrong.clone().build_in_background(), ErrorKind::InvalidOption, &["port"]);
    assert_fails(wrong.build(), ErrorKind::InvalidOption, &["port"]);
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
