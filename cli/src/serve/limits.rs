//! Telling the log that a limit was reached, without letting clients flood it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Each limit gets at most one line in this time.
const PAUSE: Duration = Duration::from_secs(10);

pub static CONNECTIONS: Limit = Limit::new(
    "connections",
    "no room for another connection, so the longest idle one is closed; \
     raise `ulimit -n` if it is below 10064, or add replicas",
);
pub static CAPACITY: Limit =
    Limit::new("capacity", "clients ask for more IDs than this server can make; add replicas");
pub static IDLE: Limit = Limit::new("idle", "closed a connection that was idle for --idle-timeout");
pub static SLOW_HEADERS: Limit =
    Limit::new("slow_headers", "closed a connection whose request came too slowly");
pub static UNREAD_REPLY: Limit =
    Limit::new("unread_reply", "closed a connection whose client did not read its reply");
pub static HEADER_SIZE: Limit =
    Limit::new("header_size", "refused a request whose headers are too large");
pub static REQUEST_BODY: Limit = Limit::new("request_body", "refused a request that has a body");

pub struct Limit {
    name: &'static str,
    pub message: &'static str,
    /// How often it was reached since the log was last quiet about it. Whoever raises this from 0
    /// writes the lines. It guards no other data, so every access is `Relaxed`.
    times: AtomicU64,
}

impl Limit {
    const fn new(name: &'static str, message: &'static str) -> Self {
        Self { name, message, times: AtomicU64::new(0) }
    }

    /// The first time is logged at once, and later times are counted for the next line.
    pub fn reached(&'static self) {
        if self.times.fetch_add(1, Relaxed) == 0 {
            tokio::spawn(self.log_until_quiet());
        }
    }

    async fn log_until_quiet(&self) {
        let (mut logged, mut total) = (0, 1);
        loop {
            let (limit, times) = (self.name, total - logged);
            tracing::warn!(target: "nivis", limit, times, event = "limit_reached", "{}", self.message);
            tokio::time::sleep(PAUSE).await;
            match self.times.compare_exchange(total, 0, Relaxed, Relaxed) {
                Ok(_) => return,
                Err(more) => (logged, total) = (total, more),
            }
        }
    }
}
