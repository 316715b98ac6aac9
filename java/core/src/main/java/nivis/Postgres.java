package nivis;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import nivis.NivisException.Kind;

/**
 * Records in PostgreSQL.
 *
 * <p>A commit's wait for a synchronous standby cannot be given a time limit. So a write takes one
 * of a few advisory locks before it commits. If the commit gets stuck, later writes wait for the
 * advisory lock, and that wait has a time limit.
 */
final class Postgres implements Table {
  /** The first key of our advisory locks: "nivi" in ASCII. */
  static final int LOCK_CLASS = 0x6e69_7669;

  static final int COMMIT_LOCKS = 8;

  /**
   * Asks for the database's oid. Druid's SQL firewall allows this query only alone, or within a
   * query that reads no table.
   */
  static final String DATABASE =
      "SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()";

  private static final String PLACE =
      "SELECT concat(" + micros("pg_postmaster_start_time()") + ", ' ', (" + DATABASE + "))";

  private final Transactions transactions;
  private final String namespace;
  private final boolean allowsAReplica;
  private PostgresTables tables;

  Postgres(Transactions transactions, String namespace, boolean allowsAReplica) {
    this.transactions = transactions;
    this.namespace = namespace;
    this.allowsAReplica = allowsAReplica;
  }

  @Override
  public String place() throws SQLException {
    String place = transactions.runIfSupported("place", sql -> sql.row(PLACE)[0]);
    return place == null ? "" : place;
  }

  @Override
  public Contents read(List<String> keys, boolean isHolder) throws SQLException {
    if (tables == null) {
      tables = PostgresTables.findOrCreate(transactions, allowsAReplica);
    }
    String names = keys == null ? null : String.join(",", keys);
    // The identity changes with each event that can lose writes. A restart or a failover changes
    // the server's start time. A logical restore writes the layout's row anew, which changes the
    // row's xmin. A database that is made from a template has another oid. The two queries share
    // one transaction, so they reach the same server and database even behind a pooler.
    String identity =
        "concat(?::text, ' ', (SELECT xmin FROM "
            + tables.ours()
            + " WHERE namespace = own.name AND key = 'layout'))";
    List<String[]> rows =
        transactions.runIfSupported(
            "identity",
            sql -> sql.rows(select(identity), sql.row(PLACE)[0], namespace, names, names));
    if (rows == null) {
      rows = onOurTable(select("''"), namespace, names, names);
    }
    Map<String, String> texts = new HashMap<>();
    rows.stream().filter(row -> row[0] != null).forEach(row -> texts.put(row[0], row[1]));
    String[] first = rows.get(0);
    return new Contents(
        texts, Long.parseLong(first[2]), first[3], Long.MIN_VALUE, tables.warning());
  }

  /**
   * The query for the records, the clock and the identity. It is one statement, so that the records
   * and the identity are from the same moment. The query gives at least one row, even if there are
   * no records.
   */
  private String select(String identity) {
    return "SELECT key, value, "
        + micros("clock_timestamp()")
        + ", "
        + identity
        + " FROM (SELECT ?::text) own (name) LEFT JOIN "
        + tables.ours()
        + " ON namespace = own.name AND (?::text IS NULL OR key = ANY (string_to_array(?, ',')))";
  }

  @Override
  public boolean swap(Action.Swap swap) throws SQLException {
    String change =
        swap.old() == null
            ? "INSERT INTO "
                + tables.ours()
                + " (value, namespace, key) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
            : "UPDATE "
                + tables.ours()
                + " SET value = ? WHERE namespace = ? AND key = ? AND value = ?";
    String[] values =
        swap.old() == null
            ? new String[] {swap.text(), namespace, swap.key()}
            : new String[] {swap.text(), namespace, swap.key(), swap.old()};
    boolean isANode = swap.key().startsWith(Records.NODE);
    long lock =
        isANode ? Long.parseLong(swap.key().substring(Records.NODE.length())) % COMMIT_LOCKS : 0;
    // RETURNING takes the advisory lock only after the row's own lock. So a write that waits for
    // one row does not hold up writes to other rows.
    String locked = " RETURNING pg_advisory_xact_lock(" + LOCK_CLASS + ", " + lock + ")::text";
    List<String[]> rows =
        transactions.runIfSupported("commit lock", sql -> sql.rows(change + locked, values));
    return !(rows == null ? onOurTable(change + " RETURNING 1", values) : rows).isEmpty();
  }

  @Override
  public void close() {
    // Each transaction has ended, and its settings with it.
  }

  private List<String[]> onOurTable(String statement, String... values) throws SQLException {
    try {
      return transactions.rows(statement, values);
    } catch (SQLException e) {
      if (!PostgresTables.NO_RIGHT.equals(e.getSQLState())) {
        throw e;
      }
      String words = Failures.describe(e);
      throw Kind.MISCONFIGURED.because(
          words.contains("row-level security")
              ? words + "; log in as the table's owner, or give this user a policy on it"
              : words
                  + "; to let this user lease nodes, have the table's owner run "
                  + tables.grant());
    }
  }

  /**
   * SQL that gives a time in Unix microseconds. The result is exact even before PostgreSQL 14,
   * where {@code extract} gives a floating-point number.
   */
  private static String micros(String time) {
    return "(SELECT extract(epoch FROM date_trunc('second', t))::bigint * 1000000"
        + " + extract(microseconds FROM t)::bigint % 1000000 FROM "
        + time
        + " t)";
  }
}
