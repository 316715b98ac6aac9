//! Opening a connection, for clients that take a stream.

use std::sync::Arc;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::store::server::Fallible;
use crate::store::url::{Endpoint, Url};

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(crate) async fn dial(url: &Url, endpoint: &Endpoint, tls: bool) -> Fallible<Box<dyn Stream>> {
    let stream = TcpStream::connect((endpoint.host.as_str(), endpoint.port)).await?;
    stream.set_nodelay(true)?;
    if !tls {
        return Ok(Box::new(stream));
    }
    let connector = TlsConnector::from(Arc::new(super::verified(url)?));
    Ok(Box::new(connector.connect(ServerName::try_from(endpoint.host.clone())?, stream).await?))
}
