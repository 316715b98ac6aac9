//! Accepting clients, and bounding the time and memory that each can take.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::queue::LONGEST_WAIT;
use super::routes::Routes;
use crate::output::note;

/// Further clients wait until one of these leaves.
const MOST_CONNECTIONS: u64 = 10_000;
/// File descriptors that clients cannot take, so that the lease can always be renewed.
const SPARE_FILES: u64 = 64;
/// The largest head of a request, and about the most of a reply that is held at once.
const BUFFER: usize = 16 * 1024;
/// With the release of the lease, this is within the 30 s that Kubernetes allows by default.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(20);

/// Serves until `stop` ends, and then until the requests under way have been answered.
pub async fn serve<T>(
    listener: TcpListener,
    routes: Arc<Routes>,
    idle_timeout: Duration,
    stop: impl Future<Output = T>,
) -> T {
    let files = rlimit::increase_nofile_limit(MOST_CONNECTIONS + SPARE_FILES).unwrap_or(256);
    let room = Arc::new(Semaphore::new(
        files.saturating_sub(SPARE_FILES).clamp(1, MOST_CONNECTIONS) as usize,
    ));
    let (shutdown, mut stop) = (GracefulShutdown::new(), pin!(stop));
    let reason = loop {
        let next = async { (room.clone().acquire_owned().await, listener.accept().await) };
        let (place, accepted) = tokio::select! {
            reason = &mut stop => break reason,
            next = next => next,
        };
        match accepted {
            Ok((stream, _)) => {
                let client = talk(stream, routes.clone(), idle_timeout, shutdown.watcher());
                tokio::spawn(async move { (client.await, drop(place)) });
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

/// One deadline covers a client that is idle, sends slowly or reads slowly: its next request must
/// be complete within `idle_timeout` of the start of our last reply.
async fn talk(stream: TcpStream, routes: Arc<Routes>, idle_timeout: Duration, shutdown: Watcher) {
    let deadline = Mutex::new(Instant::now() + idle_timeout);
    let lock = || deadline.lock().unwrap_or_else(PoisonError::into_inner);
    let service = service_fn(|request| async {
        *lock() += LONGEST_WAIT + idle_timeout;
        let reply = routes.reply(request).await;
        *lock() = Instant::now() + idle_timeout;
        Ok::<_, Infallible>(reply)
    });
    let too_late = async {
        loop {
            let (now, deadline) = (Instant::now(), *lock());
            if now >= deadline {
                return;
            }
            // No longer than this, since a reply moves the deadline closer again.
            sleep_until(deadline.min(now + idle_timeout)).await;
        }
    };
    // A socket that refuses this only answers a little later.
    let _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.max_buf_size(BUFFER).header_read_timeout(None).half_close(true);
    // A connection's errors are its client's own.
    tokio::select! {
        biased;
        _ = shutdown.watch(http.serve_connection(TokioIo::new(stream), service)) => {}
        () = too_late => {}
    }
}
