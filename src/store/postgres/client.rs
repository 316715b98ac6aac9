//! PostgreSQL: one row per key. Each call is one short transaction and leaves no session state,
//! so it works through a transaction pooler.
//!
//! A backend does not notice that its client has left while it waits, so no call may leave one
//! waiting for ever. Waits for locks have a time limit. The wait for a synchronous standby can have
//! none, so a commit first takes one of a few advisory locks, and those who come after a stuck
//! commit wait for that lock instead.

use std::error::Error as StdError;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::future::join3;
use postgres_protocol::escape::escape_identifier;
use tokio_postgres::error::{DbError, Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Row};

use super::connect;
use crate::error::Error;
use crate::store::record::{Contents, Key, Swap};
use crate::store::reply::contents;
use crate::store::server::{Client, Failure, Fallible};
use crate::store::url::{Endpoint, Url};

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
const COMMIT: &str = "SET LOCAL client_min_messages = warning; COMMIT";

/// The first key of our advisory locks: "nivi" in ASCII.
const LOCK_CLASS: i32 = 0x6e69_7669;
/// How many commits a database can have under way, and so how many can be stuck. With commits of
/// 50 ms that is still 160 a second; a full default pool renews 17 times a second.
const COMMIT_LOCKS: u64 = 8;

/// Every table of our name, and whether this connection means it; that one comes first.
const FIND_TABLES: &str = "
    SELECT format('%I.nivis_leases', nspname), array_position(path, nspname::text) IS NOT NULL
    FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace,
         coalesce($1, current_schemas(false)::text[]) path
    WHERE relname = 'nivis_leases' AND relkind IN ('r', 'p', 'v', 'f') AND relpersistence <> 't'
    ORDER BY array_position(path, nspname::text), nspname";

const COLUMNS: &str =
    "namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key)";

type Parameters<'a> = [(&'a (dyn ToSql + Sync), Type)];

pub(super) struct Postgres {
    client: tokio_postgres::Client,
    begin: String,
    /// The server's latest warning.
    warning: Arc<Mutex<Option<String>>>,
    namespace: String,
    /// The schema that the URL names.
    schema: Option<String>,
    tables: Tables,
}

/// Quoted names, with their schemas.
#[derive(Default)]
struct Tables {
    ours: Option<String>,
    others: Vec<String>,
}

impl Client for Postgres {
    fn complete(url: &mut Url) -> Result<(), Error> {
        connect::complete(url)
    }

