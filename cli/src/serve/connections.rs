//! Accepting clients, and bounding the time and memory that each can take.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{CONNECTION, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::limits::{self, Limit};
use super::room::{Place, Room};
use super::routes::Routes;
use super::socket::{Phase, Socket};
use crate::output::note;

/// The largest head of a request, and about the most of a reply that is held at once.
const BUFFER: usize = 16 * 1024;
/// With the release of the lease, this is within the 30 s that Kubernetes allows by default.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(20);
/// A balancer must be the first to close an idle connection, or a request can cross our close.
/// Google's keeps one for 600 s, and AWS's for 60 s.
const IDLE: Duration = Duration::from_secs(620);
/// For a client that is in the middle of a request or a reply.
const SLOW: Duration = Duration::from_secs(10);

/// How long a connection may wait for its client in each [`Phase`].
#[derive(Clone, Copy)]
pub struct TimeLimits {
    idle: Duration,
    receiving: Duration,
    replying: Duration,
}

impl TimeLimits {
    /// `--idle-timeout` is also how long a client may pause while it reads.
    pub fn new(idle_timeout: Option<Duration>) -> Self {
        let idle = idle_timeout.unwrap_or(IDLE);
        Self { idle, receiving: idle.min(SLOW), replying: idle_timeout.unwrap_or(SLOW) }
    }

    /// Ends when the client has been too slow, with the limit that it has reached.
    async fn passed(&self, socket: &Socket) -> &'static Limit {
        loop {
            let (phase, since) = socket.phase();
            let (allowed, limit) = match phase {
                Phase::Idle => (self.idle, &limits::IDLE),
                Phase::Receiving => (self.receiving, &limits::SLOW_HEADERS),
                Phase::Replying => (self.replying, &limits::UNREAD_REPLY),
                // The queue has a limit of its own.
                Phase::Working => (Duration::MAX, &limits::CAPACITY),
            };
            match allowed.checked_sub(since.elapsed()) {
                // No longer than the shortest limit, since the phase may change meanwhile.
                Some(left) => sleep(left.min(self.receiving)).await,
                None => return limit,
            }
        }
    }
}

/// Serves until `stop` ends, and then until the requests under way have been answered.
pub async fn serve<T>(
    listener: TcpListener,
    routes: Arc<Routes>,
    time_limits: TimeLimits,
    stop: impl Future<Output = T>,
) -> T {
    let (mut room, shutdown, mut stop) = (Room::new(), GracefulShutdown::new(), pin!(stop));
    let reason = loop {
        let next = async { io::Result::Ok(room.admit(listener.accept().await?.0).await) };
        let accepted = tokio::select! {
            reason = &mut stop => break reason,
            next = next => next,
        };
        match accepted {
            Ok(place) => {
                tokio::spawn(talk(place, routes.clone(), time_limits, shutdown.watcher()));
            }
            Err(error) => {
                note(format_args!("cannot accept a connection: {error}"));
                sleep(Duration::from_millis(100)).await;
            }
        }
    };
    drop(listener);
    if timeout(LONGEST_SHUTDOWN, shutdown.shutdown()).await.is_err() {
        note("some clients did not read their replies in time, and were cut off");
    }
    reason
}

async fn talk(place: Place, routes: Arc<Routes>, time_limits: TimeLimits, shutdown: Watcher) {
    let socket = &place.socket;
    let keep_alive = HeaderValue::try_from(format!("timeout={}", time_limits.idle.as_secs()))
        .expect("a header may hold letters and digits");
    let service = service_fn(|request| async {
        socket.begin_work();
        let mut reply = tokio::select! {
            biased;
            reply = routes.reply(request) => reply,
            () = socket.client_leaves() => return Err("the client has left"),
        };
        let headers = reply.headers_mut();
        if routes.is_draining() || place.is_wanted() {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        } else if !headers.contains_key(CONNECTION) {
            headers.insert(const { HeaderName::from_static("keep-alive") }, keep_alive.clone());
        }
        Ok(reply)
    });
    let mut http = http1::Builder::new();
    http.max_buf_size(BUFFER).header_read_timeout(None).half_close(true);
    let connection = shutdown.watch(http.serve_connection(TokioIo::new(socket.clone()), service));
    let may_still_read = tokio::select! {
        biased;
        ended = connection => {
            // Its other errors are the client's own.
            if ended.is_err_and(|error| error.is_parse_too_large()) {
                limits::HEADER_SIZE.reached();
            }
            true
        }
        limit = time_limits.passed(socket) => {
            limit.reached();
            socket.phase().0 != Phase::Replying
        }
        () = place.is_taken_away() => false,
    };
    let give_up = async {
        if may_still_read {
            let _ = timeout(time_limits.replying, place.is_taken_away()).await;
        }
    };
    socket.close(give_up).await;
}
