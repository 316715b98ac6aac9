//! PostgreSQL: one row per key. Each call is one short transaction and leaves no session state,
//! so it works through a transaction pooler.
//!
//! A backend does not notice that its client has left while it waits, so no call may leave one
//! waiting for ever. Waits for locks have a time limit. The wait for a synchronous standby can have
//! none, so a commit first takes one of a few advisory locks, and those who come after a stuck
//! commit wait for that lock instead. A server without such locks does without.

use std::error::Error as StdError;
use std::future::poll_fn;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::future::join3;
use tokio_postgres::error::{DbError, Severity, SqlState};
use tokio_postgres::types::{FromSqlOwned, ToSql, Type};
use tokio_postgres::{AsyncMessage, Row};

use super::connect;
use crate::error::{Error, ErrorKind};
use crate::records::{FIRST_KEY, Records, Swap, UnixMicros};
use crate::server::{Client, Failure, Fallible, Membership};
use crate::url::{Endpoint, Url};

/// With `synchronous_commit` off, a crash loses acknowledged writes, and with `local` a failover
/// does. The time limits end a backend's work before its client's own limit does.
fn begin(timeout: Duration) -> String {
    let (whole, lock) = (timeout.as_millis(), (timeout.as_millis() / 4).clamp(1, 500));
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL synchronous_commit = on; SET LOCAL client_min_messages = error;
         SET LOCAL lock_timeout = {lock}; SET LOCAL statement_timeout = {whole};
         SET LOCAL idle_in_transaction_session_timeout = {whole}"
    )
}

/// A commit whose wait for the standby was cancelled succeeds, with nothing but a warning.
pub(super) const COMMIT: &str = "SET LOCAL client_min_messages = warning; COMMIT";

/// The first key of our advisory locks: "nivi" in ASCII.
pub(super) const LOCK_CLASS: i32 = 0x6e69_7669;
/// How many commits a database can have under way, and so how many can be stuck. With commits of
/// 50 ms that is still 160 a second; a full default pool renews 17 times a second.
pub(super) const COMMIT_LOCKS: u64 = 8;

/// With the server's start, this shows each way to lose writes. A logical restore writes the `layout`
/// row anew, which `VACUUM FULL` does not; a database that is made from a template has another oid.
fn origin_of(table: &str) -> String {
    format!(
        "pg_postmaster_start_time(), concat(
            (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()), ' ',
            (SELECT xmin FROM {table} WHERE namespace = $1 AND key = '{FIRST_KEY}'))"
    )
}

pub(super) const STANDBY: &str = "this server is a standby";

/// The tables of our name that a connection has found, as quoted names with their schemas.
#[derive(Default)]
pub(super) struct Tables {
    pub(super) ours: Option<String>,
    pub(super) others: Vec<String>,
    /// The statements that open ours to this user.
    pub(super) grant: String,
    /// Whether an earlier release has closed ours to backups, and this user owns it.
    pub(super) needs_mending: bool,
}

pub(super) type Parameters<'a> = [(&'a (dyn ToSql + Sync), Type)];

pub(crate) struct Postgres {
    pub(super) client: tokio_postgres::Client,
    pub(super) begin: String,
    /// The server's latest warning.
    warning: Arc<Mutex<Option<String>>>,
    namespace: String,
    /// The schema that the URL names.
    pub(super) schema: Option<String>,
    pub(super) allows_a_replica: bool,
    tables: Tables,
    pub(super) has_tried_mending: Arc<AtomicBool>,
    /// False once a write has failed for want of advisory locks.
    has_locks: bool,
    /// False once a read has failed for want of what [`origin_of`] asks for.
    has_origin: bool,
}

impl Client for Postgres {
    fn complete(url: &mut Url) -> Result<(), Error> {
        connect::complete(url)
    }

