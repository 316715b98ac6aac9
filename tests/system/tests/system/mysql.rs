//! Where MySQL and MariaDB differ from the other stores.

mod clusters;
mod logins;
mod relay;
mod replicas;

use std::process::Stdio;

use servers::Certificates;

use self::relay::Relay;
use crate::process::Process;
use crate::urls::{share_the_records, warning};
use crate::*;

/// Whether the servers are MySQL, and not MariaDB.
fn is_mysql() -> bool {
    std::env::var_os("MYSQLD").is_some()
}

#[test]
fn it_works_whatever_the_servers_defaults_and_by_every_kind_of_url() {
    let options = [
        "--autocommit=0",
        "--default-time-zone=+08:00",
        "--default-storage-engine=MyISAM",
        "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
    ];
    let server = Server::mysql(&options, None);
    let (url, socket) = (server.mysql_url(), server.folder().join("socket").display().to_string());
    let all = [
        url.replace("mysql:", "mariadb:"),
        format!("{url}?ssl-mode=PREFERRED&charset=utf8mb4&connection_limit=5&connect_timeout=10"),
        format!("mysql://nivis:{PASSWORD}@localhost/shop?socket={socket}"),
        format!("mysql://nivis:{PASSWORD}@{}/shop", socket.replace('/', "%2F")),
    ];
    let all = all.map(|url| at(&url).build().unwrap());
    share_the_records(&url, &all);
    assert!(all.iter().all(|ids| ids.status().store_error().is_none()));
    assert!(
        server.mysql_cli(
            "SELECT engine FROM information_schema.tables WHERE table_name = 'nivis_leases'"
        ) == "InnoDB"
    );
    wrong_password(&url.replace(PASSWORD, &format!("{PASSWORD}x")));
    refused(at(&format!("{url}s")), ErrorKind::StoreUnavailable, &["shops"]);
}

#[test]
fn a_select_limit_or_an_open_transaction_hides_no_record_and_the_table_says_what_it_is() {
    let server = Server::mysql(&[], None);
    // `init_connect` is not run for a user with all rights.
    server.mysql_cli(&format!(
        "CREATE USER app IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON shop.* TO app"
    ));
    let url = server.mysql_url().replace("//nivis", "//app");
    works(&url);
    for (namespace, setting) in
        [("open", "init_connect = 'START TRANSACTION'"), ("limited", "sql_select_limit = 1")]
    {
        server.mysql_cli(&format!("SET GLOBAL {setting}"));
        let store = Store::open(&url).unwrap().namespace(namespace);
        let _holders = [0, 1, 2].map(|node| leasing(store.clone()).node(node).build().unwrap());
        assert_eq!(store.leases().unwrap().iter().filter(|lease| lease.is_held()).count(), 3);
    }
    assert!(server.mysql_cli("SHOW CREATE TABLE nivis_leases").contains("Do not drop"));
}

/// ProxySQL lends a connection to others, with its settings, unless it has seen them being set.
#[test]
fn the_sessions_settings_are_a_query_of_their_own() {
    let server = Server::mysql(&[], None);
    let relay = Relay::to(&server, |_| {});
    works(&relay.url);
    let queries = relay.queries();
    let settings: Vec<_> = queries.iter().filter(|query| query.contains("SET SESSION")).collect();
    assert!(!settings.is_empty());
    assert!(settings.iter().all(|query| query.starts_with("SET ") && !query.contains(';')));
}

/// OceanBase takes no larger limit. Vitess sends only a `SELECT` to the session that has its locks.
#[test]
fn the_queries_suit_oceanbase_and_vitess_and_only_a_node_is_locked() {
    let server = Server::mysql(&[], None);
    let relay = Relay::to(&server, |_| {});
    works(&relay.url);
    let queries = relay.queries();
    let limit = queries.iter().find_map(|query| query.split_once("sql_select_limit = "));
    assert_eq!(limit.unwrap().1.parse(), Ok(i64::MAX));
    let locks: Vec<_> = queries.iter().filter(|query| query.contains("_lock(")).collect();
    let functions: Vec<_> = locks.iter().map(|query| query.split_once('(').unwrap().0).collect();
    assert_eq!(functions, ["SELECT get_lock", "SELECT release_lock"].repeat(2));
    // "node-" in hexadecimal.
    assert!(locks.iter().all(|query| query.contains("X'6e6f64652d")));
}

