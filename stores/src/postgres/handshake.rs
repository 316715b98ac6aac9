//! TLS that is set up only once the server has agreed to it, so that a connection without TLS needs
//! neither certificates nor a provider.

use std::convert::Infallible;
use std::pin::Pin;

use tokio_postgres::Socket;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::server::Fallible;
use crate::tls::{self, Check, FailedHandshake, dialects};
use crate::url::Url;

pub(super) type Tls = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;

#[derive(Clone, Copy)]
pub(super) struct Handshake<'a> {
    pub(super) url: &'a Url,
    pub(super) host: &'a str,
    pub(super) check: Check,
    /// With `sslnegotiation=direct`.
    pub(super) is_direct: bool,
}

impl MakeTlsConnect<Socket> for Handshake<'_> {
    type Stream = Tls;
    type TlsConnect = Self;
    type Error = Infallible;

    fn make_tls_connect(&mut self, _: &str) -> Result<Self, Infallible> {
        Ok(*self)
    }
}

impl<'a> TlsConnect<Socket> for Handshake<'a> {
    type Stream = Tls;
    type Error = Box<dyn std::error::Error + Send + Sync>;
    type Future = Pin<Box<dyn Future<Output = Fallible<Tls>> + Send + 'a>>;

    fn connect(self, socket: Socket) -> Self::Future {
        Box::pin(async move {
            let mut config = tls::config(self.url, self.check)?;
            config.enable_sni = dialects::is_on(self.url, "sslsni")? != Some(false);
            if self.is_direct {
                config.alpn_protocols = vec![b"postgresql".to_vec()];
            }
            let mut maker = MakeRustlsConnect::new(config);
            let connector = MakeTlsConnect::<Socket>::make_tls_connect(&mut maker, self.host)?;
            Ok(connector.connect(socket).await.map_err(FailedHandshake)?)
        })
    }
}
