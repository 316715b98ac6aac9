//! URLs as applications have them, and servers as they are really set up.

mod checks;
mod frameworks;
mod mysql_tls;
mod typos;
mod without_tls;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use servers::Certificates;

use crate::process::nivis;
use crate::*;

/// The standard error of `nivis generate`, if it fails.
fn failure(url: &str, variables: &[(&str, &str)]) -> Option<String> {
    let output =
        nivis("generate --store").arg(url).envs(variables.iter().copied()).output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(!notes.contains(PASSWORD), "{notes}");
    (!output.status.success()).then_some(notes)
}

/// Lets clients in by this line alone.
pub fn set_hba(postgres: &Server, line: &str) {
    fs::write(postgres.folder().join("data/pg_hba.conf"), line).unwrap();
    postgres.psql("SELECT pg_reload_conf(), pg_sleep(0.5)");
}

/// What a new generator's status says is wrong with the store, if anything.
pub fn warning(url: &str) -> String {
    at(url).build().unwrap().status().store_error().map(ToString::to_string).unwrap_or_default()
}

/// Checks that these generators, and no others, hold nodes in the records at `url`.
#[track_caller]
pub fn share_the_records(url: &str, all: &[Generator]) {
    let mut nodes: Vec<_> = all.iter().map(|ids| ids.status().node()).collect();
    nodes.sort_unstable();
    let leases = Store::open(url).unwrap().leases().unwrap();
    let held = leases.iter().filter(|lease| lease.is_held()).map(nivis::Lease::node);
    assert_eq!(held.collect::<Vec<_>>(), nodes);
}

/// Checks that building fails with these words, and says that another try will not help.
#[track_caller]
pub fn fails_for_good(url: &str, words: &[&str]) {
    let error = refused(at(url), ErrorKind::StoreUnavailable, words);
    assert_eq!(error.retry_after(), None, "{error}");
}

/// Checks that the URL is refused with this word, before any server is asked.
#[track_caller]
fn malformed(url: &str, word: &str) {
    let error = Store::open(url).expect_err(url);
    assert!(
        error.kind() == ErrorKind::InvalidOption && error.to_string().contains(word),
        "{error}"
    );
}

/// `list` makes the URL of some ports, and `sql` runs a statement.
pub fn two_writable_servers_are_refused(
    mut a: Server,
    b: Server,
    list: fn(&[u16]) -> String,
    sql: fn(&Server, &str) -> String,
) {
    let (both, names) = (list(&[a.port, b.port]), [a.port, b.port].map(|port| port.to_string()));
    a.kill();
    let holder = leasing(Store::open(&both).unwrap().term(10 * SECOND)).build().unwrap();
    let (second_route, silent) = (Proxy::to(b.port, 0), Proxy::to(b.port, 0));
    silent.set(Fault::Silent);
    works(&list(&[b.port, second_route.port, silent.port, a.port]));

    a.start();
    fails_for_good(&both, &[&names[0], &names[1], "writable"]);
    assert_eq!(
        sql(&a, "SELECT 1 FROM information_schema.tables WHERE table_name = 'nivis_leases'"),
        ""
    );
    let ceiling = || {
        let leases = Store::open(&list(&[b.port])).unwrap().leases().unwrap();
        leases.iter().find(|lease| lease.node() == holder.status().node()).unwrap().ceiling()
    };
    let before = ceiling();
    eventually("a renewal", || {
        sleep(SECOND / 2);
        (ceiling() > before).then_some(())
    });

    // A holder that has lost its node must claim another.
    let strangers = format!("format=1 ceiling=9000000000000 token={:032x} version=999 holder=h", 1);
    sql(&b, &format!("UPDATE nivis_leases SET value = '{strangers}' WHERE value LIKE '%token=%'"));
    eventually("the refusal", || holder.status().store_error()?.to_string().find("both writable"));
}

