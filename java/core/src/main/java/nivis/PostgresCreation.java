package nivis;

import java.sql.SQLException;
import java.util.List;
import nivis.NivisException.Kind;

/**
 * Creating our table: only one in a database, out of the way of migration tools, and closed to
 * other users.
 */
final class PostgresCreation {
  private static final String LOCK =
      "SELECT pg_advisory_xact_lock("
          + Postgres.LOCK_CLASS
          + ", "
          + Postgres.COMMIT_LOCKS
          + ")::text";
  private static final String COLUMNS =
      "namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key)";
  private static final String MAY_USE_OUR_SCHEMA =
      "SELECT (has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE'))::text"
          + " FROM pg_catalog.pg_namespace WHERE nspname = 'nivis'";
  private static final String TABLE_RIGHTS =
      "SELECT relowner, relacl FROM pg_catalog.pg_class WHERE oid = ?::regclass";
  private static final String SCHEMA_RIGHTS =
      "SELECT nspowner, nspacl FROM pg_catalog.pg_namespace WHERE nspname = ?";

  private PostgresCreation() {}

  /**
   * Users with different search paths would each make a table, so they take turns and look again.
   */
  static PostgresTables create(Transactions transactions) throws SQLException {
    boolean hasLocks = transactions.rowsIfSupported(LOCK) != null;
    try {
      return transactions.run(
          sql -> {
            if (hasLocks) {
              sql.rows(LOCK);
            }
            if (PostgresTables.find(sql).isEmpty()) {
              // Without the lock, only a clash of names keeps two processes from making two tables.
              createClosedTable(
                  sql, hasLocks && prepareOurSchema(sql) ? "nivis.nivis_leases" : "nivis_leases");
            }
            return PostgresTables.find(sql);
          });
    } catch (SQLException e) {
      if (PostgresTables.NO_RIGHT.equals(e.getSQLState())) {
        throw Kind.MISCONFIGURED.because(
            Failures.describe(e)
                + "; let this user create the table nivis_leases, with GRANT CREATE ON DATABASE or ON SCHEMA, or create it beforehand as the manual's page Stores says");
      }
      throw e;
    }
  }

  private static void createClosedTable(Sql sql, String table) throws SQLException {
    sql.execute("CREATE TABLE " + table + " (" + COLUMNS + ")");
    sql.execute("COMMENT ON TABLE " + table + " IS '" + Table.COMMENT + "'");
    revokeDefaultPrivileges(sql, "TABLE", table, TABLE_RIGHTS);
  }

  /** Creates the schema if it is missing and this user may. Whether the table can go there. */
  private static boolean prepareOurSchema(Sql sql) throws SQLException {
    List<String[]> schema = sql.rows(MAY_USE_OUR_SCHEMA);
    if (!schema.isEmpty()) {
      return schema.get(0)[0].equals("true");
    }
    if (sql.rows("SELECT 1 WHERE has_database_privilege(current_database(), 'CREATE')").isEmpty()) {
      return false;
    }
    sql.execute("CREATE SCHEMA nivis");
    revokeDefaultPrivileges(sql, "SCHEMA", "nivis", SCHEMA_RIGHTS);
    return true;
  }

  /**
   * ALTER DEFAULT PRIVILEGES can open a new object to others. PUBLIC is the grantee that is no
   * role.
   */
  private static void revokeDefaultPrivileges(Sql sql, String kind, String name, String rights)
      throws SQLException {
    String others =
        "SELECT DISTINCT coalesce(quote_ident(rolname), 'PUBLIC') FROM ("
            + rights
            + ") AS rights (owner, acl) CROSS JOIN LATERAL aclexplode(acl)"
            + " LEFT JOIN pg_catalog.pg_roles r ON r.oid = grantee WHERE grantee <> owner AND rolsuper IS NOT TRUE";
    for (String[] role : sql.rows(others, name)) {
      sql.execute("REVOKE ALL ON " + kind + " " + name + " FROM " + role[0]);
    }
  }
}
