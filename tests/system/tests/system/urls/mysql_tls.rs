//! TLS as the `mysql` command does it.

use servers::Certificates;

use super::fails_for_good;
use crate::*;

#[test]
fn tls_is_used_where_the_server_offers_it() {
    let server = Server::mysql(&[], Some(&Certificates::generate()));
    let socket = format!("socket={}/socket", server.folder().display());
    for (query, uses_tls) in [
        ("", true),
        ("ssl-mode=disabled", false),
        (&socket, false),
        (&format!("{socket}&ssl-mode=required"), true),
    ] {
        let before = server.mysql_counter("Ssl_finished_accepts");
        // MySQL then asks for the password itself, and not only for a proof of it.
        servers::run(server.mysql_command("FLUSH PRIVILEGES").arg("--skip-ssl"));
        works(&format!("{}?{query}", server.mysql_url()));
        assert_eq!(server.mysql_counter("Ssl_finished_accepts") > before, uses_tls, "{query}");
    }
}

/// `max_connect_errors` of these in a row would block the host.
#[test]
fn a_server_without_tls_sees_no_broken_handshake() {
    let server = Server::mariadb(&["--skip-ssl"], None);
    let (url, before) = (server.mysql_url(), server.mysql_counter("Aborted_connects"));
    works(&url);
    works(&format!("{url}?ssl-mode=preferred"));
    assert_eq!(server.mysql_counter("Aborted_connects"), before);
    fails_for_good(&format!("{url}?ssl-mode=required"), &["offers no TLS"]);
}

#[test]
fn verify_ca_checks_who_signed_and_not_the_name() {
    // MySQL makes certificates itself, without the host's name. MariaDB gets some like them.
    let like_them = Certificates::with_common_name("keyUsage=digitalSignature");
    let (server, ca) = if std::env::var_os("MYSQLD").is_some() {
        let server = Server::mysql(&[], None);
        let ca = server.folder().join("data/ca.pem").display().to_string();
        (server, ca)
    } else {
        (Server::mysql(&[], Some(&like_them)), like_them.path("ca.crt"))
    };
    let (url, stranger) = (server.mysql_url(), Certificates::generate());
    works(&format!("{url}?ssl-mode=VERIFY_CA&ssl-ca={ca}"));
    for query in ["", "&ssl-mode=VERIFY_IDENTITY", "&ssl-mode=VERIFY_CA&ssl_verify_identity=true"] {
        fails_for_good(&format!("{url}?ssl-ca={ca}{query}"), &["certificate", "VERIFY_CA"]);
    }
    let wrong = format!("{url}?ssl-mode=VERIFY_CA&ssl-ca={}", stranger.path("ca.crt"));
    fails_for_good(&wrong, &["certificate"]);
    fails_for_good(
        &format!("{wrong}&socket={}/socket", server.folder().display()),
        &["certificate"],
    );
    fails_for_good(&format!("{url}?ssl-mode=VERIFY_CA"), &["certificate", "ssl-ca"]);
}
