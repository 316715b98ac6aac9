//! `nivis serve`: IDs over HTTP.
//!
//! `connections` accepts clients and limits their time, `room` limits their number, and `socket`
//! watches each one. `routes` answers a request, `queue` shares the ticks out fairly, `lane` tells
//! how long that will take, and `body` writes the IDs. `limits` logs, and `stop` ends it all.

mod body;
mod connections;
mod lane;
mod limits;
mod queue;
mod room;
mod routes;
mod socket;
mod stop;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use connections::TimeLimits;
use nivis::{Generator, State};
use queue::Queue;
use routes::Routes;
use tokio::net::{TcpListener, TcpSocket};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::args::Serve;
use crate::failure::Failure;
use crate::input::secret;
use crate::output::note;
use crate::{generator, store};

pub fn run(args: &Serve) -> Result<(), Failure> {
    let config = store::named(args.config()?)?;
    let (builder, token) = (generator::builder(&config)?, token(args)?);
    let log = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(false);
    tracing_subscriber::registry()
        .with(log.log_internal_errors(false))
        .with(Targets::new().with_target("nivis", LevelFilter::INFO))
        .init();
    let runtime = tokio::runtime::Runtime::new().map_err(failed("cannot start threads"))?;
    let _entered = runtime.enter();
    let signals = stop::Signals::watch().map_err(failed("cannot watch for signals"))?;
    let cannot_listen = format!("cannot listen on {:?}", args.listen);
    let listener = runtime.block_on(listen(&args.listen)).map_err(failed(&cannot_listen))?;
    let address = listener.local_addr().map_err(failed(&cannot_listen))?;
    if token.is_none() && !args.no_token && !address.ip().to_canonical().is_loopback() {
        return Err(Failure::Usage(format!(
            "anyone who can reach {address} could take IDs; set NIVIS_TOKEN or give --token-file \
             (`openssl rand -hex 16` makes a token), or allow that with --no-token"
        )));
    }
    let ids = builder.build_in_background()?;
    note(format_args!("listening on http://{address}"));

    let name = config.get("namespace").unwrap_or("default");
    let routes = Arc::new(Routes::new(Queue::new(ids.clone()), name, token));
    let stop = async {
        tokio::select! {
            () = stop::after_drain(signals, args.drain, &routes) => Ok(()),
            error = permanent_failure(&ids) => Err(error),
        }
    };
    let time_limits = TimeLimits::new(args.idle_timeout);
    let result = runtime.block_on(connections::serve(listener, routes.clone(), time_limits, stop));
    generator::note_unreleased(ids.close());
    Ok(result?)
}

fn failed(what: &str) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::Failed(format!("{what}: {error}"))
}

fn token(args: &Serve) -> Result<Option<String>, Failure> {
    let Some((text, source)) = secret("token", args.token_file.as_deref(), "NIVIS_TOKEN")? else {
        return Ok(None);
    };
    // What RFC 6750 allows in a bearer token.
    let token = text.trim();
    let fault = match token.trim_end_matches('=') {
        "" => "is empty",
        core if core
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._~+/".contains(&byte)) =>
        {
            return Ok(Some(token.to_owned()));
        }
        _ => {
            "must hold the token alone, without quotes, spaces or a name: letters, digits and -._~+/"
        }
    };
    Err(Failure::Usage(format!("{source} {fault}; `openssl rand -hex 16` makes a token")))
}

async fn listen(address: &str) -> io::Result<TcpListener> {
    /// Linux's usual limit. The default of 128 drops clients that connect together.
    const BACKLOG: u32 = 4096;
    /// Each connection inherits this. Linux would let it grow to 4 MiB, which hides a client that
    /// does not read, and holds the memory.
    const SEND_BUFFER: u32 = 64 * 1024;
    let first = tokio::net::lookup_host(address).await?.min_by_key(SocketAddr::is_ipv6);
    let address = first.ok_or_else(|| io::Error::other("the name has no address"))?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Unix this allows a restart at once. On Windows it would allow two servers on one port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_send_buffer_size(SEND_BUFFER)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Ends if the first claim fails with a permanent error, such as a wrong password.
async fn permanent_failure(ids: &Generator) -> nivis::Error {
    loop {
        let status = ids.status();
        match (status.state(), status.store_error()) {
            (State::Ready | State::Stalled, _) => return std::future::pending().await,
            (State::Failed, Some(error)) => return error.clone(),
            _ => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}
