//! Our own TLS between the client and the server.
//!
//! No library call does this. The TLS of mysql_async 0.37 installs a provider for the whole process, or
//! panics without one. That TLS also cannot leave out the check of the name, nor go on without TLS where the
//! server has none. And mysql_async takes neither a rustls configuration nor an open stream. So mysql_async
//! connects to a loopback port that is open for that one connection, and the relay passes its bytes on.
//!
//! A connection that is known to have no TLS does not come here. One whose greeting offers none stays:
//! the server would count it as broken if we left, and block the host after too many of those.
//!
//! Any process of the machine could reach that port first. So our client gives a random secret as
//! its user name, and nothing is passed on to the server without it.

use std::io;
use std::net::{self, Ipv4Addr};
use std::time::Duration;

use mysql_async::consts::CapabilityFlags;
use mysql_async::{Conn, OptsBuilder};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::connection::{self, Stream};
use crate::server::{Fallible, permanent};
use crate::tls::Check;
use crate::url::{Endpoint, Url};

/// Without TLS, MySQL's login encrypts the password with an RSA key, whose 2048 bits hold no more.
/// The client would panic.
pub(super) const LONGEST_PLAIN_PASSWORD: usize = 213;

/// The kernel connects on loopback at once, unless a filter drops the packets.
const LOOPBACK_WAIT: Duration = Duration::from_millis(250);

/// The flag for TLS, in the second byte of either side's capabilities.
const TLS_FLAG: u8 = CapabilityFlags::CLIENT_SSL.bits().to_le_bytes()[1];
/// The part of the client's first packet before the user name. Sent alone, it asks for TLS.
const BEFORE_USER: usize = 32;

/// The first bytes of the packets that end a login.
const OK: u8 = 0;
const ERROR: u8 = 0xff;
/// The two answers of `caching_sha2_password` to a proof of the password.
const PROOF_IS_ENOUGH: &[u8] = &[1, 3];
const SEND_THE_PASSWORD: &[u8] = &[1, 4];

#[derive(Clone, Copy)]
pub(super) enum Encryption {
    Never,
    IfOffered,
    Always(Check),
}

/// The task that passes bytes on, if the connection has one.
#[derive(Default)]
pub(super) struct Relay(Option<JoinHandle<io::Result<(u64, u64)>>>);

impl Relay {
    /// Waits until the client's goodbye has reached the server, which else logs a broken connection.
    pub(super) async fn finish(self) {
        if let Some(task) = self.0 {
            let _ = task.await;
        }
    }
}

/// Why no relay can work, as in a sandbox that forbids loopback.
pub(super) fn why_impossible() -> Option<String> {
    let connected = net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|port| net::TcpStream::connect_timeout(&port.local_addr()?, LOOPBACK_WAIT));
    connected.err().map(|cause| format!("nivis needs a port of 127.0.0.1 for MySQL's TLS: {cause}"))
}

