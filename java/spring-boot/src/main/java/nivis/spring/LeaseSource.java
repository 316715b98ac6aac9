package nivis.spring;

import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * The {@code DataSource} to lease from, and the name of the bean whose destruction closes that
 * {@code DataSource}.
 */
record LeaseSource(String bean, DataSource dataSource) {
  private static final boolean HAS_DYNAMIC_DATASOURCE =
      ClassUtils.isPresent(
          "com.baomidou.dynamic.datasource.DynamicRoutingDataSource",
          LeaseSource.class.getClassLoader());

  /**
   * Finds the {@code DataSource} to lease from. {@code name} is the name of a bean, or of a
   * database of the library dynamic-datasource. Null means the primary {@code DataSource}.
   */
  static LeaseSource find(ConfigurableListableBeanFactory beans, String name) {
    boolean namesABean =
        name != null && beans.containsBean(name) && beans.isTypeMatch(name, DataSource.class);
    String bean = namesABean ? name : beans.resolveNamedBean(DataSource.class).getBeanName();
    DataSource source = beans.getBean(bean, DataSource.class);
    DataSource member =
        HAS_DYNAMIC_DATASOURCE
            ? ForDynamicDataSource.member(source, namesABean ? null : name)
            : null;
    if (member == null && name != null && !namesABean) {
      throw new IllegalArgumentException(
          "nivis.data-source is \""
              + name
              + "\"; give one of these beans: "
              + String.join(", ", beans.getBeanNamesForType(DataSource.class)));
    }
    return new LeaseSource(bean, member == null ? source : member);
  }
}
