//! A check that was asked for is made, or the connection is refused.

use std::fs;
use std::process::Command;

use servers::Certificates;

use super::{fails_for_good, failure, malformed};
use crate::*;

#[track_caller]
fn fails_with(url: &str, variables: &[(&str, &str)], word: &str) {
    let notes = failure(url, variables).unwrap_or_else(|| panic!("connected with {variables:?}"));
    assert!(notes.contains(word), "{notes}");
}

fn psql_connects(url: &str, variables: &[(&str, &str)]) -> bool {
    let mut psql = Command::new("psql");
    psql.args(["-Xw", url, "-c", "SELECT"]).envs(variables.iter().copied());
    psql.output().unwrap().status.success()
}

#[test]
fn a_revoked_certificate_is_refused_wherever_the_list_is_named() {
    let (tls, home) = (Certificates::generate(), tempfile::tempdir().unwrap());
    let postgres = Server::postgres(&[], Some(&tls));
    let folder = home.path().join(".postgresql").display().to_string();
    let (list, ca) = (format!("{folder}/root.crl"), tls.path("ca.crt"));
    fs::create_dir(&folder).unwrap();
    // By a name that the certificate does not have.
    let plain = postgres.postgres_url().replace("127.0.0.1", "localhost");
    let url = format!("{plain}?sslmode=verify-ca&sslrootcert={ca}");
    for revoked in [None, Some("server")] {
        fs::write(&list, tls.revocation_list("ca", revoked, "")).unwrap();
        servers::run(Command::new("openssl").args(["rehash", &folder]));
        for (query, variable) in [
            (String::new(), ("PGSSLCRL", list.as_str())),
            (String::new(), ("PGSSLCRLDIR", &folder)),
            (String::new(), ("HOME", home.path().to_str().unwrap())),
            (format!("&sslcrl={list}"), ("PGAPPNAME", "")),
            (format!("&sslcrldir={folder}"), ("PGAPPNAME", "")),
        ] {
            let url = format!("{url}{query}");
            assert_eq!(psql_connects(&url, &[variable]), revoked.is_none());
            match revoked {
                None => assert_eq!(failure(&url, &[variable]), None),
                Some(_) => fails_with(&url, &[variable], "Revoked"),
            }
        }
    }
    fails_with(&plain, &[("PGSSLCRL", &list), ("PGSSLROOTCERT", &ca)], "Revoked");
    fails_with(&plain, &[("PGSSLCRL", &list)], "sslrootcert");

    let old = "-crl_lastupdate 20200101000000Z";
    let (url, stranger) = (format!("{url}&sslcrl={list}"), Certificates::with_an_intermediate());
    for (text, word) in [
        (tls.revocation_list("ca", None, old) + &fs::read_to_string(&list).unwrap(), "Revoked"),
        (
            tls.revocation_list("ca", None, &format!("{old} -crl_nextupdate 20200102000000Z")),
            "Expired",
        ),
        (stranger.revocation_list("middle", None, ""), "UnknownRevocationStatus"),
        (stranger.revocation_list("ca", None, ""), "Signature"),
        (String::new(), "root.crl"),
    ] {
        fs::write(&list, text).unwrap();
        fails_for_good(&url, &[word]);
    }
    fails_for_good(&format!("{url}.missing"), &["root.crl.missing"]);
}

#[test]
fn a_revoked_intermediate_is_refused_although_the_file_of_roots_has_it() {
    let tls = Certificates::with_an_intermediate();
    let postgres = Server::postgres(&[], Some(&tls));
    let [roots, lists] = ["roots", "lists"].map(|name| tls.path(name));
    let both = ["middle.crt", "ca.crt"].map(|name| fs::read_to_string(tls.path(name)).unwrap());
    fs::write(&roots, both.concat()).unwrap();
    let url = format!("{}?sslmode=verify-ca&sslrootcert={roots}", postgres.postgres_url());
    for revoked in [None, Some("middle")] {
        let text =
            tls.revocation_list("middle", None, "") + &tls.revocation_list("ca", revoked, "");
        fs::write(&lists, text).unwrap();
        let variables = [("PGSSLCRL", lists.as_str())];
        let connects = [psql_connects(&url, &variables), failure(&url, &variables).is_none()];
        assert_eq!(connects, [revoked.is_none(); 2]);
    }
}

