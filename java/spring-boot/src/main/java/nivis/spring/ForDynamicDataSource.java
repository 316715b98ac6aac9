package nivis.spring;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.Objects;
import java.util.TreeSet;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.ReflectionUtils;

/** Finds one database behind dynamic-datasource's router. */
final class ForDynamicDataSource {
  private ForDynamicDataSource() {}

  /** The member of this name, or else the primary; null if the source is no such router. */
  static DataSource member(DataSource source, String name) {
    DynamicRoutingDataSource router = routerIn(source);
    if (router == null) {
      return null;
    }
    String key = name == null ? primaryOf(router) : name;
    // A group is no member: its turns could give each replica another database.
    if (!router.getDataSources().containsKey(key)) {
      throw new IllegalArgumentException(
          "\""
              + key
              + "\" is not one database of dynamic-datasource; set nivis.data-source to one of these: "
              + String.join(", ", new TreeSet<>(router.getDataSources().keySet())));
    }
    // The application may replace a member's pool while it runs.
    return new DelegatingDataSource() {
      @Override
      public DataSource getTargetDataSource() {
        return router.getDataSources().get(key);
      }
    };
  }

  private static DynamicRoutingDataSource routerIn(DataSource source) {
    try {
      return source.isWrapperFor(DynamicRoutingDataSource.class)
          ? source.unwrap(DynamicRoutingDataSource.class)
          : null;
    } catch (SQLException | UnsupportedOperationException e) {
      return null;
    }
  }

  /** No public method tells a primary group from a primary member. */
  private static String primaryOf(DynamicRoutingDataSource router) {
    Method getter =
        Objects.requireNonNull(
            ReflectionUtils.findMethod(DynamicRoutingDataSource.class, "getPrimary"),
            "this dynamic-datasource does not name its primary; set nivis.data-source");
    ReflectionUtils.makeAccessible(getter);
    return (String) ReflectionUtils.invokeMethod(getter, router);
  }
}
