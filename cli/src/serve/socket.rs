//! A client's socket, which notes what the connection is waiting for, and since when.

use std::future::{pending, poll_fn};
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep};

/// How often to look for a reset from a client that has ended its input.
const RESET_CHECK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// No request has begun.
    Idle,
    /// A part of a request has come.
    Receiving,
    /// The client is waiting for us.
    Working,
    /// The client has a reply to read. This phase begins anew whenever it takes some.
    Replying,
}

/// Clones share one socket. Only one task may read and write it.
#[derive(Clone)]
pub struct Socket(Arc<Mutex<State>>);

struct State {
    stream: TcpStream,
    phase: Phase,
    since: Instant,
    /// Whether hyper may still hold a part of a reply.
    is_unflushed: bool,
    /// Whether [`Socket::client_leaves`] has sent the first byte of the next reply.
    has_sent_first_byte: bool,
}

impl State {
    fn enter(&mut self, phase: Phase) {
        (self.phase, self.since) = (phase, Instant::now());
    }
}

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        // A socket that refuses this only answers a little later.
        let _ = stream.set_nodelay(true);
        Self(Arc::new(Mutex::new(State {
            stream,
            phase: Phase::Idle,
            since: Instant::now(),
            is_unflushed: false,
            has_sent_first_byte: false,
        })))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The phase, and when it began.
    pub fn phase(&self) -> (Phase, Instant) {
        let state = self.lock();
        (state.phase, state.since)
    }

    pub fn begin_work(&self) {
        self.lock().enter(Phase::Working);
    }

    /// Ends if the client goes away while its reply is being made.
    ///
    /// The end of its input does not prove that: `nc -N` ends its input and still reads. So the
    /// "H" that begins every reply is sent early, and a client that is gone answers with a reset.
    pub async fn client_leaves(&self) {
        let peeked =
            poll_fn(|context| self.lock().stream.poll_peek(context, &mut ReadBuf::new(&mut [0])));
        match peeked.await {
            Err(_) => return,
            Ok(0) if !self.lock().is_unflushed => {}
            Ok(_) => pending().await,
        }
        let sent = poll_fn(|context| Pin::new(&mut self.lock().stream).poll_write(context, b"H"));
        self.lock().has_sent_first_byte = match sent.await {
            Ok(count) => count == 1,
            Err(_) => return,
        };
        while matches!(self.lock().stream.take_error(), Ok(None)) {
            sleep(RESET_CHECK).await;
        }
    }

    /// Ends our output, and waits for the client to end its own. If `give_up` comes first, dropping
    /// the socket resets it: after a plain close, the system would keep unread bytes for minutes.
    pub async fn close(&self, give_up: impl Future<Output = ()>) {
        self.lock().enter(Phase::Idle);
        let both_ends = async {
            poll_fn(|context| Pin::new(&mut self.lock().stream).poll_shutdown(context)).await?;
            poll_fn(|context| {
                let mut ignored = [0; 1024];
                loop {
                    let mut buffer = ReadBuf::new(&mut ignored);
                    ready!(Pin::new(&mut self.lock().stream).poll_read(context, &mut buffer))?;
                    if buffer.filled().is_empty() {
                        return Poll::Ready(io::Result::Ok(()));
                    }
                }
            })
            .await
        };
        tokio::select! {
            biased;
            _ = both_ends => {}
            () = give_up => {
                #[allow(deprecated, reason = "only a time above zero can block")]
                let _ = self.lock().stream.set_linger(Some(Duration::ZERO));
            }
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let mut state = self.lock();
        ready!(Pin::new(&mut state.stream).poll_read(context, buffer))?;
        if state.phase == Phase::Idle {
            state.enter(Phase::Receiving);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.lock();
        let written = if std::mem::take(&mut state.has_sent_first_byte) {
            Poll::Ready(Ok(1))
        } else {
            Pin::new(&mut state.stream).poll_write_vectored(context, slices)
        };
        state.is_unflushed = true;
        if written.is_ready() || state.phase != Phase::Replying {
            state.enter(Phase::Replying);
        }
        written
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper calls this when it has written all that it holds. TCP has nothing to flush.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut state = self.lock();
        if std::mem::take(&mut state.is_unflushed) {
            state.phase = Phase::Idle;
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.lock().stream).poll_shutdown(context)
    }
}