#[test]
fn the_least_version_of_tls_is_kept() {
    let tls = Certificates::generate();
    let postgres = Server::postgres(&["ssl_max_protocol_version=TLSv1.2"], Some(&tls));
    let (url, name) = (postgres.postgres_url(), "PGSSLMINPROTOCOLVERSION");
    fails_with(&url, &[(name, "TLSv1.3")], "ProtocolVersion");
    fails_with(&url, &[(name, "1.3")], name);
    fails_for_good(&format!("{url}?ssl_min_protocol_version=TLSv1.3"), &["ProtocolVersion"]);
    assert_eq!(failure(&url, &[(name, "TLSv1.2")]), None);
    let newer = Server::postgres(&[], Some(&tls));
    assert_eq!(failure(&newer.postgres_url(), &[(name, "tlsv1.3")]), None);
}

#[test]
fn a_check_that_nivis_cannot_make_is_refused() {
    let postgres = Server::postgres(&[], None);
    let url = postgres.postgres_url();
    for variable in [
        ("PGREQUIREAUTH", "scram-sha-256"),
        ("PGGSSENCMODE", "require"),
        ("PGSSLCERTMODE", "require"),
        ("PGSERVICE", "shop"),
    ] {
        fails_with(&url, &[variable], variable.0);
    }
    malformed(&format!("{url}?require_auth=scram-sha-256"), "require_auth");
    // libpq makes this check only on a Unix socket.
    let peer = [("PGREQUIREPEER", "other")];
    fails_with(&format!("{url}?host={}", postgres.folder().display()), &peer, "PGREQUIREPEER");
    assert_eq!(failure(&url, &peer), None);
    let overruled = [("PGGSSENCMODE", "require"), ("PGSERVICE", "shop"), ("PGSSLCRL", "none")];
    assert_eq!(failure(&format!("{url}?gssencmode=disable&sslmode=disable"), &overruled), None);
}

#[test]
fn no_setting_silently_turns_off_the_check_that_another_asks_for() {
    let (tls, stranger) = (Certificates::generate(), Certificates::generate());
    let postgres = Server::postgres(&[], Some(&tls));
    let (url, wrong) = (postgres.postgres_url(), stranger.path("ca.crt"));
    for query in ["sslaccept=strict", &format!("sslrootcert={wrong}"), &format!("sslcert={wrong}")]
    {
        fails_with(&format!("{url}?{query}"), &[("PGSSLMODE", "disable")], "PGSSLMODE");
        malformed(&format!("{url}?{query}&sslmode=disable"), "disable");
        malformed(&format!("mysql://app@db/shop?{query}&ssl-mode=disabled"), "disabled");
    }
    fails_with(&format!("{url}?ssl=true"), &[("PGSSLMODE", "verify-full")], "certificate");
    for query in ["", "sslmode=allow", "sslmode=prefer"] {
        fails_with(&format!("{url}?{query}"), &[("PGSSLROOTCERT", &wrong)], "certificate");
    }
    assert_eq!(failure(&url, &[("PGSSLROOTCERT", &tls.path("ca.crt"))]), None);
    assert_eq!(failure(&format!("{url}?sslmode=disable"), &[("PGSSLROOTCERT", &wrong)]), None);
}

#[test]
fn redis_and_etcd_do_not_pass_over_a_root() {
    let (tls, port) = (Certificates::generate(), servers::free_port());
    let [certificate, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| tls.path(name));
    let redis = Server::redis(&format!(
        "--unixsocket socket --tls-port {port} --tls-cert-file {certificate} --tls-key-file {key} \
         --tls-auth-clients no"
    ));
    let socket = redis.folder().join("socket").display().to_string().replace('/', "%2F");
    let etcd = Server::etcd(1, None);
    for url in [
        format!("rediss://127.0.0.1:{port}?sslrootcert={ca}#insecure"),
        format!("etcd://127.0.0.1:{}?sslrootcert={ca}&sslmode=disable", etcd[0].port),
    ] {
        fails_for_good(&url, &["sslrootcert"]);
    }
    fails_for_good(&format!("rediss://{socket}?sslrootcert={ca}"), &["Unix socket"]);
}
