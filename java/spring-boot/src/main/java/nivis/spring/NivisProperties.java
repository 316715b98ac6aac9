package nivis.spring;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import nivis.Layout;
import nivis.Nivis;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.convert.DurationUnit;

/** The properties {@code nivis.*}. A misspelt property is an error. */
@ConfigurationProperties(prefix = "nivis", ignoreUnknownFields = false)
record NivisProperties(
    String layout,
    String namespace,
    String pool,
    @DurationUnit(ChronoUnit.SECONDS) Duration term,
    boolean cachedClock,
    boolean allowReplica,
    String dataSource,
    Boolean jsonStrings) {
  private static final Pattern POOL = Pattern.compile("([0-9]{1,18})-([0-9]{1,18})");

  Nivis.Builder builder(DataSource source) {
    // An in-memory database needs no layout. A test's properties often replace the application's
    // properties, and the test's database has no old IDs that new IDs must sort above.
    if (layout == null && !isInMemory(source)) {
      throw new IllegalArgumentException(
          "nivis.layout is not set. Set it to twitter if Hutool or MyBatis-Plus has made your IDs so far, so that new IDs sort above those; in a new application, set it to web");
    }
    Nivis.Builder builder =
        Nivis.builder(layout == null ? Layout.TWITTER : Layout.parse(layout), source)
            .cachedClock(cachedClock)
            .allowReplica(allowReplica);
    if (namespace != null) {
      builder.namespace(namespace);
    }
    if (term != null) {
      builder.term(term);
    }
    if (pool != null) {
      Matcher ends = POOL.matcher(pool);
      if (!ends.matches()) {
        throw new IllegalArgumentException(
            "nivis.pool is \"" + pool + "\"; give its first and last node, as in 32-1023");
      }
      builder.pool(Long.parseLong(ends.group(1)), Long.parseLong(ends.group(2)));
    }
    return builder;
  }

  private static boolean isInMemory(DataSource source) {
    try (Connection connection = source.getConnection()) {
      return String.valueOf(connection.getMetaData().getURL()).matches("jdbc:\\w+:mem(ory)?:.*");
    } catch (SQLException | RuntimeException e) {
      return false;
    }
  }
}