#[test]
fn it_takes_each_ssl_mode() {
    let (tls, stranger) = (Certificates::generate(), Certificates::generate());
    let server = Server::mysql(&["--require-secure-transport=ON"], Some(&tls));
    let (url, ca) = (server.mysql_url(), tls.path("ca.crt"));
    let by_name = url.replace("127.0.0.1", "localhost");
    for query in [
        "",
        "ssl-mode=preferred",
        "ssl-mode=REQUIRED",
        &format!("ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}"),
    ] {
        works(&format!("{url}?{query}"));
    }
    works(&format!("{url}?ssl-mode=VERIFY_CA&ssl-ca={ca}"));
    for (url, word) in [
        (format!("{url}?ssl-mode=disabled"), ""),
        (format!("{by_name}?ssl-mode=verify_identity&ssl-ca={ca}"), "certificate"),
        (format!("{url}?ssl-ca={}", stranger.path("ca.crt")), "certificate"),
    ] {
        assert_eq!(refused(at(&url), ErrorKind::StoreUnavailable, &[word]).retry_after(), None);
    }

    server.mysql_cli(&format!(
        "CREATE USER app IDENTIFIED BY '{PASSWORD}' REQUIRE X509; GRANT SELECT, INSERT, UPDATE ON shop.nivis_leases TO app"
    ));
    let app = url.replace("//nivis", "//app");
    works(&format!("{app}?ssl-cert={}&ssl-key={}", tls.path("server.crt"), tls.path("server.key")));
    wrong_password(&app);
}

#[test]
fn a_table_that_would_lose_or_confuse_records_is_refused_with_the_remedy() {
    let server = Server::mysql(&[], None);
    server.mysql_cli(
        "CREATE TABLE nivis_leases (namespace varchar(64), `key` varchar(64), value varchar(1024),
         PRIMARY KEY (namespace, `key`)) ENGINE = MyISAM",
    );
    for word in ["InnoDB", "letter case"] {
        let error = refused(at(&server.mysql_url()), ErrorKind::InvalidOption, &[word]).to_string();
        server.mysql_cli(error.split_once("; run ").unwrap().1);
    }
    works(&server.mysql_url());
}

#[test]
fn a_read_only_replica_is_passed_over() {
    let (replica, primary) = (Server::mysql(&[], None), Server::mysql(&[], None));
    let both = replica.mysql_url().replace("/shop", &format!(",127.0.0.1:{}/shop", primary.port));
    for has_table in [false, true] {
        if has_table {
            replica.mysql_cli("SET GLOBAL read_only = 0");
            works(&replica.mysql_url());
        }
        replica.mysql_cli("SET GLOBAL read_only = 1");
        let ids = [at(&both).build().unwrap()];
        share_the_records(&primary.mysql_url(), &ids);
        share_the_records(&both, &ids);
        refused(at(&replica.mysql_url()), ErrorKind::StoreUnavailable, &["read-only"]);
    }
}

/// With a binary log, and semisynchronous replication that has no replica and is not yet on.
fn lone_source() -> Server {
    let plugin = is_mysql().then_some("--plugin-load-add=semisync_source.so");
    Server::mysql(
        &["--log-bin=log-bin", "--sync-binlog=1"].into_iter().chain(plugin).collect::<Vec<_>>(),
        None,
    )
}

/// The statement that turns it on, with this time limit for a replica's answer.
fn semisynchronous(millis: u32) -> String {
    let role = if is_mysql() { "source" } else { "master" };
    format!(
        "SET GLOBAL rpl_semi_sync_{role}_timeout = {millis}, GLOBAL rpl_semi_sync_{role}_enabled = 1"
    )
}

#[test]
fn a_server_that_is_set_to_lose_writes_is_reported() {
    let server = lone_source();
    let url = server.mysql_url();
    assert_eq!(warning(&url), "");
    for (setting, unsafe_value) in [("innodb_flush_log_at_trx_commit", 2), ("sync_binlog", 0)] {
        server.mysql_cli(&format!("SET GLOBAL {setting} = {unsafe_value}"));
        assert!(warning(&url).contains(setting));
        server.mysql_cli(&format!("SET GLOBAL {setting} = 1"));
    }
    server.mysql_cli(&semisynchronous(100));
    works(&url);
    assert!(warning(&url).contains("turned asynchronous"));
}

#[test]
fn a_blocked_row_table_or_commit_leaves_no_pile_of_connections() {
    for block in [
        "BEGIN; SELECT count(*) FROM nivis_leases FOR UPDATE",
        "LOCK TABLES nivis_leases WRITE",
        &semisynchronous(600_000),
    ] {
        let server = lone_source();
        let builder = leasing(Store::open(&server.mysql_url()).unwrap().term(2 * SECOND));
        let holders = [(); 10].map(|()| builder.clone().build().unwrap());
        let mut blocker = server.mysql_command(&format!("{block}; DO sleep(600)"));
        let _blocker =
            Process(blocker.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        for _ in 0..40 {
            sleep(SECOND / 4);
            let count =
                "SELECT count(*) FROM information_schema.processlist WHERE host LIKE '127.0.0.1%'";
            let connections: usize = server.mysql_cli(count).parse().unwrap();
            // A third is one that has just been closed.
            assert!(connections <= 2 * holders.len() + 3, "{connections} after {block}");
        }
        assert!(holders.iter().all(|ids| ids.status().store_error().is_some()), "{block}");
    }
}
