package nivis;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * The optional statements that this database has refused. A connection pool may close a connection
 * after any error. The work then starts again on another connection, and must not send the refused
 * statement again.
 */
final class Refusals {
  /** For how long a statement counts as refused after an error. */
  enum Span {
    /** The error is an ordinary failure, and does not show that the statement is refused. */
    NONE,
    /**
     * The statement is tried again at the next contact, since the cause may go away. For example, a
     * missing right may be granted.
     */
    THIS_CONTACT,
    /** The server lacks the feature. */
    PERMANENT
  }

  /**
   * One use of an optional statement. The result must not be null, since null stands for a refusal.
   */
  interface Attempt<T> {
    T run() throws SQLException;
  }

  /** The pool has closed the connection after a refusal, so the work must start again. */
  static final class BorrowAgain extends SQLException {
    private static final long serialVersionUID = 1;
  }

  private final Map<String, Span> known = new HashMap<>();

  /**
   * Runs an optional statement, and returns its result. Returns null if the database refuses the
   * statement, or has refused the statement of this name before.
   */
  <T> T attempt(
      String name, Connection connection, Function<SQLException, Span> judge, Attempt<T> attempt)
      throws SQLException {
    if (known.containsKey(name)) {
      return null;
    }
    try {
      return attempt.run();
    } catch (SQLException e) {
      Span span = judge.apply(e);
      if (span == Span.NONE) {
        throw e;
      }
      known.put(name, span);
      if (connection.isClosed()) {
        throw new BorrowAgain();
      }
      return null;
    }
  }

  /**
   * For a statement that is sent only once: returns true if the name does not count as refused yet,
   * and marks the name as refused.
   */
  boolean isFirst(String name) {
    return known.put(name, Span.PERMANENT) == null;
  }

  void endTheContact() {
    known.values().removeIf(span -> span == Span.THIS_CONTACT);
  }

  /**
   * Forgets all refusals, after an error of configuration. A table with the wrong columns causes
   * the same errors as a missing feature, so the statements may work once the table is corrected.
   */
  void forgetAll() {
    known.clear();
  }
}
