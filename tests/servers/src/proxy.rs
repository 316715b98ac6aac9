//! A loopback proxy that misbehaves on request.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    /// Closes every connection that says anything.
    Cut,
    /// Accepts connections and never answers.
    Silent,
    /// Holds each reply back for this long.
    Slow(Duration),
    /// A server with one slow core: each request takes this long, and waits for all earlier ones,
    /// also for those whose senders have given up.
    Overloaded(Duration),
    /// Now and then loses a reply, delays one, or holds a request until its sender has given up.
    Flaky,
    /// When a client hangs up, the server's side stays open until the server closes it.
    HidesHangUp,
}

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    fault: Mutex<Fault>,
    random: Mutex<fastrand::Rng>,
    /// When the requests so far will have been served.
    busy_until: Mutex<Instant>,
    round_trips: AtomicU64,
    connections: AtomicU64,
    open: AtomicU64,
    dropped: AtomicBool,
}

impl Proxy {
    /// Leads to `target` on 127.0.0.1.
    pub fn to(target: u16, seed: u64) -> Self {
        let port = crate::free_port();
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let (fault, random) = (Mutex::new(Fault::None), Mutex::new(fastrand::Rng::with_seed(seed)));
        let shared = Arc::new(Shared {
            fault,
            random,
            busy_until: Mutex::new(Instant::now()),
            round_trips: 0.into(),
            connections: 0.into(),
            open: 0.into(),
            dropped: false.into(),
        });
        let proxy = Self { port, shared: shared.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !shared.dropped.load(SeqCst))
            {
                let Ok(server) = TcpStream::connect(("127.0.0.1", target)) else { continue };
                shared.connections.fetch_add(1, SeqCst);
                shared.open.fetch_add(1, SeqCst);
                let answered = Arc::new(AtomicBool::new(true));
                for (from, to, is_reply) in [(&client, &server, false), (&server, &client, true)] {
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let (shared, answered) = (shared.clone(), answered.clone());
                    thread::spawn(move || shared.pump(from, to, is_reply, &answered));
                }
            }
        });
        proxy
    }

    pub fn set(&self, fault: Fault) {
        *self.shared.fault.lock().unwrap() = fault;
    }

    /// How many connections there have been, and how many are still open.
    pub fn connections(&self) -> (u64, u64) {
        (self.shared.connections.load(SeqCst), self.shared.open.load(SeqCst))
    }

    /// How often a client has spoken anew after an answer.
    pub fn round_trips(&self) -> u64 {
        self.shared.round_trips.load(SeqCst)
    }
}

impl Shared {
    /// How long until a new request will have been served.
    fn join_queue(&self, cost: Duration) -> Duration {
        let (mut busy_until, now) = (self.busy_until.lock().unwrap(), Instant::now());
        *busy_until = busy_until.max(now) + cost;
        *busy_until - now
    }

    fn pump(&self, mut from: TcpStream, mut to: TcpStream, is_reply: bool, answered: &AtomicBool) {
        let _ = to.set_nodelay(true);
        let mut buffer = vec![0; 1 << 18];
        while let Ok(len @ 1..) = from.read(&mut buffer) {
            let (fault, roll) =
                (*self.fault.lock().unwrap(), self.random.lock().unwrap().u32(0..200));
            match (fault, is_reply, roll) {
                (Fault::Cut, ..) | (Fault::Flaky, true, 0..6) => break,
                (Fault::Silent, ..) => continue,
                (Fault::Slow(delay), true, _) => thread::sleep(delay),
                (Fault::Flaky, true, 6..20) => thread::sleep(Duration::from_millis(150)),
                (Fault::Flaky, false, 0) => thread::sleep(Duration::from_millis(2500)),
                _ => {}
            }
            if answered.swap(is_reply, SeqCst) && !is_reply {
                self.round_trips.fetch_add(1, SeqCst);
                if let Fault::Overloaded(cost) = fault {
                    thread::sleep(self.join_queue(cost));
                }
            }
            if to.write_all(&buffer[..len]).is_err() && fault != Fault::HidesHangUp {
                break;
            }
        }
        self.open.fetch_sub(u64::from(!is_reply), SeqCst);
        if is_reply || *self.fault.lock().unwrap() != Fault::HidesHangUp {
            let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.dropped.store(true, SeqCst);
        // Wakes the listener, which then ends.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}
