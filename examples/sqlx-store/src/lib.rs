//! Leases through the application's own PostgreSQL pool. Whatever logs that pool in, such as
//! rotating credentials or an IAM token, then works for nivis too.
//!
//! Create the table in a migration, with [`MIGRATION`]. Build the generator with `build_async`
//! and close it with `close_async`, from nivis's feature `tokio`, on a runtime with several threads.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sqlx::{PgPool, query, query_as, query_scalar};
use tokio::runtime::Handle;

/// The table that nivis's own PostgreSQL store uses, so that the two can share it.
pub const MIGRATION: &str = "CREATE TABLE IF NOT EXISTS nivis_leases (
    namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key))";

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// For `nivis::Store::custom`. The pool's sessions must keep `synchronous_commit` on, and should
/// have a `lock_timeout`. sqlx does not show the warning of a commit whose wait for a standby was
/// cancelled, so nobody may cancel those.
pub struct PoolStore {
    pub pool: PgPool,
    pub runtime: Handle,
}

impl PoolStore {
    fn run<T>(&self, call: impl Future<Output = sqlx::Result<T>>) -> Outcome<T> {
        let limited = async { tokio::time::timeout(Duration::from_secs(2), call).await };
        Ok(self.runtime.block_on(limited)??)
    }
}

impl nivis::CustomStore for PoolStore {
    fn read(&self, namespace: &str, keys: Option<&[String]>) -> Outcome<Vec<(String, String)>> {
        let sql = "SELECT key, value FROM nivis_leases
                   WHERE namespace = $1 AND ($2::text[] IS NULL OR key = ANY($2))";
        self.run(query_as(sql).bind(namespace).bind(keys).fetch_all(&self.pool))
    }

    fn compare_and_swap(
        &self,
        namespace: &str,
        key: &str,
        old: Option<&str>,
        new: &str,
    ) -> Outcome<bool> {
        let change = match old {
            Some(old) => query(
                "UPDATE nivis_leases SET value = $4 WHERE value = $1 AND namespace = $2 AND key = $3",
            )
            .bind(old),
            None => query("INSERT INTO nivis_leases VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"),
        };
        let done = self.run(change.bind(namespace).bind(key).bind(new).execute(&self.pool))?;
        Ok(done.rows_affected() == 1)
    }

    fn now(&self) -> Outcome<Option<SystemTime>> {
        let sql = "SELECT extract(epoch FROM clock_timestamp())::float8";
        let secs = self.run(query_scalar(sql).fetch_one(&self.pool))?;
        Ok(Some(UNIX_EPOCH + Duration::try_from_secs_f64(secs)?))
    }

    /// The text changes with a restart, a failover and a restore. nivis's own PostgreSQL store gives the
    /// same text, as all users of a namespace must.
    fn identity(&self, namespace: &str) -> Outcome<Option<String>> {
        let sql = "SELECT concat(
            (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint, ' ',
            (SELECT oid FROM pg_database WHERE datname = current_database()), ' ',
            (SELECT xmin FROM nivis_leases WHERE namespace = $1 AND key = 'layout'))";
        self.run(query_scalar(sql).bind(namespace).fetch_one(&self.pool))
    }
}
