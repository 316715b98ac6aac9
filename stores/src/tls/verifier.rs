//! Checking a server's certificate as much as the URL asks for.
//!
//! No library call does this. rustls's own verifier always checks both the chain and the name. It takes
//! neither a self-signed certificate nor one of X.509 version 1, which libpq and the `mysql` command accept.
//! The checks themselves are calls of rustls and webpki; this file chooses which of them to make.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::{Certificate, TbsCertificate};

use super::revocation::Lists;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Check {
    /// Encryption, with no check of who answers.
    Nothing,
    /// That a root has signed the certificate, or is the certificate.
    Chain,
    /// Also the host's name, unless the certificate is itself one of the roots.
    NameUnlessRoot,
    Name,
    /// As in libpq: the common name counts too, in a certificate that has no other names.
    NameOrCommonName,
}

#[derive(Debug)]
pub(super) struct Verifier {
    check: Check,
    roots: Vec<CertificateDer<'static>>,
    revoked: Lists,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(super) fn new(
        check: Check,
        roots: Vec<CertificateDer<'static>>,
        revoked: Lists,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        Self { check, roots, revoked, algorithms }
    }

    /// A certificate that the user has named needs no signature, but must be in date.
    fn verify_root(
        &self,
        der: &CertificateDer<'_>,
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = parse(der)?.tbs_certificate;
        let [from, to] = [certificate.validity.not_before, certificate.validity.not_after];
        if !(from.to_unix_duration().as_secs()..=to.to_unix_duration().as_secs())
            .contains(&now.as_secs())
        {
            return Err(CertificateError::Expired.into());
        }
        if matches!(self.check, Check::Chain | Check::NameUnlessRoot)
            || has_common_name(&certificate, name)
        {
            return Ok(());
        }
        verify_server_name(&ParsedCertificate::try_from(der)?, name)
    }
}

fn parse(der: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Ok(Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?)
}

fn has_common_name(certificate: &TbsCertificate, name: &ServerName<'_>) -> bool {
    let common_name = format!("CN={}", name.to_str());
    certificate.subject.0.iter().any(|part| part.to_string().eq_ignore_ascii_case(&common_name))
}

fn has_only_common_name(der: &CertificateDer<'_>, name: &ServerName<'_>) -> bool {
    parse(der).is_ok_and(|Certificate { tbs_certificate: certificate, .. }| {
        matches!(certificate.get::<SubjectAltName>(), Ok(None))
            && has_common_name(&certificate, name)
    })
}

/// The handshake's signature is checked in every mode, since channel binding relies on it.
fn public_key(der: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    if let Ok(certificate) = webpki::EndEntityCert::try_from(der) {
        return Ok(certificate.subject_public_key_info());
    }
    let key = parse(der)?.tbs_certificate.subject_public_key_info.to_der();
    Ok(key.map_err(|_| CertificateError::BadEncoding)?.into())
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.roots.contains(der) {
            self.verify_root(der, name, now)?;
        } else if self.check != Check::Nothing {
            let (certificate, mut roots) =
                (ParsedCertificate::try_from(der)?, RootCertStore::empty());
            roots.add_parsable_certificates(self.roots.iter().cloned());
            let all = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                &roots,
                intermediates,
                now,
                all,
            )?;
            let is_named = self.check == Check::NameOrCommonName && has_only_common_name(der, name);
            if self.check != Check::Chain && !is_named {
                verify_server_name(&certificate, name)?;
            }
        }
        self.revoked.check(der, intermediates, &self.roots, now, self.algorithms.all)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(der)?;
        let key = webpki::RawPublicKeyEntity::try_from(&key)
            .map_err(|_| CertificateError::BadEncoding)?;
        // In TLS 1.2 a scheme does not name the curve, so it may stand for several algorithms.
        let of_scheme =
            self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = of_scheme.flat_map(|(_, algorithms)| *algorithms);
        if algorithms
            .any(|&algorithm| key.verify_signature(algorithm, message, signed.signature()).is_ok())
        {
            return Ok(HandshakeSignatureValid::assertion());
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature_with_raw_key(message, &public_key(der)?, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
