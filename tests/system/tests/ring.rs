//! A program that uses rustls with `ring`, as `docs/stores.md` says to set one up. It is a test
//! program of its own, since a provider is installed for the whole process.
#![allow(deprecated, reason = "these are the calls that such programs make")]

use nivis::{Generator, Layout, Store};
use rustls::crypto::{CryptoProvider, ring};
use servers::{Certificates, Server};

#[test]
fn the_programs_own_provider_serves_it_and_every_store() {
    ring::default_provider().install_default().unwrap();
    let installed = CryptoProvider::get_default().unwrap().clone();
    let (tls, redis_port) = (Certificates::generate(), servers::free_port());
    let [certificate, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|name| tls.path(name));
    let (postgres, mysql) = (Server::postgres(&[], Some(&tls)), Server::mysql(&[], Some(&tls)));
    let _redis = Server::redis(&format!(
        "--tls-port {redis_port} --tls-cert-file {certificate} --tls-key-file {key} --tls-ca-cert-file {ca}"
    ));
    let etcd = Server::etcd(1, Some(&tls));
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
    let own = rustls::ClientConfig::builder();
    assert!(std::sync::Arc::ptr_eq(own.crypto_provider(), &installed));
}