#[test]
fn a_variable_that_was_not_expanded_is_no_directory() {
    let folder = tempfile::tempdir().unwrap();
    let run = |store: &str| {
        nivis("generate").env("NIVIS_STORE", store).current_dir(folder.path()).output().unwrap()
    };
    for text in
        ["$(DATABASE_URL)", "$X", "${X}", "${X:-y}", "$X/leases", "\"$X\"", "%X%", "{{ x }}"]
    {
        assert_eq!(run(text).status.code(), Some(2), "{text}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn an_error_of_the_network_or_of_tls_is_the_source() {
    let source = |url: &str| {
        let error = Store::open(url).unwrap().leases().unwrap_err();
        let source = std::error::Error::source(&error).unwrap();
        (source.downcast_ref().map(std::io::Error::kind), source.is::<rustls::Error>())
    };
    let mut postgres = Server::postgres(&[], Some(&Certificates::generate()));
    let url = format!("{}?sslmode=verify-full", postgres.postgres_url());
    assert_eq!(source(&url), (None, true));
    postgres.kill();
    assert_eq!(source(&url), (Some(std::io::ErrorKind::ConnectionRefused), false));
}

#[test]
fn postgres_takes_the_parameters_of_libpq_prisma_and_sqlx() {
    let tls = Certificates::generate();
    let postgres = Server::postgres(&[], Some(&tls));
    let (url, port, folder) = (postgres.postgres_url(), postgres.port, postgres.folder().display());
    // Channel binding needs SCRAM, which this stores.
    postgres.psql(&format!(
        "SET password_encryption = 'scram-sha-256'; ALTER USER nivis PASSWORD '{PASSWORD}'"
    ));
    let by_libpq = [
        format!("{url}?sslmode=require&channel_binding=require"),
        format!("{url}?connect_timeout=10&target_session_attrs=read-write&gssencmode=disable"),
        format!("{url}?keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3"),
        format!("{url}?sslmode=allow&target_session_attrs=primary"),
        format!("postgresql://127.0.0.1:{port}/postgres?user=nivis&password={PASSWORD}"),
        format!("postgres://nivis:{PASSWORD}@/postgres?host={folder}&port={port}&sslmode=require"),
        format!(
            "postgres://nivis:{PASSWORD}@{}:{port}/postgres",
            folder.to_string().replace('/', "%2F")
        ),
        format!("postgres://nivis:{PASSWORD}@db.invalid:{port}?hostaddr=127.0.0.1&dbname=postgres"),
    ];
    for url in &by_libpq {
        servers::run(Command::new("psql").args(["-Xw", url, "-c", "SELECT"]));
    }
    let by_others = [
        format!("{url}?pgbouncer=true&connection_limit=1&pool_timeout=5&schema=public"),
        format!(
            "{url}?ssl-mode=verify-full&ssl-root-cert={}&statement-cache-capacity=0",
            tls.path("ca.crt")
        ),
        format!("{url}?options[search_path]=public&options[work_mem]=4%20MB"),
    ];
    let all: Vec<_> =
        by_libpq.iter().chain(&by_others).map(|url| at(url).build().unwrap()).collect();
    share_the_records(&url, &all);

    for query in [
        "sslmode=requre",
        "sslmod=require",
        "gssencmode=require",
        "channel_binding=yes",
        "connect_timeout=soon",
    ] {
        assert_eq!(
            Store::open(&format!("{url}?{query}")).unwrap_err().kind(),
            ErrorKind::InvalidOption
        );
    }
    wrong_password(&url.replace(PASSWORD, &format!("{PASSWORD}x")));
    wrong_password(&url.replace(&format!(":{PASSWORD}"), ""));

    set_hba(&postgres, "hostssl all all 127.0.0.1/32 md5\n");
    works(&format!("{url}?sslmode=allow"));
}

#[test]
fn the_environment_adds_a_password_and_tls_and_never_moves_a_url() {
    let (tls, home) = (Certificates::generate(), tempfile::tempdir().unwrap());
    let postgres = Server::postgres(&[], Some(&tls));
    let (url, file) = (postgres.postgres_url(), home.path().join(".pgpass"));
    fs::write(&file, format!("*:1:*:*:wrong\n127.0.0.1:{}:*:nivis:{PASSWORD}\n", postgres.port))
        .unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    let bare = url.replace(&format!(":{PASSWORD}"), "");
    for variable in [
        ("PGPASSWORD", PASSWORD),
        ("PGPASSFILE", file.to_str().unwrap()),
        ("HOME", home.path().to_str().unwrap()),
    ] {
        assert_eq!(failure(&bare, &[variable]), None);
    }
    let elsewhere = [
        ("PGHOST", "db.invalid"),
        ("PGPORT", "1"),
        ("PGDATABASE", "template1"),
        ("PGUSER", "x"),
        ("PGOPTIONS", "-c search_path=x"),
        ("PGPASSWORD", "x"),
    ];
    assert_eq!(failure(&url, &elsewhere), None);

    let ca = tls.path("ca.crt");
    let strict = [("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", &ca)];
    assert_eq!(failure(&url, &strict), None);
    let by_name = url.replace("127.0.0.1", "localhost");
    assert!(failure(&by_name, &strict).unwrap().contains("certificate"));
    // The chain is checked, and the name is not.
    assert_eq!(failure(&format!("{by_name}?sslmode=verify-ca"), &strict), None);
}

#[test]
fn postgres_takes_old_and_self_signed_certificates() {
    let old = Certificates::version_1();
    for version in ["TLSv1.2", "TLSv1.3"] {
        let postgres =
            Server::postgres(&[&format!("ssl_max_protocol_version={version}")], Some(&old));
        works(&postgres.postgres_url());
        works(&format!("{}?sslmode=require", postgres.postgres_url()));
    }
    let (own, other) =
        (Certificates::self_signed("localhost"), Certificates::self_signed("localhost"));
    let postgres = Server::postgres(&[], Some(&own));
    let url = |mode, root: &Certificates| {
        format!(
            "{}?sslmode={mode}&sslrootcert={}",
            postgres.postgres_url(),
            root.path("server.crt")
        )
    };
    works(&url("verify-ca", &own));
    works(&url("verify-full", &own).replace("127.0.0.1", "localhost"));
    for url in [url("verify-full", &own), url("verify-ca", &other)] {
        assert_eq!(
            refused(at(&url), ErrorKind::StoreUnavailable, &["certificate"]).retry_after(),
            None
        );
    }
}

#[test]
fn a_slow_server_works_with_a_longer_time_limit() {
    let tls = Certificates::generate();
    let (sleepy, far) =
        (Server::postgres(&["pre_auth_delay=5"], None), Server::postgres(&[], Some(&tls)));
    let proxy = Proxy::to(far.port, 0);
    proxy.set(Fault::Slow(SECOND / 3));
    let far_url = far.postgres_url().replace(&far.port.to_string(), &proxy.port.to_string());
    std::thread::scope(|scope| {
        for url in [sleepy.postgres_url(), far_url] {
            let error = Store::open(&url).unwrap().leases().unwrap_err();
            assert!(error.to_string().contains("connect_timeout") && error.retry_after().is_some());
            scope.spawn(move || {
                works(&format!("{url}?connect_timeout=20"));
                Store::open(&url).unwrap().timeout(20 * SECOND).leases().unwrap();
                servers::run(&mut nivis(&format!(
                    "nodes --timeout 20s --store {url}?connect_timeout=1"
                )));
            });
        }
    });
}

#[test]
fn a_name_whose_first_address_never_answers_goes_on_to_its_second() {
    for kind in SERVERS {
        let place = Place::new(kind);
        let _silent = std::net::TcpListener::bind(("127.0.0.2", place.port())).unwrap();
        let hosts = place.folder.path().join("hosts");
        fs::write(&hosts, "127.0.0.2 db.test\n127.0.0.1 db.test\n").unwrap();
        let names =
            [("LD_PRELOAD", "libnss_wrapper.so"), ("NSS_WRAPPER_HOSTS", hosts.to_str().unwrap())];
        assert_eq!(failure(&place.url().replace("127.0.0.1", "db.test"), &names), None);
    }
}

#[test]
fn redis_takes_the_urls_of_the_redis_crate_and_redis_cli() {
    let (tls, tls_port) = (Certificates::self_signed("redis"), servers::free_port());
    let [certificate, key] = ["server.crt", "server.key"].map(|name| tls.path(name));
    let redis = Server::redis(&format!(
        "--requirepass {PASSWORD} --unixsocket socket --tls-port {tls_port} --tls-cert-file {certificate} \
         --tls-key-file {key} --tls-auth-clients no"
    ));
    let (port, socket) = (redis.port, redis.folder().join("socket").display().to_string());
    let all = [
        format!("valkey://:{PASSWORD}@127.0.0.1:{port}/2"),
        format!("redis://{PASSWORD}@127.0.0.1:{port}/2"),
        format!("redis://default:{PASSWORD}@127.0.0.1:{port}/2?protocol=resp3"),
        format!("valkeys://:{PASSWORD}@127.0.0.1:{tls_port}/2#insecure"),
        format!("rediss://:{PASSWORD}@127.0.0.1:{tls_port}/2?protocol=3#insecure"),
        format!("rediss://:{PASSWORD}@127.0.0.1:{tls_port}/2?sslrootcert={certificate}"),
        format!("redis+unix://{socket}?db=2&pass={PASSWORD}"),
        format!("unix:{socket}?db=2&user=default&pass={PASSWORD}"),
    ];
    share_the_records(&all[0], &all.each_ref().map(|url| at(url).build().unwrap()));
    wrong_password(&format!("redis://{PASSWORD}x@127.0.0.1:{port}"));
    wrong_password(&format!("redis://127.0.0.1:{port}"));
    // A user name alone has always been passed over by a server without a password.
    let open = Server::redis("");
    works(&format!("redis://app@127.0.0.1:{}", open.port));
}

#[test]
fn redis_works_where_its_identity_cannot_be_read() {
    let redis = Server::redis("");
    redis.redis_cli(&[
        "ACL",
        "SETUSER",
        "app",
        "on",
        &format!(">{PASSWORD}"),
        "~*",
        "+@all",
        "-@dangerous",
    ]);
    let (open, limited) = (
        format!("redis://127.0.0.1:{}", redis.port),
        format!("redis://app:{PASSWORD}@127.0.0.1:{}", redis.port),
    );
    // Beside a holder that can read it. Neither may take the other's record for a change.
    let all = [&limited, &open, &limited, &open].map(|url| at(url).build().unwrap());
    share_the_records(&open, &all);
}

#[test]
fn a_sentinel_takes_a_user_name() {
    let master = Server::redis("");
    let sentinel = Server::sentinel(&master);
    sentinel.redis_cli(&[
        "-a",
        PASSWORD,
        "ACL",
        "SETUSER",
        "watcher",
        "on",
        ">other-secret",
        "+sentinel",
    ]);
    let url =
        format!("redis://127.0.0.1:{}?sentinel=main&sentinel_password=other-secret", sentinel.port);
    works(&format!("{url}&sentinel_username=watcher"));
    wrong_password(&url);
}

#[test]
fn the_command_checks_certificates_with_sha_512_or_p_521_keys() {
    for (curve, hash) in [(256, 512), (384, 512), (521, 512), (521, 384), (521, 256)] {
        let key = format!("ec -pkeyopt ec_paramgen_curve:P-{curve}");
        let [tls, namesake] =
            [(); 2].map(|()| Certificates::signed_by(&key, &format!("sha{hash}")));
        let postgres = Server::postgres(&["fsync=off"], Some(&tls));
        let url = format!("{}?sslmode=verify-full", postgres.postgres_url());
        let trusting = |ca: &Certificates| failure(&url, &[("PGSSLROOTCERT", &ca.path("ca.crt"))]);
        assert_eq!(trusting(&tls), None, "{key} {hash}");
        assert!(trusting(&namesake).unwrap().contains("BadSignature"));
    }
}
