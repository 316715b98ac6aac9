//! Whose cryptography rustls uses: the program's if it has installed a provider, and else Graviola.
//!
//! rustls's own two providers are features of rustls, and its `builder()` panics if both are on. So
//! a library can turn on neither. Graviola is a crate of its own. It is never installed for the process.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

use crate::server::{Fallible, permanent};

pub(super) fn choose() -> Fallible<Arc<CryptoProvider>> {
    if let Some(installed) = CryptoProvider::get_default() {
        return Ok(installed.clone());
    }
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if graviola::util::is_cpu_supported() {
        return Ok(Arc::new(rustls_graviola::default_provider()));
    }
    Err(permanent(
        "the TLS of nivis needs an x86-64 processor with AES, AVX2 and ADX, or a 64-bit ARM with AES \
         and SHA-2; on this one, call rustls's CryptoProvider::install_default first",
    ))
}
