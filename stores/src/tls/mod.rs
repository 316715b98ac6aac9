//! TLS for the stores that have it, set by libpq's parameters.

pub(super) mod dialects;
mod provider;
mod revocation;
mod verifier;

use std::error::Error as StdError;
use std::sync::Arc;

use revocation::Lists;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::version::TLS13;
use rustls::{AlertDescription, ClientConfig, DEFAULT_VERSIONS};
pub(super) use verifier::Check;
use verifier::Verifier;

use super::server::{Fallible, find_cause, permanent};
use super::url::{Url, malformed};
use crate::error::Error;

/// The server's certificate is checked against `sslrootcert`, or else the system's roots.
pub(super) fn config(url: &Url, check: Check) -> Fallible<ClientConfig> {
    let provider = provider::choose()?;
    let roots = if check == Check::Nothing { Vec::new() } else { roots(url)? };
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier::new(check, roots, Lists::read(url)?, algorithms);
    let versions = if demands_version_1_3(url)? { &[&TLS13][..] } else { DEFAULT_VERSIONS };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    match identity(url)? {
        None => Ok(builder.with_no_client_auth()),
        Some((certificate, key)) => {
            let secret = PrivateKeyDer::from_pem_file(key)
                .map_err(|_| permanent(format!("cannot read a private key from {key}")))?;
            builder
                .with_client_auth_cert(certificates(certificate)?, secret)
                .map_err(|cause| permanent(format!("cannot use {certificate} with {key}: {cause}")))
        }
    }
}

/// Why this process cannot use TLS at all, if it cannot.
pub(super) fn why_impossible() -> Option<String> {
    provider::choose().err().map(|cause| cause.to_string())
}

/// Where TLS is only preferred, a connection without it is tried after this.
#[derive(Debug, thiserror::Error)]
#[error("cannot start TLS")]
pub(super) struct FailedHandshake(#[source] pub(super) std::io::Error);

pub(super) fn has_a_root(url: &Url) -> bool {
    url.parameter("sslrootcert").is_some()
}

pub(super) fn has_a_revocation_list(url: &Url) -> bool {
    url.parameter("sslcrl").or(url.parameter("sslcrldir")).is_some()
}

/// What it means, for an SQL database, to check who signed the certificate, and to check its name too.
pub(super) fn chain_and_name(url: &Url) -> (Check, Check) {
    match url.parameter("sslrootcert") {
        // Anyone can get a certificate from the system's roots, so there the chain alone proves nothing.
        None | Some("system") => (Check::Name, Check::Name),
        Some(_) => (Check::Chain, Check::NameOrCommonName),
    }
}

/// rustls has no version before 1.2, so it keeps any lower limit.
pub(super) fn demands_version_1_3(url: &Url) -> Result<bool, Error> {
    match url.parameter("ssl_min_protocol_version").map(str::to_ascii_lowercase).as_deref() {
        None | Some("tlsv1" | "tlsv1.1" | "tlsv1.2") => Ok(false),
        Some("tlsv1.3") => Ok(true),
        Some(_) => Err(malformed(
            "or PGSSLMINPROTOCOLVERSION has an ssl_min_protocol_version other than TLSv1, TLSv1.1, \
             TLSv1.2 or TLSv1.3",
        )),
    }
}

/// Whether the two sides have no version of TLS, or no cipher, in common.
pub(super) fn has_nothing_in_common(error: &(dyn StdError + 'static)) -> bool {
    use AlertDescription::{HandshakeFailure, ProtocolVersion};
    use rustls::Error::{AlertReceived, PeerIncompatible};
    matches!(
        find_cause(error),
        Some(PeerIncompatible(_) | AlertReceived(HandshakeFailure | ProtocolVersion))
    )
}

fn roots(url: &Url) -> Fallible<Vec<CertificateDer<'static>>> {
    match url.parameter("sslrootcert") {
        None | Some("system") => Ok(rustls_native_certs::load_native_certs().certs),
        Some(path) => certificates(path),
    }
}

/// The paths of the client's certificate and key.
fn identity(url: &Url) -> Fallible<Option<(&str, &str)>> {
    match (url.parameter("sslcert"), url.parameter("sslkey")) {
        (Some(_), None) | (None, Some(_)) => {
            Err(permanent("sslcert and sslkey must be given together"))
        }
        (certificate, key) => Ok(certificate.zip(key)),
    }
}

fn certificates(path: &str) -> Fallible<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => {
            Err(permanent(format!("{path} holds no PEM certificate")))
        }
        read => read
            .map_err(|cause| permanent(format!("cannot read certificates from {path}: {cause}"))),
    }
}
