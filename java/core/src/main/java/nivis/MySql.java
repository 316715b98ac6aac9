package nivis;

import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import nivis.NivisException.Kind;
import nivis.Refusals.Span;

/**
 * Records in MySQL and MariaDB. Texts are sent as hexadecimal literals, which no character set or
 * SQL mode changes.
 *
 * <p>A write to a node's record first takes a named lock for that record. If the write gets stuck,
 * later writes wait for the named lock, and that wait has a time limit. The other records get no
 * such lock, since many starting processes write to those records at once.
 */
final class MySql implements Table {
  private static final String SESSION =
      "SET SESSION time_zone = '%s', innodb_lock_wait_timeout = %s, lock_wait_timeout = %s, sql_mode = '%s', sql_select_limit = %s";
  private static final String OLD_SESSION =
      "SELECT @@time_zone, @@innodb_lock_wait_timeout, @@lock_wait_timeout, @@sql_mode, concat(@@sql_select_limit) LIMIT 1";
  private static final String CREATE =
      "CREATE TABLE IF NOT EXISTS nivis_leases (namespace varbinary(64) NOT NULL, `key` varbinary(64) NOT NULL,"
          + " value varbinary(1024) NOT NULL, PRIMARY KEY (namespace, `key`)) ENGINE = InnoDB COMMENT = '"
          + COMMENT
          + "'";
  private static final String OURS =
      " WHERE table_schema = database() AND table_name = 'nivis_leases'";
  private static final String DESCRIBE =
      "SELECT engine, (SELECT count(collation_name) FROM information_schema.columns"
          + OURS
          + ") FROM information_schema.tables"
          + OURS;

  /**
   * Asks for the server's time, and for the time at which the table was created. A logical restore
   * creates the table anew.
   */
  private static final String TIMES =
      "SELECT CAST(unix_timestamp(now(6)) * 1000000 AS SIGNED),"
          + " (SELECT CAST(unix_timestamp(create_time) AS SIGNED) FROM information_schema.tables"
          + OURS
          + ")";

  /**
   * Gives a row if the server is read-only. A failed write would not show that reliably, since a
   * user with many rights can write to a read-only server. MariaDB 12 gives {@code read_only} as a
   * word, and other servers give a number.
   */
  private static final String READ_ONLY =
      "SELECT 1 FROM DUAL WHERE concat(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only";

  private static final int DUPLICATE_KEY = 1062;
  private static final int NO_RIGHT_TO_THE_TABLE = 1142;
  private static final int NOT_SUPPORTED = 1235;
  private static final int UNKNOWN_ERROR = 1105;

  private final Sql sql;
  private final Refusals refusals;
  private final String namespace;
  private final MySqlReplicas replicas;
  private final String oldSession;
  private MySqlStatus status;
  private String identity;

  /** If {@code replicas} is null, a writable replica counts as a primary. */
  MySql(Sql sql, Refusals refusals, String namespace, MySqlReplicas replicas) throws SQLException {
    this.sql = sql;
    this.refusals = refusals;
    this.namespace = literal(namespace);
    this.replicas = replicas;
    // init_connect can begin a transaction, in which no write would be committed and reads would be
    // out of date. Turning autocommit on ends that transaction. A plain COMMIT would not do:
    // depending on completion_type it begins another transaction, and OceanBase and Vitess lack the
    // syntax that prevents that.
    sql.connection().setAutoCommit(false);
    sql.connection().setAutoCommit(true);
    oldSession = String.format(SESSION, (Object[]) sql.row(OLD_SESSION));
    // The session uses UTC, since in a zone with daylight saving the times of one hour are
    // ambiguous. The limit of rows is the largest that OceanBase allows.
    sql.execute(
        String.format(
            SESSION,
            "+00:00",
            "1",
            "1",
            "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
            Long.MAX_VALUE));
  }

  @Override
  public String place() throws SQLException {
    if (identity == null) {
      String database = sql.row("SELECT hex(database())")[0];
      if (database == null) {
        throw Kind.MISCONFIGURED.because("the DataSource names no database; add one to its URL");
      }
      status = MySqlStatus.of(sql);
      identity = status.identity() + " " + database;
    }
    return identity;
  }

