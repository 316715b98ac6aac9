//! URLs as frameworks write them, and TLS as `psql` does it.

use std::fs;
use std::process::Command;

use servers::Certificates;

use super::{fails_for_good, failure, malformed, set_hba, share_the_records};
use crate::*;

/// Checks that a generator at each of `others` shows in the records of `plain`.
fn reach_the_same_records(plain: &str, others: &[String]) {
    let all: Vec<_> = others.iter().map(|url| at(url).build().unwrap()).collect();
    share_the_records(plain, &all);
}

#[test]
fn postgres_takes_the_urls_of_sqlalchemy_rails_prisma_and_supabase() {
    let (tls, stranger) = (Certificates::generate(), Certificates::generate());
    let postgres = Server::postgres(&[], Some(&tls));
    let (url, ca) = (postgres.postgres_url(), tls.path("ca.crt"));
    let by = |scheme, query: &str| format!("{}?{query}", url.replacen("postgres", scheme, 1));
    let others = [
        by("postgresql+psycopg", ""),
        by("postgresql+asyncpg", "ssl=require&prepared_statement_cache_size=0"),
        by("postgis", "pool=5&encoding=unicode&prepared_statements=false&checkout_timeout=5"),
        by("postgres", "sslmode=require&supa=base-pooler.x"),
        by("postgres", "ssl=true"),
        by("postgres", "ssl=false"),
        by("postgres", "sslmode=require&sslsni=0"),
        by("postgres", &format!("sslmode=require&sslcert={ca}&sslaccept=strict")),
    ];
    reach_the_same_records(&url, &others);
    fails_for_good(&format!("{url}?sslcert={}", stranger.path("ca.crt")), &["certificate"]);
    fails_for_good(&format!("{url}?ssl=verify-full"), &["certificate"]);
    for query in ["ssl=ture", "ssl=true&sslmode=disable", "ssl=true&sslmode=prefer", "sslsni=no"] {
        malformed(&by("postgres", query), "ssl");
    }
    // These name a transport, which would be left out.
    for scheme in ["postgres+ssl", "mysql+tls", "redis+sentinel", "prisma+postgres"] {
        malformed(&by(scheme, ""), "scheme");
    }
}

#[test]
fn postgres_takes_the_options_and_hosts_of_sqlalchemy() {
    let postgres = Server::postgres(&[], None);
    postgres.psql("CREATE SCHEMA \"a+b\"; CREATE USER app SUPERUSER PASSWORD 'a+b-c+d'");
    let (url, port, closed) = (postgres.postgres_url(), postgres.port, servers::free_port());
    let hosts = |query: &str| format!("postgresql+psycopg://app:a+b-c+d@/postgres?{query}");
    let others = [
        format!("{url}?options=-c+search_path%3Dpublic"),
        format!("{url}?options=-c+search_path%3Dpublic+-c+work_mem%3D4MB"),
        // As libpq has it, where a `+` is itself.
        format!("{url}?options=-c%20search_path%3Dpublic,a+b"),
        hosts(&format!("host=127.0.0.1:{closed}&host=127.0.0.1:{port}")),
        hosts(&format!("host=127.0.0.1%3A{port}")),
        hosts(&format!("host=127.0.0.1&host=127.0.0.1&port={closed},{port}")),
        format!("postgres://127.0.0.1:{port}/postgres?user=app&password=a+b-c+d"),
    ];
    reach_the_same_records(&url, &others);
    let store = Store::open(&hosts("host=a:1&host=[::1]:2&host=::2&host=/run/a:3")).unwrap();
    assert!(format!("{store:?}").contains("a:1,[::1]:2,[::2]:5432,[/run/a:3]/"), "{store:?}");
    malformed(&hosts("host=a:none"), "port");
    malformed(&hosts("host=a:1&port=2"), "port");
}

