package nivis;

import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import nivis.NivisException.Kind;

/** What a driver's exception means, and its words without a password. */
final class Failures {
  /** Too many connections; a lock or a statement took too long; starting up. */
  private static final Set<String> BUSY_STATES =
      Set.of("53300", "55P03", "57014", "25P03", "57P03");

  private static final Set<Integer> BUSY_MYSQL_CODES = Set.of(1040, 1203, 1226, 1135, 1205, 1213);

  /** Another process has just created the table, or dropped it. */
  private static final Set<String> PASSING_STATES = Set.of("42P07", "42710", "42P01", "42S02");

  /** Not let in; no such database or schema; no right, or a table of another shape. */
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

  /** Whether the error comes from Druid's wall, and not from the server. */
  static boolean isFromTheWall(SQLException failure) {
    return failure.getSQLState() == null && describe(failure).contains("sql injection violation");
  }

  /** Its causes too. Drivers quote whole URLs, so the exception itself is never passed on. */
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