  @Override
  public Contents read(List<String> keys, boolean isHolder) throws SQLException {
    String place = place();
    if (!sql.rows(READ_ONLY).isEmpty()) {
      throw Kind.STORE_UNAVAILABLE.because(
          "this server is a read-only replica; give nivis the DataSource of the primary");
    }
    String warning = replicas == null ? null : replicas.admit(sql, status, place, isHolder);
    findOrCreateTable(warning == null);
    String filter =
        keys == null
            ? ""
            : keys.stream()
                .map(MySql::literal)
                .collect(Collectors.joining(",", " AND `key` IN (", ")"));
    Map<String, String> texts = new HashMap<>();
    for (String[] row :
        sql.rows("SELECT `key`, value FROM nivis_leases WHERE namespace = " + namespace + filter)) {
      texts.put(row[0], row[1]);
    }
    String[] times = sql.row(TIMES);
    long now = Long.parseLong(times[0]);
    long created = times[1] == null ? Long.MIN_VALUE : Long.parseLong(times[1]) * Micros.SECOND;
    // Times in the future are ignored. They appear after the server's clock was set back, and would
    // look like a new loss of writes in each read.
    long intactSince =
        LongStream.of(status.started(), created)
            .filter(at -> at <= now)
            .max()
            .orElse(Long.MIN_VALUE);
    return new Contents(
        texts, now, place, intactSince, warning == null ? status.warning() : warning);
  }

  @Override
  public boolean swap(Action.Swap swap) throws SQLException {
    String key = literal(swap.key());
    String lock =
        "sha2(concat('nivis', database(), ' ', hex("
            + namespace
            + "), ' ', hex("
            + key
            + ")), 256)";
    // The new text always differs from the old, so a row that matched is a row that changed.
    String change =
        swap.old() == null
            ? "INSERT INTO nivis_leases (namespace, `key`, value) VALUES ("
                + namespace
                + ", "
                + key
                + ", "
                + literal(swap.text())
                + ")"
            : "UPDATE nivis_leases SET value = "
                + literal(swap.text())
                + " WHERE namespace = "
                + namespace
                + " AND `key` = "
                + key
                + " AND value = "
                + literal(swap.old());
    boolean isLocked = swap.key().startsWith(Records.NODE) && lock(lock);
    try {
      return sql.execute(change) == 1;
    } catch (SQLException e) {
      if (e.getErrorCode() == DUPLICATE_KEY) {
        return false;
      }
      throw e;
    } finally {
      if (isLocked) {
        // This must be a SELECT. Vitess would not send a DO statement to the session that holds the
        // lock.
        undo("SELECT release_lock(" + lock + ")");
      }
    }
  }

  @Override
  public void close() throws SQLException {
    undo(oldSession);
  }

  /**
   * Runs a statement that undoes a setting or a lock of this class. If the statement fails, the
   * connection is aborted, so that the application never gets a connection with that setting or
   * lock.
   */
  private void undo(String statement) throws SQLException {
    if (sql.connection().isClosed()) {
      return;
    }
    try {
      sql.execute(statement);
    } catch (SQLException e) {
      sql.connection().abort(Runnable::run);
      throw e;
    }
  }

  /**
   * Takes a named lock. Returns false if the server has no named locks, as on Galera, and on
   * Percona XtraDB Cluster in its strict mode.
   */
  private boolean lock(String name) throws SQLException {
    String[] answer =
        refusals.attempt(
            "named lock",
            sql.connection(),
            error -> lacksNamedLocks(error) ? Span.PERMANENT : Span.NONE,
            () -> sql.row("SELECT get_lock(" + name + ", 1)"));
    if (answer != null && !"1".equals(answer[0])) {
      throw Kind.STORE_BUSY.because(
          "an earlier write to this record has not ended; the server may be waiting for a replica");
    }
    return answer != null;
  }

  private static boolean lacksNamedLocks(SQLException error) {
    return error.getErrorCode() == NOT_SUPPORTED
        || (error.getErrorCode() == UNKNOWN_ERROR && Failures.describe(error).contains("GET_LOCK"));
  }

  private void findOrCreateTable(boolean mayCreate) throws SQLException {
    List<String[]> found = sql.rows(DESCRIBE);
    if (found.isEmpty() && mayCreate) {
      create();
    }
    String[] table = found.isEmpty() ? sql.row(DESCRIBE) : found.get(0);
    if (!"InnoDB".equals(table[0])) {
      throw Kind.MISCONFIGURED.because(
          "the table nivis_leases does not use InnoDB, so a crash can lose its writes; run ALTER TABLE nivis_leases ENGINE = InnoDB");
    }
    if (!table[1].equals("0")) {
      throw Kind.MISCONFIGURED.because(
          "the table nivis_leases has columns with a collation, which can ignore letter case and trailing spaces; run ALTER TABLE nivis_leases CONVERT TO CHARACTER SET binary");
    }
  }

  private void create() throws SQLException {
    try {
      sql.execute(CREATE);
    } catch (SQLException e) {
      if (e.getErrorCode() != NO_RIGHT_TO_THE_TABLE) {
        throw e;
      }
      throw Kind.MISCONFIGURED.because(
          Failures.describe(e)
              + "; this user needs SELECT, INSERT and UPDATE on that table. To create it, have the database's owner run: "
              + CREATE);
    }
  }

  private static String literal(String text) {
    return "X'" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)) + "'";
  }
}
