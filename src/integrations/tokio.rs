//! Building, waiting for a tick and closing without blocking the runtime.

use tokio::runtime::Handle;

use crate::error::{Error, ErrorKind};
use crate::generator::{Builder, Generator};
use crate::id::Id;

impl Builder {
    /// As [`build`](Self::build), but on one of tokio's blocking threads. If it is cancelled, the
    /// claim runs to its end and the node is then released.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), nivis::Error> {
    /// let ids = nivis::Generator::builder(nivis::Layout::DEFAULT).without_store().node(7).build_async().await?;
    /// ids.next_id_async().await?;
    /// ids.close_async().await
    /// # }
    /// ```
    ///
    /// # Errors
    /// As [`build`](Self::build).
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub async fn build_async(self) -> Result<Generator, Error> {
        let runtime = Handle::current();
        let mut built =
            on_blocking_thread(|| Ok(Built { result: Some(self.build()), runtime })).await?;
        built.result.take().unwrap_or(Err(Error::CLOSED))
    }
}

/// The result of a build, until its future hands it over. A future can be dropped on any thread,
/// and dropping a generator waits for the store.
struct Built {
    result: Option<Result<Generator, Error>>,
    runtime: Handle,
}

impl Drop for Built {
    fn drop(&mut self) {
        if let Some(Ok(ids)) = self.result.take() {
            self.runtime.spawn_blocking(move || drop(ids));
        }
    }
}

async fn on_blocking_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|cause| Err(Error::system("a blocking thread", cause)))
}

impl Generator {
    /// As [`close`](Self::close), but on one of tokio's blocking threads; see
    /// [`Builder::build_async`] for an example. Dropping the last clone of a generator that is
    /// still open blocks, so call this first.
    ///
    /// # Errors
    /// As [`close`](Self::close).
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub async fn close_async(&self) -> Result<(), Error> {
        let ids = self.clone();
        on_blocking_thread(move || ids.close()).await
    }

    /// As [`next_id`](Self::next_id), but a full tick puts only the task to sleep, not its thread.
    /// One of tokio's blocking threads then gets the IDs of all waiting tasks, in the order of their
    /// arrival. Cancelling it loses nothing.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), nivis::Error> {
    /// let ids = nivis::Generator::without_store(7)?;
    /// assert!(ids.next_id_async().await? < ids.next_id_async().await?);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    /// As [`next_id`](Self::next_id).
    ///
    /// # Panics
    /// As any tokio timer does, if it has to wait outside a runtime with time enabled.
    pub async fn next_id_async(&self) -> Result<Id, Error> {
        let (mut limit, mut place) = (self.wait_limit(), None);
        loop {
            let error = match self.try_next_id() {
                Ok(id) => return Ok(id),
                Err(error) => error,
            };
            let is_full = error.kind() == ErrorKind::TickFull;
            let nap = limit.nap_after(error)?;
            if !is_full || !crate::sys::thread::HAS_THREADS {
                tokio::time::sleep(nap).await;
                continue;
            }
            match tokio::time::timeout(nap, place.get_or_insert_with(|| self.join_queue())).await {
                Ok(Ok(id)) => return Ok(self.left_queue_with(id)),
                Ok(Err(_)) => {
                    place = None;
                    tokio::time::sleep(nap).await;
                }
                Err(_) => {}
            }
        }
    }
}
