package nivis;

import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import javax.sql.DataSource;
import nivis.NivisException.Kind;

/**
 * Refuses a {@code DataSource} that connects to several databases, since each database would hand
 * out the same nodes. A failover is told apart from a router: after a failover, connections stay
 * with the new server, while a router comes back to an earlier server.
 */
final class Routing {
  private static final List<String> ROUTERS =
      List.of(
          "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource",
          "com.baomidou.dynamic.datasource.DynamicRoutingDataSource",
          "org.apache.shardingsphere.driver.jdbc.core.datasource.ShardingSphereDataSource");
  private static final String ONE_CONNECTION =
      "org.springframework.jdbc.datasource.SingleConnectionDataSource";
  private static final String ADVICE =
      ", and each database would hand out the same nodes; give nivis the DataSource of one primary (in Spring Boot, name its bean in nivis.data-source)";

  /** This many connections in a row must reach the same database before the first write. */
  private static final int PROBES = 3;

  /** How many entries {@link #places} keeps. */
  private static final int MEMORY = 16;

  /**
   * The databases that connections have reached, as {@link Table#place} names them. The latest
   * database is last.
   */
  private final Deque<String> places = new ArrayDeque<>();

  private int agreeing;
  private boolean isTrusted;

  /** Whether another connection must be checked before the {@code DataSource} is trusted. */
  boolean needsAProbe(DataSource source) {
    if (places.isEmpty()) {
      refuseKnownClasses(source);
    }
    isTrusted |= agreeing >= PROBES;
    return !isTrusted;
  }

  /**
   * Notes the database that a connection has reached. Throws if the {@code DataSource} seems to
   * connect to several databases.
   */
  void saw(String place) {
    if (place.equals(places.peekLast())) {
      agreeing = Math.min(agreeing + 1, PROBES);
      return;
    }
    boolean hasComeBack = places.remove(place);
    places.addLast(place);
    if (places.size() > MEMORY) {
      places.removeFirst();
    }
    agreeing = 1;
    if (hasComeBack) {
      isTrusted = false;
      throw Kind.MISCONFIGURED.because(
          "the DataSource's connections lead to several databases in turn" + ADVICE);
    }
    if (!isTrusted && places.size() > 1) {
      throw Kind.STORE_UNAVAILABLE.because(
          "the DataSource's connections lead to several databases" + ADVICE);
    }
  }

  private static void refuseKnownClasses(DataSource source) {
    if (isOrWraps(source, ONE_CONNECTION)) {
      throw Kind.MISCONFIGURED.because(
          "a SingleConnectionDataSource would put leases into its callers' transactions; give nivis a pool");
    }
    for (String name : ROUTERS) {
      if (isOrWraps(source, name)) {
        throw Kind.MISCONFIGURED.because(
            "the DataSource routes to several databases (" + name + ")" + ADVICE);
      }
    }
  }

  private static boolean isOrWraps(DataSource source, String name) {
    try {
      Class<?> type = Class.forName(name, false, source.getClass().getClassLoader());
      return type.isInstance(source) || source.isWrapperFor(type);
    } catch (ClassNotFoundException | SQLException | UnsupportedOperationException e) {
      return false;
    }
  }
}
