package nivis;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * The optional statements that this database has refused. A pool may close a connection after any
 * error, so the fallback can need another connection, on which the statement is not sent again.
 */
final class Refusals {
  /** For how long an error shows that a statement is refused. */
  enum Span {
    /** The error is a failure, and no refusal. */
    NONE,
    /** The cause may pass, as a missing right does. */
    THIS_CONTACT,
    /** The server lacks the feature. */
    PERMANENT
  }

  /** One use of an optional statement. It does not return null. */
  interface Attempt<T> {
    T run() throws SQLException;
  }

  /** The pool has closed the connection after a refusal, so the work must start again. */
  static final class BorrowAgain extends SQLException {
    private static final long serialVersionUID = 1;
  }

  private final Map<String, Span> known = new HashMap<>();

  /** Null if the database refuses the statement of this name, or has refused it before. */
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

  /** Whether the statement is still allowed. From now on it counts as refused. */
  boolean isFirst(String name) {
    return known.put(name, Span.PERMANENT) == null;
  }

  void endTheContact() {
    known.values().removeIf(span -> span == Span.THIS_CONTACT);
  }

  /** A table of the wrong shape causes the same errors as a missing feature. */
  void forgetAll() {
    known.clear();
  }
}
