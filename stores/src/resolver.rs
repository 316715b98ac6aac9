//! Looking up a host's name, without leaving the resolver locked in a forked child.
//!
//! The C library takes locks during a lookup, and again when the thread that made it ends. It does
//! not free them in a child. So a fork waits for our lookups, and none starts during a fork.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{io, thread};

pub(crate) const FORK_HANDLERS: [extern "C" fn(); 3] = [before_fork, in_parent, in_child];

/// A fork does not wait for a lookup that is older. That one waits for a name server, and holds no
/// lock meanwhile; and a name server that is down must not stop the program's forks.
const LONGEST_LOOKUP: Duration = Duration::from_secs(1);
/// About as long as a lookup in `/etc/hosts` takes.
const LOOKUP_CHECK: Duration = Duration::from_micros(200);

/// When each lookup began, and a token that lives until it has ended.
type Lookups = Vec<(Instant, Weak<()>)>;

static LOOKUPS: Mutex<Lookups> = Mutex::new(Vec::new());

/// The addresses of `host`, which may itself be one.
pub(crate) async fn addresses(host: &str) -> io::Result<Vec<IpAddr>> {
    if let Ok(address) = host.parse() {
        return Ok(vec![address]);
    }
    let name = (host.to_owned(), 0);
    let look_up = move || Ok(name.to_socket_addrs()?.map(|socket| socket.ip()).collect());
    tokio::task::spawn_blocking(|| between_forks(look_up)).await?
}

/// Runs `work` on a thread of its own. Forks wait until that has ended.
fn between_forks<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (token, mut lookups) = (Arc::new(()), lock());
    lookups.retain(|(_, token)| token.strong_count() > 0);
    lookups.push((Instant::now(), Arc::downgrade(&token)));
    drop(lookups);
    let ended = thread::Builder::new().name("nivis-lookup".to_owned()).spawn(work)?.join();
    ended.map_err(|_| io::Error::other("the lookup of a host's name panicked"))?
}

fn lock() -> MutexGuard<'static, Lookups> {
    LOOKUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// The lock, while this thread forks. `ManuallyDrop`, so that the slot has no destructor.
    static FORKING: Cell<Option<ManuallyDrop<MutexGuard<'static, Lookups>>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let lookups = FORKING.take().unwrap_or_else(|| ManuallyDrop::new(lock()));
    for (began, token) in lookups.iter() {
        while token.strong_count() > 0 && began.elapsed() < LONGEST_LOOKUP {
            thread::sleep(LOOKUP_CHECK);
        }
    }
    FORKING.set(Some(lookups));
}

extern "C" fn in_parent() {
    drop(FORKING.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    if let Some(mut lookups) = FORKING.take().map(ManuallyDrop::into_inner) {
        lookups.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// `python/tests/test_races.py` has the real forks and lookups.
    #[test]
    fn a_fork_waits_for_a_lookup_but_not_for_ever() {
        let ((tell_began, has_begun), (end, may_end)) = (mpsc::channel(), mpsc::channel::<()>());
        let before = Instant::now();
        let lookup = thread::spawn(|| {
            between_forks(move || Ok((tell_began.send(()).is_ok(), may_end.recv().is_ok())))
        });
        has_begun.recv().unwrap();
        before_fork();
        assert!(before.elapsed() >= LONGEST_LOOKUP && LOOKUPS.try_lock().is_err());
        in_parent();
        end.send(()).unwrap();
        assert_eq!(lookup.join().unwrap().unwrap(), (true, true));
    }
}
