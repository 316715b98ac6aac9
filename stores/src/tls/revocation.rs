//! Lists of revoked certificates, from libpq's `sslcrl` and `sslcrldir`.

use std::cmp::Reverse;
use std::error::Error as StdError;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, SignatureVerificationAlgorithm, UnixTime,
};
use rustls::{CertificateError, OtherError};
use webpki::{
    CertRevocationList, EndEntityCert, ExpirationPolicy, KeyUsage, OwnedCertRevocationList,
    RevocationOptionsBuilder, anchor_from_trusted_cert,
};
use x509_cert::crl::CertificateList;
use x509_cert::der::Decode;

use crate::server::{Fallible, permanent};
use crate::url::Url;

/// The newest is first, since only the first list of each issuer counts.
#[derive(Debug)]
pub(super) struct Lists(Vec<CertRevocationList<'static>>);

impl Lists {
    /// Unlike in libpq, a file or folder that is missing or has no list is an error.
    pub(super) fn read(url: &Url) -> Fallible<Self> {
        let mut paths: Vec<_> = url.parameter("sslcrl").map(PathBuf::from).into_iter().collect();
        if let Some(folder) = url.parameter("sslcrldir") {
            paths.extend(files_in(folder).map_err(|cause| unreadable(folder.as_ref(), &cause))?);
        }
        let mut lists = Vec::new();
        for path in paths {
            lists.extend(lists_in(&path).map_err(|cause| unreadable(&path, &*cause))?);
        }
        lists.sort_by_key(|&(issued, _)| Reverse(issued));
        Ok(Self(lists.into_iter().map(|(_, list)| list).collect()))
    }

    /// As in libpq, each certificate below the root needs a list from its issuer that is in date.
    /// With no lists at all, nothing was asked for.
    pub(super) fn check(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        trusted: &[CertificateDer<'_>],
        now: UnixTime,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> Result<(), CertificateError> {
        let lists: Vec<_> = self.0.iter().collect();
        let Ok(options) = RevocationOptionsBuilder::new(&lists) else { return Ok(()) };
        let options = Some(options.with_expiration_policy(ExpirationPolicy::Enforce).build());
        // A file of roots may have intermediates too, which can be revoked.
        let (roots, mut others): (Vec<_>, Vec<_>) = trusted.iter().cloned().partition(is_a_root);
        others.extend_from_slice(intermediates);
        let roots: Vec<_> = roots.iter().flat_map(anchor_from_trusted_cert).collect();
        let usage = KeyUsage::server_auth();
        let checked = EndEntityCert::try_from(der).and_then(|it| {
            it.verify_for_usage(algorithms, &roots, &others, now, usage, options, None).map(drop)
        });
        checked.map_err(|error| match error {
            webpki::Error::CertRevoked => CertificateError::Revoked,
            webpki::Error::UnknownRevocationStatus => CertificateError::UnknownRevocationStatus,
            error => CertificateError::Other(OtherError(Arc::new(error))),
        })
    }
}

fn is_a_root(der: &CertificateDer<'_>) -> bool {
    x509_cert::Certificate::from_der(der)
        .is_ok_and(|it| it.tbs_certificate.issuer == it.tbs_certificate.subject)
}

/// Those that `openssl rehash` has named, as in `1a2b3c4d.r0`.
fn files_in(folder: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let number = path.extension().and_then(|end| end.to_str()?.strip_prefix('r'));
        if number.is_some_and(|number| number.parse::<u32>().is_ok()) {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(io::Error::other("it has none; run `openssl rehash` on it"));
    }
    Ok(paths)
}

/// Each with the time at which it was issued.
fn lists_in(path: &Path) -> Fallible<Vec<(Duration, CertRevocationList<'static>)>> {
    let mut lists = Vec::new();
    for der in CertificateRevocationListDer::pem_file_iter(path)? {
        let der = der?;
        let list = OwnedCertRevocationList::from_der(&der).map_err(|cause| {
            format!(
                "{cause}; a list must be of version 2, which `openssl ca` makes with a crlnumber"
            )
        })?;
        let dated = CertificateList::from_der(&der).map_err(|cause| cause.to_string())?;
        lists.push((dated.tbs_cert_list.this_update.to_unix_duration(), list.into()));
    }
    if lists.is_empty() {
        return Err("it has none in PEM form".into());
    }
    Ok(lists)
}

fn unreadable(path: &Path, cause: &dyn StdError) -> Box<dyn StdError + Send + Sync> {
    permanent(format!("cannot read revocation lists from {}: {cause}", path.display()))
}
