//! TLS for the stores that have it, set by libpq's parameters. The process's own choice of
//! rustls provider is neither needed nor changed.

mod dial;
mod unverified;

use std::sync::Arc;

pub(super) use dial::dial;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
pub(super) use unverified::unverified;

use super::server::Fallible;
use super::url::Url;

/// Checks the server's certificate and name, against `sslrootcert` or else the system's roots.
pub(super) fn verified(url: &Url) -> Fallible<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match url.parameter("sslrootcert") {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(path) => certificates(path)?,
    });
    config(url, roots)
}

fn config(url: &Url, roots: RootCertStore) -> Fallible<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ))
    .with_safe_default_protocol_versions()?
    .with_root_certificates(roots);
    match (url.parameter("sslcert"), url.parameter("sslkey")) {
        (None, None) => Ok(builder.with_no_client_auth()),
        (Some(certificate), Some(key)) => {
            let key = PrivateKeyDer::from_pem_file(key)
                .map_err(|_| format!("cannot read a private key from {key}"))?;
            Ok(builder.with_client_auth_cert(certificates(certificate)?, key)?)
        }
        _ => Err("sslcert and sslkey must be given together".into()),
    }
}

fn certificates(path: &str) -> Fallible<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => {
            Err(format!("{path} holds no PEM certificate").into())
        }
        read => Ok(read.map_err(|cause| format!("cannot read certificates from {path}: {cause}"))?),
    }
}
