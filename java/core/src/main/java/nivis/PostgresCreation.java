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
  private static final String MAY_CREATE_A_SCHEMA =
      "SELECT has_database_privilege(current_database(), 'CREATE')::text";
  private static final String TABLE_RIGHTS =
      "SELECT relowner AS owner, relacl AS acl FROM pg_catalog.pg_class WHERE oid = ?::regclass";
  private static final String SCHEMA_RIGHTS =
      "SELECT nspowner AS owner, nspacl AS acl FROM pg_catalog.pg_namespace WHERE nspname = ?";

  /** No schema of the search path exists, or this user may use none. */
  private static final String NO_SCHEMA = "3F000";

  private PostgresCreation() {}

  /**
   * Users with different search paths would each make a table, so they take turns and look again.
   */
  static PostgresTables create(Transactions transactions) throws SQLException {
    String user = transactions.rows("SELECT quote_ident(current_user)").get(0)[0];
    boolean hasLocks = transactions.runIfSupported("creation lock", sql -> sql.rows(LOCK)) != null;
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
      // The wall allows no REVOKE, so it cannot close a table that default privileges have opened.
      if (PostgresTables.NO_RIGHT.equals(e.getSQLState())
          || NO_SCHEMA.equals(e.getSQLState())
          || Failures.isFromTheWall(e)) {
        throw Kind.MISCONFIGURED.because(
            Failures.describe(e)
                + "; nivis cannot create its table, so have the database's owner run: CREATE SCHEMA IF NOT EXISTS nivis; "
                + String.join("; ", statementsFor("nivis.nivis_leases"))
                + "; GRANT USAGE ON SCHEMA nivis TO "
                + user
                + "; GRANT SELECT, INSERT, UPDATE ON nivis.nivis_leases TO "
                + user);
      }
      throw e;
    }
  }

  private static List<String> statementsFor(String table) {
    return List.of(
        "CREATE TABLE " + table + " (" + COLUMNS + ")",
        "COMMENT ON TABLE " + table + " IS '" + Table.COMMENT + "'");
  }

  private static void createClosedTable(Sql sql, String table) throws SQLException {
    for (String statement : statementsFor(table)) {
      sql.execute(statement);
    }
    revokeDefaultPrivileges(sql, "TABLE", table, TABLE_RIGHTS);
  }

  /** Creates the schema if it is missing and this user may. Whether the table can go there. */
  private static boolean prepareOurSchema(Sql sql) throws SQLException {
    List<String[]> schema = sql.rows(MAY_USE_OUR_SCHEMA);
    if (!schema.isEmpty()) {
      return schema.get(0)[0].equals("true");
    }
    if (!sql.row(MAY_CREATE_A_SCHEMA)[0].equals("true")) {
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
            + ") rights JOIN aclexplode(acl) granted ON grantee <> owner"
            + " LEFT JOIN pg_catalog.pg_roles r ON r.oid = grantee WHERE rolsuper IS NOT TRUE";
    for (String[] role : sql.rows(others, name)) {
      sql.execute("REVOKE ALL ON " + kind + " " + name + " FROM " + role[0]);
    }
  }
}
