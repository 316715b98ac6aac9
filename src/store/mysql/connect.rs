//! From a URL to a connection.

use std::path::PathBuf;

use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, SslOpts};
use rustls::crypto::{CryptoProvider, aws_lc_rs};

use crate::error::Error;
use crate::store::server::Fallible;
use crate::store::tls::{self, Check};
use crate::store::url::{Endpoint, Url, malformed};

#[derive(Clone, Copy)]
pub(super) enum Encryption {
    Never,
    /// Without a mode. Trying TLS first would leave a broken handshake on a server that has none,
    /// and after a hundred in a row the server blocks the host.
    IfDemanded,
    IfOffered,
    Always(Check),
}

pub(super) fn encryption(url: &Url) -> Result<Encryption, Error> {
    let has_root = url.parameter("sslrootcert").is_some();
    let mode = url.parameter("sslmode").map(|mode| mode.to_ascii_lowercase().replace('-', "_"));
    Ok(match mode.as_deref() {
        Some("disabled") => Encryption::Never,
        // The client checks the name with the chain, even when it is told not to.
        Some("verify_ca" | "verify_identity") => Encryption::Always(Check::Name),
        None | Some("preferred" | "required") if has_root => Encryption::Always(Check::Name),
        None if url.parameter("sslcert").is_none() => Encryption::IfDemanded,
        Some("preferred") => Encryption::IfOffered,
        None | Some("required") => Encryption::Always(Check::Nothing),
        Some(_) => {
            return Err(malformed(
                "has an ssl-mode other than disabled, preferred, required, verify_ca or verify_identity",
            ));
        }
    })
}

pub(super) async fn connect(url: &Url, endpoint: &Endpoint) -> Fallible<Conn> {
    let plain = OptsBuilder::default()
        .ip_or_hostname(&endpoint.host)
        .tcp_port(endpoint.port)
        .resolved_ips(endpoint.address.map(|address| vec![address]))
        .socket(endpoint.is_socket().then_some(&endpoint.host))
        .user(url.user.as_ref())
        .pass(url.password.as_ref())
        .db_name(Some(&url.path))
        // With these three given, the client need not ask the server for them.
        .prefer_socket(false)
        .max_allowed_packet(Some(1 << 24))
        .wait_timeout(Some(28_800));
    let with_tls = async |check| -> Fallible<_> {
        Ok(Conn::new(plain.clone().ssl_opts(tls_options(url, check)?)).await)
    };
    let lacks_tls = |error: &_| {
        matches!(error, mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
    };
    let connected = match if endpoint.is_socket() { Encryption::Never } else { encryption(url)? } {
        Encryption::Never => Conn::new(plain.clone()).await,
        Encryption::Always(check) => with_tls(check).await?,
        Encryption::IfOffered => match with_tls(Check::Nothing).await? {
            Err(error) if lacks_tls(&error) => Conn::new(plain.clone()).await,
            connected => connected,
        },
        Encryption::IfDemanded => match Conn::new(plain.clone()).await {
            // Access denied, as to a user with REQUIRE SSL; or insecure transport is prohibited.
            Err(mysql_async::Error::Server(refusal)) if matches!(refusal.code, 1045 | 3159) => {
                let again = with_tls(Check::Nothing).await?;
                again.map_err(|error| if lacks_tls(&error) { refusal.into() } else { error })
            }
            connected => connected,
        },
    };
    Ok(connected?)
}

fn tls_options(url: &Url, check: Check) -> Fallible<SslOpts> {
    // The client takes no provider but the process's, and would panic if rustls has two to choose
    // from. If another thread is first, its choice stands.
    if CryptoProvider::get_default().is_none() {
        let _ = aws_lc_rs::default_provider().install_default();
    }
    let mut options = SslOpts::default().with_danger_accept_invalid_certs(check == Check::Nothing);
    if check != Check::Nothing {
        let roots = tls::roots(url)?.into_iter().map(|root| root.to_vec().into()).collect();
        options = options.with_disable_built_in_roots(true).with_root_certs(roots);
    }
    let file = |path: &str| PathBuf::from(path).into();
    let identity =
        tls::identity(url)?.map(|(chain, key)| ClientIdentity::new(file(chain), file(key)));
    Ok(options.with_client_identity(identity))
}
