//! Opening a connection, for clients that take a stream.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::server::{Fallible, permanent};
use super::tls::{self, Check, FailedHandshake};
use super::url::{Endpoint, Url};

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// With TLS if there is a `check`.
pub(crate) async fn connect(
    url: &Url,
    endpoint: &Endpoint,
    check: Option<Check>,
) -> Fallible<Box<dyn Stream>> {
    match check {
        None | Some(Check::Nothing) if tls::has_a_root(url) => Err(permanent(
            "the URL has an sslrootcert, but also turns TLS or its check off; keep one of the two",
        )),
        Some(_) if endpoint.is_socket() => Err(permanent(
            "the URL asks for TLS, which nivis does not use on this store's Unix socket",
        )),
        Some(check) => encrypt(open(endpoint).await?, url, &endpoint.host, check).await,
        None => open(endpoint).await,
    }
}

/// Without TLS.
pub(crate) async fn open(endpoint: &Endpoint) -> Fallible<Box<dyn Stream>> {
    if endpoint.is_socket() {
        #[cfg(unix)]
        return Ok(Box::new(tokio::net::UnixStream::connect(&endpoint.host).await?));
        #[cfg(not(unix))]
        return Err("nivis has Unix sockets only on Unix; name a host".into());
    }
    let addresses = addresses(endpoint).await?.into_iter();
    let sockets: Vec<SocketAddr> = addresses.map(|ip| (ip, endpoint.port).into()).collect();
    let stream = TcpStream::connect(&*sockets).await?;
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

pub(crate) async fn addresses(endpoint: &Endpoint) -> Fallible<Vec<IpAddr>> {
    Ok(crate::resolver::addresses(&endpoint.target()).await?)
}

/// Starts TLS on an open connection to `host`.
pub(crate) async fn encrypt(
    stream: Box<dyn Stream>,
    url: &Url,
    host: &str,
    check: Check,
) -> Fallible<Box<dyn Stream>> {
    let connector = TlsConnector::from(Arc::new(tls::config(url, check)?));
    let connected = connector.connect(ServerName::try_from(host.to_owned())?, stream).await;
    Ok(Box::new(connected.map_err(FailedHandshake)?))
}
