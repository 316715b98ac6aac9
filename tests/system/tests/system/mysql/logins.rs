//! Logins that work, and logins that never will.

use servers::Certificates;

use super::{Relay, is_mysql};
use crate::urls::fails_for_good;
use crate::*;

/// Makes a user, with `rest` after the name, and gives the URL with [`PASSWORD`].
fn user(server: &Server, name: &str, rest: &str) -> String {
    server.mysql_cli(&format!("CREATE USER {name} {rest}; GRANT ALL ON shop.* TO {name}"));
    server.mysql_url().replace("//nivis", &format!("//{name}"))
}

#[test]
fn an_ed25519_login_works() {
    let server = Server::mariadb(&["--plugin-load-add=auth_ed25519"], None);
    let url = user(&server, "app", &format!("IDENTIFIED VIA ed25519 USING PASSWORD('{PASSWORD}')"));
    works(&url);
    wrong_password(&url.replace(PASSWORD, "other"));
}

#[test]
fn an_expired_password_or_a_locked_account_fails_for_good() {
    let server = Server::mariadb(&[], None);
    let with = |name, rest| user(&server, name, &format!("IDENTIFIED BY '{PASSWORD}' {rest}"));
    let expired = with("expired", "PASSWORD EXPIRE");
    fails_for_good(&expired, &["1820"]);
    server.mysql_cli("SET GLOBAL disconnect_on_expired_password = ON");
    fails_for_good(&expired, &["1862"]);
    fails_for_good(&with("shut", "ACCOUNT LOCK"), &["4151"]);
    let as_mysql = Relay::refusing(&server, 3118, "Account is locked.");
    fails_for_good(&as_mysql.url.replace("//nivis", "//shut"), &["3118"]);
}

/// MySQL's own login cannot send it without TLS. MariaDB's can.
#[test]
fn a_password_of_230_characters_works_or_the_error_asks_for_tls() {
    let (server, long) = (Server::mysql(&[], Some(&Certificates::generate())), "x".repeat(230));
    let url =
        |name| user(&server, name, &format!("IDENTIFIED BY '{long}'")).replace(PASSWORD, &long);
    let plain = format!("{}?ssl-mode=disabled", url("plain"));
    if is_mysql() {
        fails_for_good(&plain, &["213 bytes", "ssl-mode"])
    } else {
        works(&plain)
    }
    let (url, before) = (url("app"), handshakes(&server));
    works(&url);
    assert!(handshakes(&server) > before);
}

fn handshakes(server: &Server) -> u32 {
    server.mysql_counter("Ssl_finished_accepts")
}

#[test]
fn a_wrong_password_is_sent_once() {
    let server = Server::mariadb(&[], Some(&Certificates::generate()));
    let url = server.mysql_url().replace(PASSWORD, "other");
    for query in ["", "ssl-mode=disabled", "ssl-mode=preferred", "ssl-mode=required"] {
        let before = server.mysql_counter("Access_denied_errors");
        wrong_password(&format!("{url}?{query}"));
        assert_eq!(server.mysql_counter("Access_denied_errors") - before, 1, "{query}");
    }
}

#[test]
fn a_server_that_demands_tls_with_error_1105_is_understood() {
    let tls = Certificates::generate();
    let server = Server::mysql(&["--require-secure-transport=ON"], Some(&tls));
    let as_tidb =
        Relay::refusing(&server, 1105, "Connections using insecure transport are prohibited.");
    let url = as_tidb.url.split('?').next().unwrap();
    fails_for_good(&format!("{url}?ssl-mode=disabled"), &["1105", "ssl-mode"]);
}
