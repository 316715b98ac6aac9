//! Who may use what we create: other users may not write to it, and backups may read it.
//!
//! Each function gives a query whose rows are statements to run. `table` is an expression of SQL for
//! the table's quoted name.

/// The comment on a table whose creator closed it to backups too.
pub(super) const EARLIER_COMMENT: &str = "Node leases of the nivis ID generator. Do not drop, \
    empty or restore this table, or IDs can repeat. Keep migration tools off it.";

/// A row of `aclexplode` as SQL names its role. `PUBLIC` is the grantee that is not a role.
const GRANTEE: &str = "coalesce(quote_ident(rolname), 'PUBLIC')";

pub(super) fn close_table(table: &str) -> String {
    revoke_default_privileges(&format!(
        "SELECT concat('TABLE ', {table}), relowner, relacl FROM pg_catalog.pg_class WHERE oid = {table}::regclass"
    ))
}

pub(super) fn close_our_schema() -> String {
    revoke_default_privileges(
        "SELECT 'SCHEMA nivis', nspowner, nspacl FROM pg_catalog.pg_namespace WHERE nspname = 'nivis'",
    )
}

/// `ALTER DEFAULT PRIVILEGES` can open a new object to others: on Supabase, to anyone who has the
/// public key.
fn revoke_default_privileges(object: &str) -> String {
    format!(
        "SELECT DISTINCT concat('REVOKE ALL ON ', object, ' FROM ', {GRANTEE})
         FROM ({object}) AS ours (object, owner, acl) CROSS JOIN LATERAL aclexplode(acl)
              LEFT JOIN pg_catalog.pg_roles r ON r.oid = grantee
         WHERE grantee <> owner AND rolsuper IS NOT TRUE"
    )
}

/// `pg_dump` fails if there is one table that it may not read. So a role may read ours if any default
/// privilege lets it read new tables, even one for another schema or another owner. Supabase's two
/// roles for visitors from the web make no backups, and must not see the holders' host names.
///
/// The schema is opened only if it is `nivis` and holds nothing else.
pub(super) fn let_backups_read(table: &str) -> String {
    format!(
        "SELECT DISTINCT concat('GRANT ', what, ' TO ', {GRANTEE})
         FROM pg_catalog.pg_default_acl CROSS JOIN LATERAL aclexplode(defaclacl)
              LEFT JOIN pg_catalog.pg_roles r ON r.oid = grantee,
              (SELECT concat('SELECT ON TABLE ', {table})
               UNION ALL
               SELECT 'USAGE ON SCHEMA nivis'
               FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
               WHERE c.oid = {table}::regclass AND nspname = 'nivis' AND pg_has_role(nspowner, 'USAGE')
                 AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_class WHERE relnamespace = n.oid AND relkind <> 'i' AND oid <> c.oid)
                 AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_proc WHERE pronamespace = n.oid)) AS rights (what)
         WHERE defaclobjtype = 'r' AND privilege_type = 'SELECT' AND grantee <> defaclrole
           AND {GRANTEE} NOT IN ('anon', 'authenticated')"
    )
}
