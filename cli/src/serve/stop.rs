//! From the signal to stop, through the drain.

use std::io;
use std::time::Duration;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::routes::Routes;
use crate::output::note;

/// Ends when the server must stop listening. A second signal cuts the drain short.
pub async fn after_drain(mut signals: Signals, drain: Duration, routes: &Routes) {
    signals.next().await;
    if !drain.is_zero() {
        routes.begin_drain();
        note(format_args!("draining for {drain:?}; a second signal stops the server sooner"));
        let _ = tokio::time::timeout(drain, signals.next()).await;
    }
}

/// SIGTERM and Ctrl-C.
pub struct Signals(#[cfg(unix)] [Signal; 2]);

#[cfg(unix)]
impl Signals {
    pub fn watch() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub fn watch() -> io::Result<Self> {
        Ok(Self())
    }

    async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}
