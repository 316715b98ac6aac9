package nivis;

import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import nivis.NivisException.Kind;

/** Classifies a JDBC driver's exceptions, and describes them without showing a password. */
final class Failures {
  /**
   * PostgreSQL's states for a busy server: it has too many connections; a lock, a statement or an
   * idle transaction took too long; or the server is starting up.
   */
  private static final Set<String> BUSY_STATES =
      Set.of("53300", "55P03", "57014", "25P03", "57P03");

  private static final Set<Integer> BUSY_MYSQL_CODES = Set.of(1040, 1203, 1226, 1135, 1205, 1213);

  /** States of a temporary error: another process has just created or dropped the table. */
  private static final Set<String> PASSING_STATES = Set.of("42P07", "42710", "42P01", "42S02");

  /**
   * Classes of states that mean a permanent error: the login was refused; the database or schema
   * does not exist; a right is missing; or the table has other columns.
   */
  private static final Set<String> PERMANENT_CLASSES = Set.of("28", "3D", "3F", "42");

  private static final Set<Integer> PERMANENT_MYSQL_CODES =
      Set.of(1129, 1130, 1820, 1862, 3118, 4151);

  private Failures() {}

  static Kind kindOf(Exception failure) {
    for (Throwable cause : chain(failure)) {
      if (cause instanceof InterruptedIOException) {
        return Kind.STORE_BUSY;
      }
      if (cause instanceof SQLException sql && sql.getSQLState() != null) {
        String state = sql.getSQLState();
        if (BUSY_STATES.contains(state) || BUSY_MYSQL_CODES.contains(sql.getErrorCode())) {
          return Kind.STORE_BUSY;
        }
        if (PERMANENT_MYSQL_CODES.contains(sql.getErrorCode())
            || (PERMANENT_CLASSES.stream().anyMatch(state::startsWith)
                && !PASSING_STATES.contains(state))) {
          return Kind.MISCONFIGURED;
        }
      }
    }
    return Kind.STORE_UNAVAILABLE;
  }

  /**
   * Whether the error comes from the SQL firewall of the Druid connection pool (its "wall" filter),
   * and not from the server.
   */
  static boolean isFromTheWall(SQLException failure) {
    return failure.getSQLState() == null && describe(failure).contains("sql injection violation");
  }

  /**
   * Joins the messages of an exception and of its causes, and cuts each message off at a URL or a
   * password. Drivers quote whole URLs, so the exception itself is never passed on.
   */
  static String describe(Throwable failure) {
    StringBuilder text = new StringBuilder();
    for (Throwable cause : chain(failure)) {
      String words =
          Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getName())
              .replaceAll("(?is)(jdbc:|\\w+://|password\\s*=).*", "$1...")
              .replaceAll("\\s+", " ");
      if (text.indexOf(words) < 0) {
        text.append(text.isEmpty() ? "" : ": ").append(words);
      }
    }
    return text.toString();
  }

  private static List<Throwable> chain(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(8).toList();
  }
}
