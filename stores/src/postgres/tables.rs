//! Finding our table.

use std::sync::atomic::Ordering;

use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::client::{Postgres, STANDBY, Tables};
use super::rights::EARLIER_COMMENT;
use crate::error::Error;
use crate::server::{Cause, Fallible, permanent};

/// A condition on `pg_class`.
pub(super) const IS_OUR_TABLE: &str =
    "relname = 'nivis_leases' AND relkind IN ('r', 'p', 'v', 'f') AND relpersistence <> 't'";

/// Every table of our name, whether this connection means it, how to let this user use it, and
/// whether this user should mend it. The one that is meant comes first: in the schema `$1` or else
/// on the search path, or else in `nivis`.
fn find_tables_query() -> String {
    format!(
        "SELECT format('%I.nivis_leases', nspname), array_position(path, nspname::text) IS NOT NULL,
                format('GRANT USAGE ON SCHEMA %I TO %I; GRANT SELECT, INSERT, UPDATE ON %I.nivis_leases TO %I',
                       nspname, current_user, nspname, current_user),
                (obj_description(c.oid, 'pg_class') = '{EARLIER_COMMENT}' AND pg_has_role(relowner, 'USAGE')) IS TRUE
         FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace,
              array_append(coalesce($1, current_schemas(false)::text[]), 'nivis') path
         WHERE {IS_OUR_TABLE} ORDER BY array_position(path, nspname::text), nspname"
    )
}

/// The subscriptions that include the table `$1`.
const SUBSCRIPTIONS: &str =
    "SELECT srsubid FROM pg_catalog.pg_subscription_rel WHERE srrelid = $1::regclass";

/// Those of this database that are enabled. PostgreSQL 13 hides `pg_subscription.oid`.
const ENABLED_SUBSCRIPTIONS: &str = "
    SELECT subid FROM pg_catalog.pg_stat_subscription JOIN pg_catalog.pg_subscription USING (subname)
    WHERE subenabled AND subdbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())";

impl Postgres {
    pub(super) async fn find_or_create_table(&self, create: bool) -> Fallible<Tables> {
        let mut tables = self.find_tables().await?;
        if tables.ours.is_none() && self.ask("pg_is_in_recovery()").await? {
            return Err(STANDBY.into());
        }
        if create && tables.is_empty() {
            self.create_table().await?;
            tables = self.find_tables().await?;
        }
        match (&tables.ours, tables.others.first()) {
            (None, Some(other)) => Err(Error::invalid(format!(
                "the database already has the table {other}, and a second one would hand out the \
                 same nodes; name its schema with ?schema= in the URL, and grant this user SELECT, \
                 INSERT and UPDATE on it"
            ))
            .into()),
            // A write of ours would clash with the source's, and stop the replication.
            (Some(ours), _) if !self.allows_a_replica && self.is_subscribed(ours).await? => Err(format!(
                "this server is a replica: a subscription writes to {ours}; name its source in the \
                 URL, or disable it, or add replica=allow if no other server writes to the table"
            )
            .into()),
            // Relaxed: it guards no other data.
            (Some(ours), _)
                if create
                    && tables.needs_mending
                    && !self.has_tried_mending.swap(true, Ordering::Relaxed) =>
            {
                // Leases do not need it, so after a failure it is left to the next process.
                let _ = self.mend_table(ours).await;
                Ok(tables)
            }
            _ => Ok(tables),
        }
    }

    async fn find_tables(&self) -> Fallible<Tables> {
        let path = self.schema.as_ref().map(|schema| vec![schema]);
        Tables::of(&self.transaction(&find_tables_query(), &[(&path, Type::TEXT_ARRAY)]).await?)
    }

    /// Whether logical replication writes to the table. A subscription counts as enabled unless
    /// this user can see that it is not.
    async fn is_subscribed(&self, table: &str) -> Fallible<bool> {
        let has_rows = async |query: &str| -> Fallible<_> {
            let rows = self.transaction(query, &[(&table, Type::TEXT)]).await;
            Ok(self.if_supported(rows).await?.map(|rows| !rows.is_empty()))
        };
        let enabled = format!("{SUBSCRIPTIONS} AND srsubid IN ({ENABLED_SUBSCRIPTIONS})");
        Ok(has_rows(SUBSCRIPTIONS).await? == Some(true) && has_rows(&enabled).await? != Some(false))
    }
}

impl Tables {
    fn of(rows: &[Row]) -> Fallible<Self> {
        let mut tables = Self::default();
        for row in rows {
            if tables.is_empty() && row.try_get(1)? {
                (tables.ours, tables.grant) = (Some(row.try_get(0)?), row.try_get(2)?);
                tables.needs_mending = row.try_get(3)?;
            } else {
                tables.others.push(row.try_get(0)?);
            }
        }
        Ok(tables)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ours.is_none() && self.others.is_empty()
    }

    /// Says what to grant, if this user was refused our table.
    pub(super) fn explain(&self, cause: Cause) -> Cause {
        match denial(&cause) {
            Some(words) if words.contains("row-level security") => permanent(format!(
                "{words}; log in as the table's owner, or give this user a policy on it"
            )),
            Some(words) => permanent(format!(
                "{words}; to let this user lease nodes, have the table's owner run {}",
                self.grant
            )),
            None => cause,
        }
    }
}

/// The server's words, if it has refused for want of a right.
pub(super) fn denial(cause: &Cause) -> Option<&str> {
    let error = cause.downcast_ref::<tokio_postgres::Error>()?.as_db_error()?;
    (*error.code() == SqlState::INSUFFICIENT_PRIVILEGE).then(|| error.message())
}
