package nivis.spring;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.Objects;
import java.util.TreeSet;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.ReflectionUtils;

/** Finds one database behind the router of the library dynamic-datasource. */
final class ForDynamicDataSource {
  private ForDynamicDataSource() {}

  /**
   * The router's database of this name, or its primary database if {@code name} is null. Returns
   * null if {@code source} is not a router of dynamic-datasource.
   */
  static DataSource member(DataSource source, String name) {
    DynamicRoutingDataSource router = routerIn(source);
    if (router == null) {
      return null;
    }
    String key = name == null ? primaryOf(router) : name;
    // The name of a group is refused. A group uses its databases in rotation, so two instances of
    // the application could lease from different databases.
    if (!router.getDataSources().containsKey(key)) {
      throw new IllegalArgumentException(
          "\""
              + key
              + "\" is not one database of dynamic-datasource; set nivis.data-source to one of these: "
              + String.join(", ", new TreeSet<>(router.getDataSources().keySet())));
    }
    // The pool is looked up at each use, since the running application may replace a database's
    // pool.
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

  /**
   * The name of the router's primary. It is read by reflection, since no public method shows
   * whether the primary is a group or a single database.
   */
  private static String primaryOf(DynamicRoutingDataSource router) {
    Method getter =
        Objects.requireNonNull(
            ReflectionUtils.findMethod(DynamicRoutingDataSource.class, "getPrimary"),
            "this dynamic-datasource does not name its primary; set nivis.data-source");
    ReflectionUtils.makeAccessible(getter);
    return (String) ReflectionUtils.invokeMethod(getter, router);
  }
}