#[test]
fn mysql_takes_the_urls_of_sqlalchemy_rails_and_prisma() {
    let (tls, stranger) = (Certificates::generate(), Certificates::generate());
    let server = Server::mysql(&[], Some(&tls));
    let (url, ca, wrong) = (server.mysql_url(), tls.path("ca.crt"), stranger.path("ca.crt"));
    let by = |scheme, query: &str| format!("{}?{query}", url.replacen("mysql", scheme, 1));
    let others = [
        by("mysql+pymysql", &format!("ssl_ca={ca}&ssl_verify_cert=true&ssl_verify_identity=true")),
        by(
            "mariadb+mariadbconnector",
            &format!("unix_socket={}/socket", server.folder().display()),
        ),
        by("mysql2", "reconnect=true&pool=5&encoding=utf8mb4"),
        by("trilogy", "ssl_mode=required"),
        by("mysql", "ssl=true"),
        by("mysql", &format!("sslaccept=strict&sslcert={ca}")),
        by("mysql", &format!("sslaccept=accept_invalid_certs&sslcert={wrong}")),
    ];
    reach_the_same_records(&url, &others);
    for query in [
        "sslaccept=strict",
        "ssl_verify_cert=True",
        "ssl-mode=required&ssl_verify_identity=1",
        &format!("ssl_ca={wrong}"),
        &format!("sslcert={wrong}"),
    ] {
        fails_for_good(&by("mysql", query), &["certificate"]);
    }
    for query in
        ["sslaccept=strikt", "ssl_cq=x", "ssl_verify_cert=ture", "ssl=true&ssl-mode=disabled"]
    {
        malformed(&by("mysql", query), "ssl");
    }
}

#[test]
fn postgres_takes_direct_tls_and_a_server_that_refuses_tls() {
    let tls = Certificates::generate();
    let postgres = Server::postgres(&[], Some(&tls));
    let (url, front) = (postgres.postgres_url(), Server::direct_tls(&postgres, &tls));
    set_hba(&postgres, "hostnossl all all 127.0.0.1/32 md5\n");
    let direct = format!("{}?sslmode=require&sslnegotiation=direct", front.postgres_url());
    reach_the_same_records(&url, &[url.clone(), direct]);
    wrong_password(&url.replace(PASSWORD, "other"));
    for query in ["sslmode=require", "ssl=true"] {
        fails_for_good(&format!("{url}?{query}"), &["pg_hba.conf"]);
    }
}

#[test]
fn what_psql_refuses_is_refused() {
    let tls = Certificates::with_common_name("keyUsage=digitalSignature");
    let (stranger, home) = (Certificates::generate(), tempfile::tempdir().unwrap());
    let postgres = Server::postgres(&["password_encryption=md5"], Some(&tls));
    postgres.psql(&format!("ALTER USER nivis PASSWORD '{PASSWORD}'"));
    let (url, root) = (postgres.postgres_url(), home.path().join(".postgresql/root.crt"));
    let (by_name, home) = (url.replace("127.0.0.1", "localhost"), home.path().to_str().unwrap());
    let both = |url: &str, query: &str, variable: (&str, &str), is_taken: bool| {
        let (url, variables) = (format!("{url}?{query}"), [("HOME", home), variable]);
        let psql =
            Command::new("psql").args(["-Xw", &url, "-c", "SELECT"]).envs(variables).output();
        let ours = failure(&url, &variables);
        assert_eq!(
            [psql.unwrap().status.success(), ours.is_none()],
            [is_taken; 2],
            "{query} {ours:?}"
        );
    };
    let none = ("PGAPPNAME", "");
    both(&url, "", ("PGCHANNELBINDING", "require"), false);
    both(&url, "channel_binding=prefer", ("PGCHANNELBINDING", "require"), true);
    fs::create_dir(root.parent().unwrap()).unwrap();
    fs::copy(stranger.path("ca.crt"), &root).unwrap();
    both(&url, "sslmode=require", none, false);
    both(&url, "", none, true);
    fs::copy(tls.path("ca.crt"), &root).unwrap();
    both(&url, "sslmode=require", none, true);
    both(&by_name, "sslmode=verify-full", none, true);
    both(&url, "sslmode=verify-full", none, false);
    fs::copy(stranger.path("ca.crt"), &root).unwrap();
    set_hba(&postgres, "hostssl all all 127.0.0.1/32 md5\n");
    both(&url, "", none, false);
    both(&url, "sslmode=allow", none, false);
}

#[test]
fn a_common_name_does_not_count_beside_other_names() {
    let tls = Certificates::with_common_name("subjectAltName=DNS:db.test");
    let postgres = Server::postgres(&[], Some(&tls));
    let url = postgres.postgres_url().replace("127.0.0.1", "localhost");
    let query = format!("sslmode=verify-full&sslrootcert={}", tls.path("ca.crt"));
    fails_for_good(&format!("{url}?{query}"), &["certificate"]);
}