pub(super) async fn connect(
    url: &Url,
    endpoint: &Endpoint,
    encryption: Encryption,
    options: OptsBuilder,
) -> Fallible<(Conn, Relay)> {
    let mut server = Side::new(connection::open(endpoint).await?);
    let greeting = server.read().await?;
    let check = match encryption {
        Encryption::Never => None,
        Encryption::IfOffered => offers_tls(&greeting).then_some(Check::Nothing),
        // After an error in place of a greeting, the client sends nothing, and reports it.
        Encryption::Always(check) if offers_tls(&greeting) || greeting.first() == Some(&ERROR) => {
            Some(check)
        }
        Encryption::Always(_) => {
            return Err(permanent("the URL demands TLS, and the server offers no TLS"));
        }
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let (address, secret) =
        (listener.local_addr()?, format!("{:x}-{:x}", getrandom::u64()?, getrandom::u64()?));
    let options = options.ip_or_hostname(address.ip().to_string()).tcp_port(address.port());
    let connecting = tokio::spawn(Conn::new(options.user(Some(&secret))));
    let (stream, _) = listener.accept().await?;
    drop(listener);
    stream.set_nodelay(true)?;
    let mut client = Side::new(Box::new(stream));

    let logged_in = async {
        client.write(&greeting).await?;
        let mut answer = with_real_user(&client.read().await?, &secret, url)?;
        if let Some(check) = check {
            answer[1] |= TLS_FLAG;
            server.write(&answer[..BEFORE_USER]).await?;
            let host = if endpoint.is_socket() { "localhost" } else { &endpoint.host };
            server.stream = connection::encrypt(server.stream, url, host, check).await?;
        }
        server.write(&answer).await?;
        pass_login(&mut client, &mut server, url, check.is_some()).await?;
        Fallible::Ok(server.stream)
    };
    let task =
        match logged_in.await {
            Ok(mut server) => Some(tokio::spawn(async move {
                copy_bidirectional(&mut client.stream, &mut server).await
            })),
            // Unless the client has given up first, and so knows the cause.
            Err(error) if !connecting.is_finished() => return Err(error),
            Err(_) => None,
        };
    Ok((connecting.await??, Relay(task)))
}

/// The capabilities come after the server's version, and 13 more bytes.
fn offers_tls(greeting: &[u8]) -> bool {
    let after_version = greeting.splitn(2, |&byte| byte == 0).nth(1).unwrap_or_default();
    after_version.get(14).is_some_and(|flags| flags & TLS_FLAG != 0)
}

/// The client's first packet, with the URL's user in place of the secret.
fn with_real_user(packet: &[u8], secret: &str, url: &Url) -> Fallible<Vec<u8>> {
    let (start, rest) = packet.split_at_checked(BEFORE_USER).unwrap_or_default();
    let rest = rest.strip_prefix(secret.as_bytes());
    let rest = rest.ok_or("another process has connected to our loopback port")?;
    Ok([start, url.user.as_deref().unwrap_or_default().as_bytes(), rest].concat())
}

/// Passes packets on until the server has let the client in, or has refused it.
async fn pass_login(
    client: &mut Side,
    server: &mut Side,
    url: &Url,
    has_tls: bool,
) -> Fallible<()> {
    let password = url.password.as_deref().unwrap_or_default().as_bytes();
    loop {
        match &*server.read().await? {
            // Over TLS it is sent as it is. The client knows of no TLS, and would encrypt it.
            SEND_THE_PASSWORD if has_tls => {
                server.write(&[password, &[0]].concat()).await?;
                client.write(PROOF_IS_ENOUGH).await?;
            }
            SEND_THE_PASSWORD if password.len() > LONGEST_PLAIN_PASSWORD => {
                return Err(permanent(format!(
                    "without TLS this server takes no password of over {LONGEST_PLAIN_PASSWORD} bytes; \
                     use ssl-mode=required, or a shorter password"
                )));
            }
            PROOF_IS_ENOUGH => client.write(PROOF_IS_ENOUGH).await?,
            last @ [OK | ERROR, ..] => return Ok(client.write(last).await?),
            question => {
                client.write(question).await?;
                server.write(&client.read().await?).await?;
            }
        }
    }
}

/// One of the two connections during the login. Each counts its own packets, since the request for
/// TLS is only in one.
struct Side {
    stream: Box<dyn Stream>,
    next_number: u8,
}

impl Side {
    fn new(stream: Box<dyn Stream>) -> Self {
        Self { stream, next_number: 0 }
    }

    /// A packet starts with three bytes for its length, and one for its number.
    async fn read(&mut self) -> io::Result<Vec<u8>> {
        let [a, b, c, number] = self.stream.read_u32_le().await?.to_le_bytes();
        let mut packet = vec![0; u32::from_le_bytes([a, b, c, 0]) as usize];
        self.stream.read_exact(&mut packet).await?;
        self.next_number = number.wrapping_add(1);
        Ok(packet)
    }

    async fn write(&mut self, packet: &[u8]) -> io::Result<()> {
        let [a, b, c, ..] = packet.len().to_le_bytes();
        self.stream.write_all(&[&[a, b, c, self.next_number], packet].concat()).await?;
        self.next_number = self.next_number.wrapping_add(1);
        self.stream.flush().await
    }
}

#[test]
fn only_a_client_with_the_secret_is_passed_on() {
    use crate::url::{Parsed, parse};
    let Ok(Parsed::Server(url)) = parse("mysql://app@db/shop", crate::schemes::SCHEMES) else {
        panic!()
    };
    let packet = |user: &str| [&[7; BEFORE_USER], user.as_bytes(), b"\0proof"].concat();
    assert_eq!(with_real_user(&packet("secret"), "secret", &url).unwrap(), packet("app"));
    for stranger in [packet("app"), packet(""), b"secret".to_vec()] {
        assert!(with_real_user(&stranger, "secret", &url).is_err());
    }
}
