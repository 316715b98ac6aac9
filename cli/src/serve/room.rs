//! Bounding the number of connections, so that a new client, such as a probe, always gets in.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::limits;
use super::socket::{Phase, Socket};

const MOST_CONNECTIONS: u64 = 10_000;
/// File descriptors that clients cannot take, so that the lease can always be renewed.
const SPARE_FILES: u64 = 64;
/// A connection that has waited less is likely to be in use, so closing it would fail a request.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
/// If no connection has left after this long, another is asked to.
const NEXT_TRY: Duration = Duration::from_millis(10);

/// Gives each new connection a [`Place`].
pub struct Room {
    size: usize,
    shared: Arc<Shared>,
    next_key: u64,
    /// Keys of connections, and since when each had waited for its client at the last search. The
    /// longest wait is last. One search serves many new clients.
    candidates: Vec<(Instant, u64)>,
}

#[derive(Default)]
struct Shared {
    connections: Mutex<HashMap<u64, Connection>>,
    has_left: Notify,
    /// Set while a new client waits and no connection is idle. It guards no other data, so every
    /// access is `Relaxed`.
    wants_a_place: AtomicBool,
}

struct Connection {
    socket: Socket,
    must_leave: Arc<Notify>,
}

/// One connection's part of the room, which is free again when this is dropped.
pub struct Place {
    pub socket: Socket,
    must_leave: Arc<Notify>,
    key: u64,
    shared: Arc<Shared>,
}

impl Shared {
    fn connections(&self) -> MutexGuard<'_, HashMap<u64, Connection>> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Since when the connection has waited for its client, if that is long enough to close it.
fn waiting_since(socket: &Socket) -> Option<Instant> {
    let (phase, since) = socket.phase();
    (phase != Phase::Working && since.elapsed() >= SHORTEST_WAIT).then_some(since)
}

impl Room {
    /// As large as the limit on open files allows.
    pub fn new() -> Self {
        let files = rlimit::increase_nofile_limit(MOST_CONNECTIONS + SPARE_FILES).unwrap_or(256);
        let size = files.saturating_sub(SPARE_FILES).clamp(1, MOST_CONNECTIONS) as usize;
        Self { size, shared: Arc::default(), next_key: 0, candidates: Vec::new() }
    }

    /// If the room is full, this first closes another connection.
    pub async fn admit(&mut self, stream: TcpStream) -> Place {
        if self.is_full() {
            limits::CONNECTIONS.reached();
            self.make_room().await;
        }
        let (socket, must_leave, key) =
            (Socket::new(stream), Arc::<Notify>::default(), self.next_key);
        self.next_key += 1;
        let connection = Connection { socket: socket.clone(), must_leave: must_leave.clone() };
        self.shared.connections().insert(key, connection);
        Place { socket, must_leave, key, shared: self.shared.clone() }
    }

    fn is_full(&self) -> bool {
        self.shared.connections().len() >= self.size
    }

    async fn make_room(&mut self) {
        let shared = self.shared.clone();
        loop {
            let has_left = shared.has_left.notified();
            if !self.is_full() {
                return shared.wants_a_place.store(false, Relaxed);
            }
            match self.longest_waiting() {
                Some(must_leave) => must_leave.notify_one(),
                None => shared.wants_a_place.store(true, Relaxed),
            }
            let _ = timeout(NEXT_TRY, has_left).await;
        }
    }

    fn longest_waiting(&mut self) -> Option<Arc<Notify>> {
        let connections = self.shared.connections();
        let next_unchanged = |candidates: &mut Vec<(Instant, u64)>| {
            std::iter::from_fn(|| candidates.pop()).find_map(|(since, key)| {
                let Connection { socket, must_leave } = connections.get(&key)?;
                (waiting_since(socket) == Some(since)).then(|| must_leave.clone())
            })
        };
        next_unchanged(&mut self.candidates).or_else(|| {
            let all = connections.iter();
            self.candidates
                .extend(all.filter_map(|(&key, one)| Some((waiting_since(&one.socket)?, key))));
            self.candidates.sort_unstable_by_key(|&(since, _)| Reverse(since));
            next_unchanged(&mut self.candidates)
        })
    }
}

impl Place {
    /// Ends when the connection must close at once.
    pub async fn is_taken_away(&self) {
        loop {
            self.must_leave.notified().await;
            // A request may have come since it was chosen.
            if waiting_since(&self.socket).is_some() {
                return;
            }
        }
    }

    /// Whether the connection must close after the reply that is about to be sent.
    pub fn is_wanted(&self) -> bool {
        self.shared.wants_a_place.load(Relaxed) && self.shared.wants_a_place.swap(false, Relaxed)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.shared.connections().remove(&self.key);
        self.shared.has_left.notify_waiters();
    }
}
