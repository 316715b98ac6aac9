//! The manual. Begin with [`start`]; run it in [`production`]; use it from [`other_languages`]; or
//! come from another generator with [`migrating`]. The other pages are for reference.

/// The link definitions come first, since the first definition of a name counts. Those at the end
/// of each file are for readers of the repository. `scripts/links` writes both.
macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!("../docs/rustdoc-links.md")]
        // The examples are tested when the features that they use are on.
        #[cfg_attr(
            any(not(doctest), all(feature = "config", feature = "serde", feature = "tokio")),
            doc = include_str!($path)
        )]
        pub mod $name {}
    )*};
}

pages! {
    start: "../docs/start.md",
    production: "../docs/production.md",
    other_languages: "../docs/other-languages.md",
    python: "../docs/python.md",
    java: "../docs/java.md",
    migrating: "../docs/migrating.md",
    postgres_ids: "../docs/postgres-ids.md",
    stores: "../docs/stores.md",
    directory_store: "store/pages/directory-store.md",
    postgres_store: "store/pages/postgres-store.md",
    mysql_store: "store/pages/mysql-store.md",
    sql_stores: "store/pages/sql-stores.md",
    redis_store: "store/pages/redis-store.md",
    etcd_store: "store/pages/etcd-store.md",
    zookeeper_store: "store/pages/zookeeper-store.md",
    tls: "store/pages/tls.md",
    formats: "../docs/formats.md",
    command_line: "../docs/command-line.md",
    performance: "../docs/performance.md",
    faults: "../docs/faults.md",
    glossary: "../docs/glossary.md",
    design: "../docs/design.md",
    protocol: "../docs/protocol.md",
    changelog: "../CHANGELOG.md",
    contributing: "../CONTRIBUTING.md",
}
