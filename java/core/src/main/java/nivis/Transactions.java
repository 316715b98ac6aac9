package nivis;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Set;
import nivis.Refusals.Span;

/**
 * Short transactions on PostgreSQL. They leave no session state, so they work through a transaction
 * pooler.
 */
final class Transactions {
  /** States which mean that the server lacks a feature, a function or a system column. */
  private static final Set<String> UNSUPPORTED = Set.of("0A000", "42883", "42703");

  /**
   * States which mean that the server lacks a catalogue or the lease table, or that this user lacks
   * a right.
   */
  private static final Set<String> UNAVAILABLE = Set.of("42P01", "42501");

  /** What one transaction does. */
  interface Work<T> {
    T in(Sql sql) throws SQLException;
  }

  private final Connection connection;
  private final Refusals refusals;
  private final List<String> begin;

  Transactions(Connection connection, long timeout, Refusals refusals) throws SQLException {
    this.refusals = refusals;
    this.connection = connection;
    connection.setAutoCommit(false);
    // With synchronous_commit = 'off', a crash can lose acknowledged writes. With the value
    // 'local', a failover can lose them. The time limits make the server end its work, so that the
    // work does not go on after the client has given up.
    begin =
        List.of(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            "SET LOCAL synchronous_commit = 'on'",
            "SET LOCAL client_min_messages = warning",
            "SET LOCAL lock_timeout = 500",
            "SET LOCAL statement_timeout = " + timeout / Micros.MILLI,
            "SET LOCAL idle_in_transaction_session_timeout = " + timeout / Micros.MILLI);
  }

  <T> T run(Work<T> work) throws SQLException {
    try {
      Sql sql = new Sql(connection);
      sql.executeAll(begin);
      T result = work.in(sql);
      connection.clearWarnings();
      connection.commit();
      // If a commit's wait for the standby is cancelled, the commit still succeeds, and the server
      // only sends a warning.
      SQLWarning warning = connection.getWarnings();
      if (warning != null) {
        throw new SQLException("the write may not be durable: " + warning.getMessage());
      }
      return result;
    } catch (SQLException | RuntimeException e) {
      try {
        connection.rollback();
      } catch (SQLException another) {
        e.addSuppressed(another);
      }
      throw e;
    }
  }

  List<String[]> rows(String query, String... values) throws SQLException {
    return run(sql -> sql.rows(query, values));
  }

  /**
   * Runs optional work in a transaction. Returns null if the server lacks something that the work
   * needs, or keeps it from this user. Servers that only imitate PostgreSQL often do.
   */
  <T> T runIfSupported(String name, Work<T> work) throws SQLException {
    return refusals.attempt(name, connection, Transactions::judge, () -> run(work));
  }

  /**
   * Returns true only at the first call with this name. It guards optional work that is not tried
   * again.
   */
  boolean isFirst(String name) {
    return refusals.isFirst(name);
  }

  private static Span judge(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    if (UNSUPPORTED.contains(state)) {
      return Span.PERMANENT;
    }
    return UNAVAILABLE.contains(state) ? Span.THIS_CONTACT : Span.NONE;
  }
}