    fn classify(error: &(dyn StdError + 'static)) -> Failure {
        let Some(error) = error.downcast_ref::<tokio_postgres::Error>() else {
            return Failure::Passing;
        };
        // PgBouncer and the client itself tell their failures apart only in words.
        let text = error.source().map(ToString::to_string).unwrap_or_default();
        let says = |words: &[&str]| words.iter().any(|words| text.contains(words));
        match error.code().map(SqlState::code) {
            // Too many connections; a lock, a statement or our next one took too long; starting up.
            Some("53300" | "55P03" | "57014" | "25P03" | "57P03") => Failure::Busy,
            Some("28P01") => Failure::Login,
            // Another has just created the table.
            Some("42P07" | "42710") => Failure::Passing,
            // Not let in; no such database or schema; no right, or a table of another shape.
            Some(code) if ["28", "3D", "3F", "42"].contains(&code.get(..2).unwrap_or_default()) => {
                Failure::Permanent
            }
            Some("08P01") if says(&["authentication failed"]) => Failure::Login,
            Some("08P01") if says(&["no such database", "no such user", "SSL required"]) => {
                Failure::Permanent
            }
            Some("08P01") if says(&["no more connections", "query_wait_timeout"]) => Failure::Busy,
            None if says(&["password missing"]) => Failure::Login,
            None if says(&["channel binding", "does not support TLS", "sslnegotiation"]) => {
                Failure::Permanent
            }
            _ => Failure::Passing,
        }
    }

    async fn connect(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        timeout: Duration,
    ) -> Fallible<Self> {
        let (client, mut connection) = connect::connect(url, endpoint).await?;
        let warning = Arc::<Mutex<_>>::default();
        let latest = warning.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await
            {
                if let AsyncMessage::Notice(notice) = message
                    && is_warning(&notice)
                {
                    *latest.lock().unwrap_or_else(PoisonError::into_inner) =
                        Some(notice.message().to_owned());
                }
            }
        });
        let (namespace, schema) = (namespace.to_owned(), url.parameter("schema").map(Into::into));
        Ok(Self {
            client,
            begin: begin(timeout),
            warning,
            namespace,
            schema,
            allows_a_replica: url.allows_a_replica()?,
            tables: Tables::default(),
            has_tried_mending: url.fact(endpoint, "has tried mending"),
            has_locks: true,
            has_origin: true,
        })
    }

    async fn membership(&mut self) -> Fallible<Option<Membership>> {
        self.read(Some(&[]), false).await?;
        if self.ask("current_setting('transaction_read_only') = 'on'").await? {
            return Err("this server is read-only".into());
        }
        // Each server of CockroachDB or YugabyteDB is writable.
        if self.ask("version() ~ '^CockroachDB|-YB-'").await? {
            return Ok(None);
        }
        // A promoted standby keeps the system identifier. This tells it apart, to the microsecond.
        let start = self.ask("extract(epoch FROM pg_postmaster_start_time())::text").await?;
        Ok(Some(Membership::of(start)))
    }

    async fn read(&mut self, keys: Option<&[String]>, prepare: bool) -> Fallible<Records> {
        if self.tables.ours.is_none() {
            self.tables = self.find_or_create_table(prepare).await?;
        }
        let Some(table) = &self.tables.ours else { return Ok(Records::default()) };
        let select = |origin: &str| {
            format!(
                "SELECT clock_timestamp(), pg_is_in_recovery(),
                        coalesce(array_agg(key), '{{}}'), coalesce(array_agg(value), '{{}}'), {origin}
                 FROM {table} WHERE namespace = $1 AND ($2 IS NULL OR key = ANY($2))"
            )
        };
        let names = keys.map(<[String]>::to_vec);
        let parameters: &Parameters = &[(&self.namespace, Type::TEXT), (&names, Type::TEXT_ARRAY)];
        let rows = match self.has_origin {
            true => {
                let rows = self.transaction(&select(&origin_of(table)), parameters).await;
                self.if_supported(rows).await?
            }
            false => None,
        };
        self.has_origin = rows.is_some();
        let mut rows = match rows {
            Some(rows) => rows,
            None => self.on_our_table(&select("NULL::timestamptz, ''"), parameters).await?,
        };
        let row = rows.pop().ok_or("no row came back")?;
        if row.try_get(1)? {
            return Err(STANDBY.into());
        }
        let (names, texts): (Vec<String>, Vec<String>) = (row.try_get(2)?, row.try_get(3)?);
        let clock = Some(row.try_get::<_, SystemTime>(0)?.into());
        // A promoted standby may have started long ago, so the start is a part of the identity.
        let identity = match row.try_get::<_, Option<SystemTime>>(4)? {
            Some(start) => format!("{} {}", UnixMicros::from(start).0, row.try_get::<_, &str>(5)?),
            None => String::new(),
        };
        let warning = self.tables.others.first().filter(|_| self.schema.is_none()).map(|other| {
            Error::new(ErrorKind::Warning, format!(
                "this generator leases from {table}, but the database also has {other}, and IDs \
                 are unique only within one table; name the right one with ?schema= in each URL"
            ))
        });
        Ok(Records { clock, identity, warning, ..Records::of(names.into_iter().zip(texts)) })
    }

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool> {
        let table = self.tables.ours.as_ref().ok_or("the table has not been found yet")?;
        let change = match swap.old {
            Some(_) => format!(
                "UPDATE {table} SET value = $3 WHERE namespace = $1 AND key = $2 AND value = $4"
            ),
            None => format!(
                "INSERT INTO {table} (namespace, key, value) VALUES ($1, $2, $3) \
                 ON CONFLICT DO NOTHING"
            ),
        };
        let lock = swap.number.unwrap_or(0) % COMMIT_LOCKS;
        // After the row's own lock, so that one blocked row holds up no other.
        let locking =
            format!("{change} RETURNING pg_advisory_xact_lock({LOCK_CLASS}, {lock})::text");
        let values = [&self.namespace, &swap.key, &swap.new].into_iter().chain(&swap.old);
        let values: Vec<_> = values.map(|value| (value as _, Type::TEXT)).collect();
        self.drain_warning();
        let rows = match self.has_locks {
            true => self.if_supported(self.transaction(&locking, &values).await).await?,
            false => None,
        };
        self.has_locks = rows.is_some();
        let rows = match rows {
            Some(rows) => rows,
            None => self.on_our_table(&format!("{change} RETURNING 1"), &values).await?,
        };
        match self.drain_warning() {
            Some(warning) => Err(format!("the write may not be durable: {warning}").into()),
            None => Ok(!rows.is_empty()),
        }
    }
}

