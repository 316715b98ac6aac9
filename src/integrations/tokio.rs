//! Waiting for a tick without blocking the runtime.

use crate::error::Error;
use crate::generator::Generator;
use crate::id::Id;

impl Generator {
    /// As [`next_id`](Self::next_id), but a full tick puts only the task to sleep, not its thread.
    /// Cancelling it loses nothing.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), nivis::Error> {
    /// let ids = nivis::Generator::new(7)?;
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
        let mut limit = self.wait_limit();
        loop {
            match self.try_next_id() {
                Ok(id) => return Ok(id),
                Err(error) => tokio::time::sleep(limit.nap_after(error)?).await,
            }
        }
    }
}
