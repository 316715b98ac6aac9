//! Creating our table: only one in a database, out of the way of migration tools, and closed to
//! other users.

use postgres_protocol::escape::escape_identifier;
use tokio_postgres::types::Type;

use super::client::{COMMIT, COMMIT_LOCKS, LOCK_CLASS, Postgres};
use super::tables::{Tables, denial};
use crate::store::server::{Fallible, TABLE_COMMENT, lasting};

const COLUMNS: &str =
    "namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key)";

/// Whether this user may create a table in the schema `nivis`; no row if there is no such schema.
const MAY_USE_OUR_SCHEMA: &str = "
    SELECT has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE')
    FROM pg_catalog.pg_namespace WHERE nspname = 'nivis'";

const MAY_CREATE_A_SCHEMA: &str = "SELECT has_database_privilege(current_database(), 'CREATE')";

/// The owner and the rights of the table or schema `$1`.
const TABLE_RIGHTS: &str =
    "SELECT relowner, relacl FROM pg_catalog.pg_class WHERE oid = $1::regclass";
const SCHEMA_RIGHTS: &str =
    "SELECT nspowner, nspacl FROM pg_catalog.pg_namespace WHERE nspname = $1";

impl Postgres {
    /// Two users with different search paths would each make a table, and hand out the same nodes.
    /// So a table is created only if the database has none, and by one user at a time.
    pub(super) async fn create_table(&self) -> Fallible<Tables> {
        let lock = format!("SELECT pg_advisory_xact_lock({LOCK_CLASS}, {COMMIT_LOCKS})");
        let locked = self.client.batch_execute(&format!("{}; {lock}", self.begin)).await;
        let is_locked = self.if_supported(locked.map_err(Into::into)).await?.is_some();
        if !is_locked {
            self.client.batch_execute(&self.begin).await?;
        }
        if self.find_tables().await?.is_empty() {
            self.create_closed_table(is_locked).await.map_err(|cause| match denial(&cause) {
                Some(words) => lasting(format!(
                    "{words}; let this user create the table nivis_leases, with GRANT CREATE ON \
                     DATABASE or ON SCHEMA, or create it beforehand as the manual's page Stores says"
                )),
                None => cause,
            })?;
        }
        let tables = self.find_tables().await?;
        self.client.batch_execute(COMMIT).await?;
        Ok(tables)
    }

    async fn create_closed_table(&self, is_locked: bool) -> Fallible<()> {
        let schema = match self.schema.as_deref() {
            Some("nivis") => self.prepare_our_schema().await.map(|_| Some("nivis"))?,
            // Without the lock, only a clash of names keeps two processes from making two tables.
            // Earlier releases use the search path, so then we do too.
            None if is_locked && self.prepare_our_schema().await? => Some("nivis"),
            named => named,
        };
        let table =
            schema.map_or_else(String::new, |it| escape_identifier(it) + ".") + "nivis_leases";
        let statements = format!(
            "CREATE TABLE {table} ({COLUMNS}); COMMENT ON TABLE {table} IS '{TABLE_COMMENT}'"
        );
        self.client.batch_execute(&statements).await?;
        self.revoke_default_privileges("TABLE", &table, TABLE_RIGHTS).await
    }

    /// Creates the schema `nivis` if it is missing and this user may. Whether the table can go there.
    async fn prepare_our_schema(&self) -> Fallible<bool> {
        if let Some(row) = self.client.query_typed(MAY_USE_OUR_SCHEMA, &[]).await?.pop() {
            return Ok(row.try_get(0)?);
        }
        let row = self.client.query_typed(MAY_CREATE_A_SCHEMA, &[]).await?.pop();
        let may_create = row.ok_or("no row came back")?.try_get(0)?;
        if may_create {
            self.client.batch_execute("CREATE SCHEMA nivis").await?;
            self.revoke_default_privileges("SCHEMA", "nivis", SCHEMA_RIGHTS).await?;
        }
        Ok(may_create)
    }

    /// `ALTER DEFAULT PRIVILEGES` can open a new object to others: on Supabase, to anyone who has
    /// the public key. `PUBLIC` is the grantee that is not a role.
    async fn revoke_default_privileges(
        &self,
        kind: &str,
        name: &str,
        rights: &str,
    ) -> Fallible<()> {
        let others = format!(
            "SELECT DISTINCT coalesce(quote_ident(rolname), 'PUBLIC')
             FROM ({rights}) AS rights (owner, acl) CROSS JOIN LATERAL aclexplode(acl)
                  LEFT JOIN pg_catalog.pg_roles r ON r.oid = grantee
             WHERE grantee <> owner AND rolsuper IS NOT TRUE"
        );
        for row in self.client.query_typed(&others, &[(&name, Type::TEXT)]).await? {
            let role: &str = row.try_get(0)?;
            self.client.batch_execute(&format!("REVOKE ALL ON {kind} {name} FROM {role}")).await?;
        }
        Ok(())
    }
}