impl Postgres {
    /// Runs one statement in a transaction of its own, in one round trip.
    pub(super) async fn transaction(
        &self,
        statement: &str,
        values: &Parameters<'_>,
    ) -> Fallible<Vec<Row>> {
        let query = self.client.query_typed(statement, values);
        // The three are sent in the order in which they are first polled.
        let (begun, rows, committed) =
            join3(self.client.batch_execute(&self.begin), query, self.client.batch_execute(COMMIT))
                .await;
        let rows = begun.and(rows)?;
        committed?;
        Ok(rows)
    }

    async fn on_our_table(&self, statement: &str, values: &Parameters<'_>) -> Fallible<Vec<Row>> {
        self.transaction(statement, values).await.map_err(|cause| self.tables.explain(cause))
    }

    pub(super) async fn ask<T: FromSqlOwned>(&self, expression: &str) -> Fallible<T> {
        let rows = self.transaction(&format!("SELECT {expression}"), &[]).await?;
        Ok(rows.first().ok_or("no row came back")?.try_get(0)?)
    }

    /// The server's warning since the last call of this.
    fn drain_warning(&self) -> Option<String> {
        self.warning.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// `None` if the server lacks a function, catalogue or language of the query, or keeps it from
    /// this user, as those do that only speak PostgreSQL's protocol. Then the transaction is over.
    pub(super) async fn if_supported<T>(&self, result: Fallible<T>) -> Fallible<Option<T>> {
        let code = result
            .as_ref()
            .err()
            .and_then(|error| error.downcast_ref())
            .and_then(tokio_postgres::Error::code);
        if code.is_some_and(|code| {
            ["0A000", "42883", "42P01", "42703", "42704", "42601", "42501"].contains(&code.code())
        }) {
            self.client.batch_execute("ROLLBACK").await?;
            return Ok(None);
        }
        result.map(Some)
    }
}

fn is_warning(notice: &DbError) -> bool {
    notice.parsed_severity() == Some(Severity::Warning)
}
