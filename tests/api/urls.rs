//! A store's URL, before anything is contacted.

use nivis::Store;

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
