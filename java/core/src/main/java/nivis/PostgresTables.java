package nivis;

import java.sql.SQLException;
import java.util.List;
import nivis.NivisException.Kind;

/**
 * The tables named {@code nivis_leases} in a PostgreSQL database. Each name is quoted and includes
 * its schema.
 *
 * @param ours the table that this connection uses, or null
 * @param grant the statements that let this user use the table {@code ours}
 * @param other a table of the same name in another schema, or null
 * @param needsMending whether an earlier release of nivis has closed the table {@code ours} to
 *     backups, and this user owns that table
 */
record PostgresTables(String ours, String grant, String other, boolean needsMending) {
  static final String NO_RIGHT = "42501";

  /** A condition on pg_class that matches each table named {@code nivis_leases}. */
  static final String IS_OUR_TABLE =
      "relname = 'nivis_leases' AND relkind IN ('r', 'p', 'v', 'f') AND relpersistence <> 't'";

  /**
   * The comment that earlier releases of nivis put on the table. Those releases closed the table to
   * backups too.
   */
  private static final String EARLIER_COMMENT =
      "Node leases of the nivis ID generator. Do not drop, empty or restore this table, or IDs can repeat. Keep migration tools off it.";

  /**
   * Finds all tables named {@code nivis_leases}. The table to use comes first: the first table on
   * the search path, or else the table in the schema nivis.
   */
  private static final String FIND =
      """
      SELECT format('%I.nivis_leases', nspname), array_position(path, nspname::text),
             format('GRANT USAGE ON SCHEMA %I TO %I; GRANT SELECT, INSERT, UPDATE ON %I.nivis_leases TO %I',
                    nspname, current_user, nspname, current_user),
             obj_description(c.oid, 'pg_class'), pg_has_role(relowner, 'USAGE')::text
      FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace,
           array_append(current_schemas(false)::text[], 'nivis') path
      """
          + "WHERE "
          + IS_OUR_TABLE
          + " ORDER BY array_position(path, nspname::text), nspname";

  private static final String SUBSCRIPTIONS =
      "SELECT srsubid FROM pg_catalog.pg_subscription_rel WHERE srrelid = ?::regclass";

  /**
   * A condition that matches the enabled subscriptions of one database. It joins by name, since
   * PostgreSQL 13 hides pg_subscription.oid from ordinary users.
   */
  private static final String IS_ENABLED =
      """
      srsubid IN (
        SELECT subid FROM pg_catalog.pg_stat_subscription JOIN pg_catalog.pg_subscription USING (subname)
        WHERE subenabled
          AND subdbid = ?::oid)""";

  static PostgresTables findOrCreate(Transactions transactions, boolean allowsAReplica)
      throws SQLException {
    if (!transactions.rows("SELECT 1 WHERE pg_is_in_recovery()").isEmpty()) {
      throw Kind.STORE_UNAVAILABLE.because(
          "this server is a standby; give nivis the DataSource of the primary");
    }
    PostgresTables tables = transactions.run(PostgresTables::find);
    if (tables.isEmpty()) {
      new PostgresCreation(transactions).create();
      tables = transactions.run(PostgresTables::find);
    }
    if (tables.isEmpty()) {
      throw Kind.STORE_BUSY.because("another process has just created the schema nivis");
    }
    if (tables.ours == null) {
      throw Kind.MISCONFIGURED.because(
          "the database already has the table "
              + tables.other
              + ", and a second one would hand out the same nodes; add its schema to this user's search path (currentSchema in the URL), and grant SELECT, INSERT and UPDATE on it");
    }
    if (!allowsAReplica && tables.isSubscribed(transactions)) {
      throw Kind.STORE_UNAVAILABLE.because(
          "this server is a replica: a subscription writes to "
              + tables.ours
              + "; use its source, or disable it, or set allowReplica if no other server writes to the table");
    }
    if (tables.needsMending && transactions.isFirst("mending")) {
      new PostgresCreation(transactions).mend(tables.ours);
    }
    return tables;
  }

  private static PostgresTables find(Sql sql) throws SQLException {
    List<String[]> rows = sql.rows(FIND);
    if (rows.isEmpty() || rows.get(0)[1] == null) {
      return new PostgresTables(null, null, rows.isEmpty() ? null : rows.get(0)[0], false);
    }
    String[] ours = rows.get(0);
    return new PostgresTables(
        ours[0],
        ours[2],
        rows.size() > 1 ? rows.get(1)[0] : null,
        EARLIER_COMMENT.equals(ours[3]) && "true".equals(ours[4]));
  }

  private boolean isEmpty() {
    return ours == null && other == null;
  }

  /** A warning if the database has a second lease table; otherwise null. */
  String warning() {
    return other == null
        ? null
        : "this generator leases from "
            + ours
            + ", but the database also has "
            + other
            + ", and IDs are unique only within one table; put the right one first on each search path";
  }

  /**
   * Whether logical replication writes to the table. A subscription counts as enabled unless this
   * user can see that it is disabled.
   */
  private boolean isSubscribed(Transactions transactions) throws SQLException {
    List<String[]> all =
        transactions.runIfSupported("subscriptions", sql -> sql.rows(SUBSCRIPTIONS, ours));
    if (all == null || all.isEmpty()) {
      return false;
    }
    List<String[]> enabled =
        transactions.runIfSupported(
            "enabled subscriptions",
            sql ->
                sql.rows(
                    SUBSCRIPTIONS + " AND " + IS_ENABLED, ours, sql.row(Postgres.DATABASE)[0]));
    return enabled == null || !enabled.isEmpty();
  }
}
