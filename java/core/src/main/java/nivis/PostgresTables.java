package nivis;

import java.sql.SQLException;
import java.util.List;
import nivis.NivisException.Kind;

/**
 * The tables of our name in a PostgreSQL database, quoted and with their schemas.
 *
 * @param ours the one that this connection means, or null
 * @param grant the statements that open it to this user
 * @param other another one, or null
 */
record PostgresTables(String ours, String grant, String other) {
  static final String NO_RIGHT = "42501";

  /** The one that is meant comes first: on the search path, or else in the schema nivis. */
  private static final String FIND =
      """
      SELECT format('%I.nivis_leases', nspname), array_position(path, nspname::text),
             format('GRANT USAGE ON SCHEMA %I TO %I; GRANT SELECT, INSERT, UPDATE ON %I.nivis_leases TO %I',
                    nspname, current_user, nspname, current_user)
      FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace,
           array_append(current_schemas(false)::text[], 'nivis') path
      WHERE relname = 'nivis_leases' AND relkind IN ('r', 'p', 'v', 'f') AND relpersistence <> 't'
      ORDER BY array_position(path, nspname::text), nspname""";

  private static final String SUBSCRIPTIONS =
      "SELECT srsubid FROM pg_catalog.pg_subscription_rel WHERE srrelid = ?::regclass";

  /** PostgreSQL 13 hides pg_subscription.oid. */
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
      tables = PostgresCreation.create(transactions);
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
    return tables;
  }

  static PostgresTables find(Sql sql) throws SQLException {
    List<String[]> rows = sql.rows(FIND);
    if (rows.isEmpty() || rows.get(0)[1] == null) {
      return new PostgresTables(null, null, rows.isEmpty() ? null : rows.get(0)[0]);
    }
    return new PostgresTables(
        rows.get(0)[0], rows.get(0)[2], rows.size() > 1 ? rows.get(1)[0] : null);
  }

  boolean isEmpty() {
    return ours == null && other == null;
  }

  /** Null if all is well. */
  String warning() {
    return other == null
        ? null
        : "this generator leases from "
            + ours
            + ", but the database also has "
            + other
            + ", and IDs are unique only within one table; put the right one first on each search path";
  }

  /** A subscription counts as enabled unless this user can see that it is not. */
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
