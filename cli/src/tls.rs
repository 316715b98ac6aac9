//! The command's cryptography for TLS.
//!
//! It is ring, which runs on more processors than the library's own choice. ring cannot check ECDSA
//! with SHA-512 or with P-521 keys, which the databases' own clients accept, so those are added.

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use rustls::SignatureScheme;
use rustls::pki_types::alg_id::{
    ECDSA_P256, ECDSA_P384, ECDSA_P521, ECDSA_SHA256, ECDSA_SHA384, ECDSA_SHA512,
};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};
use sha2::{Digest, Sha256, Sha384, Sha512};

/// The one that a server with a P-521 key signs its handshake with.
static P521_SHA512: Ecdsa = Ecdsa(Curve::P521, Hash::Sha512);

static MISSING_IN_RING: [&dyn SignatureVerificationAlgorithm; 5] = [
    &Ecdsa(Curve::P256, Hash::Sha512),
    &Ecdsa(Curve::P384, Hash::Sha512),
    &Ecdsa(Curve::P521, Hash::Sha256),
    &Ecdsa(Curve::P521, Hash::Sha384),
    &P521_SHA512,
];

/// Call it once, before anything uses TLS.
pub fn install_provider() {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, which no store demands")]
    let mut provider = rustls::crypto::ring::default_provider();
    let algorithms = &mut provider.signature_verification_algorithms;
    algorithms.all = [algorithms.all, &MISSING_IN_RING].concat().leak();
    let handshake = (SignatureScheme::ECDSA_NISTP521_SHA512, &*vec![&P521_SHA512 as _].leak());
    algorithms.mapping = [algorithms.mapping, &[handshake]].concat().leak();
    let _ = provider.install_default();
}

#[derive(Debug)]
struct Ecdsa(Curve, Hash);

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Debug)]
enum Hash {
    Sha256,
    Sha384,
    Sha512,
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let hash = match self.1 {
            Hash::Sha256 => Sha256::digest(message).to_vec(),
            Hash::Sha384 => Sha384::digest(message).to_vec(),
            Hash::Sha512 => Sha512::digest(message).to_vec(),
        };
        // The three crates have the same names, for types of their own.
        macro_rules! verify_with {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key).and_then(|key| {
                    key.verify_prehash(&hash, &$curve::ecdsa::Signature::from_der(signature)?)
                })
            };
        }
        let verified = match self.0 {
            Curve::P256 => verify_with!(p256),
            Curve::P384 => verify_with!(p384),
            Curve::P521 => verify_with!(p521),
        };
        verified.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            Curve::P256 => ECDSA_P256,
            Curve::P384 => ECDSA_P384,
            Curve::P521 => ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self.1 {
            Hash::Sha256 => ECDSA_SHA256,
            Hash::Sha384 => ECDSA_SHA384,
            Hash::Sha512 => ECDSA_SHA512,
        }
    }
}
