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
  /** The server lacks a feature, a function or a system column. */
  private static final Set<String> UNSUPPORTED = Set.of("0A000", "42883", "42703");

  /** The server lacks a catalogue or our table, or keeps something from this user. */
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
    // With synchronous_commit off, a crash loses acknowledged writes, and with local a failover
    // does. The time limits end a backend's work before its client's own limit does.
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
      // A commit whose wait for the standby was cancelled succeeds, with nothing but a warning.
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

  /** Null on a server that only speaks PostgreSQL's protocol, and lacks a part of the work. */
  <T> T runIfSupported(String name, Work<T> work) throws SQLException {
    return refusals.attempt(name, connection, Transactions::judge, () -> run(work));
  }

  /** True once for each name, for optional work that is not tried again. */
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
