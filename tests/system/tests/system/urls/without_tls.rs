//! A URL that asks for no TLS connects wherever the database's own client does.

use std::process::{Command, Stdio};

use servers::Certificates;

use super::{fails_for_good, set_hba};
use crate::process::{Process, nivis, under};
use crate::*;

/// Only RSA key exchange, which rustls lacks.
const OLD_CIPHER: &str = "AES256-GCM-SHA384";

#[test]
fn mysql_with_only_rsa_key_exchange_sees_one_failed_handshake() {
    let options = ["--tls-version=TLSv1.2", &format!("--ssl-cipher={OLD_CIPHER}")];
    let server = Server::mariadb(&options, Some(&Certificates::signed_by("rsa:2048", "sha256")));
    let (url, port) = (server.mysql_url(), server.port.to_string());
    let mut own = server.mysql_command("SHOW STATUS LIKE 'Ssl_cipher'");
    assert!(servers::run(own.args(["--ssl", "--protocol=tcp", "-P", &port])).ends_with(OLD_CIPHER));

    let (store, before) = (Store::open(&url).unwrap(), server.mysql_counter("Aborted_connects"));
    let connect = || leasing(store.clone()).build().and_then(|ids| ids.close());
    (0..3).for_each(|_| connect().unwrap());
    assert_eq!(server.mysql_counter("Aborted_connects") - before, 1);

    fails_for_good(&format!("{url}?ssl-mode=required"), &["RSA key exchange"]);
    server.mysql_cli("SET GLOBAL require_secure_transport = ON");
    let error = connect().unwrap_err();
    assert!(error.to_string().contains("HandshakeFailure"), "{error}");
}

#[test]
fn postgres_with_only_rsa_key_exchange_works() {
    let settings = ["ssl_max_protocol_version=TLSv1.2", &format!("ssl_ciphers={OLD_CIPHER}")];
    let tls = Certificates::signed_by("rsa:2048", "sha256");
    let postgres = Server::postgres(&settings, Some(&tls));
    works(&postgres.postgres_url());
    fails_for_good(&format!("{}?sslmode=require", postgres.postgres_url()), &["HandshakeFailure"]);
}

/// The node or the error of a program that installs no provider, on an emulated processor of 2008.
#[cfg(target_arch = "x86_64")]
fn claim_without_avx2(url: &str) -> Result<u64, String> {
    use std::io::{BufRead, BufReader};
    let mut command = Command::new("qemu-x86_64");
    command.args(["-cpu", "Nehalem", env!("CARGO_BIN_EXE_claimant"), url]);
    let mut claimant =
        Process(command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(claimant.0.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    line.parse().map_err(|_| line)
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_processor_without_avx2_is_refused_only_where_tls_is_demanded() {
    let tls = Certificates::generate();
    let (postgres, mysql) = (Server::postgres(&[], Some(&tls)), Server::mysql(&[], Some(&tls)));
    let urls = [postgres.postgres_url(), mysql.mysql_url()];
    let is_refused = |url: &str| {
        let error = claim_without_avx2(url).unwrap_err();
        assert!(error.contains("AVX2"), "{error}");
    };
    urls.iter().for_each(|url| _ = claim_without_avx2(url).unwrap());
    assert!(!postgres.log().contains("could not accept SSL"), "{}", postgres.log());
    urls.iter().for_each(|url| is_refused(&format!("{url}?ssl=true")));
    set_hba(&postgres, "hostssl all all 127.0.0.1/32 md5\n");
    mysql.mysql_cli("SET GLOBAL require_secure_transport = ON");
    urls.iter().for_each(|url| is_refused(url));
}

/// What `nivis generate` and strace print, where `bind` has this outcome.
fn generate_with_bind(outcome: &str, url: &str) -> Result<String, String> {
    let strace = ["strace", "-f", "-e", "trace=bind", "-e", &format!("inject=bind:{outcome}")];
    let output = under(&strace, nivis("generate --store").arg(url)).output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    if output.status.success() { Ok(notes) } else { Err(notes) }
}

#[test]
fn mysql_works_in_a_sandbox_that_forbids_listening_unless_tls_is_demanded() {
    let with_tls = Server::mariadb(&[], Some(&Certificates::generate()));
    for server in [Server::mariadb(&["--skip-ssl"], None), with_tls] {
        let (url, before) = (server.mysql_url(), server.mysql_counter("Aborted_connects"));
        let generate = |query| generate_with_bind("error=EPERM", &format!("{url}?{query}"));
        assert!(!generate("ssl-mode=disabled").unwrap().contains("AF_INET"));
        generate("").unwrap();
        assert!(generate("ssl-mode=required").unwrap_err().contains("127.0.0.1 for MySQL's TLS"));
        assert_eq!(server.mysql_counter("Aborted_connects"), before);
    }
}