    fn classify(error: &(dyn StdError + 'static)) -> Failure {
        let Some(error) = error.downcast_ref::<tokio_postgres::Error>() else {
            return Failure::Passing;
        };
        match error.code().map(SqlState::code) {
            // Too many connections; a lock or a statement that took too long; starting up.
            Some("53300" | "55P03" | "57014" | "57P03") => Failure::Busy,
            Some("28P01") => Failure::Login,
            // Not let in; no such database or schema; no right, or a table of another shape.
            Some(code) if ["28", "3D", "3F", "42"].contains(&code.get(..2).unwrap_or_default()) => {
                Failure::Lasting
            }
            // As PgBouncer says it.
            Some("08P01")
                if error
                    .as_db_error()
                    .is_some_and(|e| e.message().contains("authentication failed")) =>
            {
                Failure::Login
            }
            _ if error.source().is_some_and(|cause| cause.to_string() == "password missing") => {
                Failure::Login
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
            tables: Tables::default(),
        })
    }

    async fn read(&mut self, keys: Option<&[Key]>, prepare: bool) -> Fallible<Contents> {
        if self.tables.ours.is_none() {
            self.tables = self.find_or_create_table(prepare).await?;
        }
        let Some(table) = &self.tables.ours else { return Ok(Contents::default()) };
        let select = format!(
            "SELECT clock_timestamp(), pg_is_in_recovery(),
                    coalesce(array_agg(key), '{{}}'), coalesce(array_agg(value), '{{}}')
             FROM {table} WHERE namespace = $1 AND ($2 IS NULL OR key = ANY($2))"
        );
        let names = keys.map(|keys| keys.iter().map(Key::to_string).collect::<Vec<_>>());
        let parameters: &Parameters = &[(&self.namespace, Type::TEXT), (&names, Type::TEXT_ARRAY)];
        let row = self.transaction(&select, parameters).await?.pop().ok_or("no row came back")?;
        if prepare && row.try_get(1)? {
            return Err("this server is a standby".into());
        }
        let (names, texts): (Vec<String>, Vec<String>) = (row.try_get(2)?, row.try_get(3)?);
        let clock = Some(row.try_get::<_, SystemTime>(0)?.into());
        let warning = self.tables.others.first().filter(|_| self.schema.is_none()).map(|other| {
            Error::option(format!(
                "this generator leases from {table}, but the database also has {other}, and IDs \
                 are unique only within one table; name the right one with ?schema= in each URL"
            ))
        });
        Ok(Contents { clock, warning, ..contents(names.into_iter().zip(texts)) })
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
        let lock = if let Key::Node(node) = swap.key { node % COMMIT_LOCKS } else { 0 };
        // After the row's own lock, so that one blocked row holds up no other.
        let statement =
            format!("{change} RETURNING pg_advisory_xact_lock({LOCK_CLASS}, {lock})::text");
        let key = swap.key.to_string();
        let values = [&self.namespace, &key, &swap.new].into_iter().chain(&swap.old);
        let values: Vec<_> = values.map(|value| (value as _, Type::TEXT)).collect();
        self.drain_warning();
        let swapped = !self.transaction(&statement, &values).await?.is_empty();
        match self.drain_warning() {
            Some(warning) => Err(format!("the write may not be durable: {warning}").into()),
            None => Ok(swapped),
        }
    }
}

impl Postgres {
    /// Runs one statement in a transaction of its own, in one round trip.
    async fn transaction(&self, statement: &str, values: &Parameters<'_>) -> Fallible<Vec<Row>> {
        let query = self.client.query_typed(statement, values);
        // The three are sent in the order in which they are first polled.
        let (begun, rows, committed) =
            join3(self.client.batch_execute(&self.begin), query, self.client.batch_execute(COMMIT))
                .await;
        let rows = begun.and(rows)?;
        committed?;
        Ok(rows)
    }

    /// The server's warning since the last call of this.
    fn drain_warning(&self) -> Option<String> {
        self.warning.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Two users with different search paths would each make a table, and each get node 0.
    /// So a table is created only if the database has none, and by one user at a time.
    async fn find_or_create_table(&self, create: bool) -> Fallible<Tables> {
        let path = self.schema.as_ref().map(|schema| vec![schema]);
        let path: &Parameters = &[(&path, Type::TEXT_ARRAY)];
        let mut tables = Tables::of(&self.transaction(FIND_TABLES, path).await?)?;
        if create && tables.is_empty() {
            let lock = format!("SELECT pg_advisory_xact_lock({LOCK_CLASS}, {COMMIT_LOCKS})");
            self.client.batch_execute(&format!("{}; {lock}", self.begin)).await?;
            if self.client.query_typed(FIND_TABLES, path).await?.is_empty() {
                let schema = self.schema.as_deref().map(escape_identifier);
                let prefix = schema.map_or_else(String::new, |schema| schema + ".");
                let statement = format!("CREATE TABLE {prefix}nivis_leases ({COLUMNS})");
                self.client.batch_execute(&statement).await?;
            }
            tables = Tables::of(&self.client.query_typed(FIND_TABLES, path).await?)?;
            self.client.batch_execute(COMMIT).await?;
        }
        match (&tables.ours, tables.others.first()) {
            (None, Some(other)) => Err(Error::option(format!(
                "the database already has the table {other}, and a second one would hand out the \
                 same nodes; name its schema with ?schema= in the URL, and grant this user SELECT, \
                 INSERT and UPDATE on it"
            ))
            .into()),
            _ => Ok(tables),
        }
    }
}

impl Tables {
    fn of(rows: &[Row]) -> Fallible<Self> {
        let mut tables = Self::default();
        for row in rows {
            if tables.is_empty() && row.try_get(1)? {
                tables.ours = Some(row.try_get(0)?);
            } else {
                tables.others.push(row.try_get(0)?);
            }
        }
        Ok(tables)
    }

    fn is_empty(&self) -> bool {
        self.ours.is_none() && self.others.is_empty()
    }
}

fn is_warning(notice: &DbError) -> bool {
    notice.parsed_severity() == Some(Severity::Warning)
}
