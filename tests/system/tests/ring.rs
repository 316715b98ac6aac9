//! A program that uses rustls itself, with `ring`. It is a test program of its own, since a
//! provider is installed for the whole process.
#![allow(deprecated, reason = "these are the calls that such programs make")]

use std::process::Command;

use nivis::{Generator, Layout, Store};
use rustls::crypto::CryptoProvider;
use servers::{Certificates, Server};

/// rustls's `builder()` panics unless its features name exactly one provider, so that choice must
/// be the program's. Cargo is asked about nivis alone, where no feature of these tests is mixed in.
#[test]
fn no_feature_of_nivis_chooses_a_provider_for_rustls() {
    let tree = "tree --locked --package nivis --all-features --edges no-dev --invert rustls \
                --depth 0 --format {f}";
    let features = servers::run(Command::new(env!("CARGO")).args(tree.split_whitespace()));
    assert_eq!(features, "std,tls12");
}

#[test]
fn every_store_has_tls_with_and_without_the_programs_provider() {
    let (tls, redis_port) = (Certificates::generate(), servers::free_port());
    let [certificate, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| tls.path(name));
    let (postgres, mysql) = (Server::postgres(&[], Some(&tls)), Server::mysql(&[], Some(&tls)));
    let _redis = Server::redis(&format!(
        "--tls-port {redis_port} --tls-cert-file {certificate} --tls-key-file {key} --tls-ca-cert-file {ca}"
    ));
    let etcd = Server::etcd(1, Some(&tls));
    let use_every_store = || {
        for url in [
            postgres.postgres_url(),
            mysql.mysql_url(),
            format!("rediss://127.0.0.1:{redis_port}"),
            format!("etcd://127.0.0.1:{}", etcd[0].port),
        ] {
            let url = format!("{url}?sslrootcert={ca}&sslcert={certificate}&sslkey={key}");
            let builder = Generator::builder(Layout::DEFAULT).store(Store::open(&url).unwrap());
            builder.build().unwrap().close().unwrap();
        }
    };
    use_every_store();
    assert!(CryptoProvider::get_default().is_none(), "nivis has installed a provider");
    // This installs `ring`.
    let _ = rustls::ClientConfig::builder();
    use_every_store();
}
