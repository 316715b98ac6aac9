package nivis.spring;

import javax.sql.DataSource;
import nivis.Nivis;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/**
 * Starts a {@link Nivis} bean on the application's {@code DataSource}, unless there is one, and
 * connects it to Hibernate, MyBatis-Plus and the health endpoint. It needs one property:
 *
 * <pre>
 * nivis.layout=twitter
 * </pre>
 */
@AutoConfiguration(
    beforeName = "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration")
@EnableConfigurationProperties(NivisProperties.class)
@Import({
  ForBoot3Health.class,
  ForBoot4Health.class,
  ForHibernate.class,
  ForMyBatisPlus.class,
  ForJackson2.class,
  ForJackson3.class
})
public final class NivisAutoConfiguration {
  private NivisAutoConfiguration() {}

  /** After migrations, since Flyway refuses to start in a schema that has a table already. */
  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean
  @DependsOnDatabaseInitialization
  static Nivis nivis(NivisProperties properties, ConfigurableListableBeanFactory beans) {
    String name =
        properties.dataSource() == null
            ? beans.resolveNamedBean(DataSource.class).getBeanName()
            : properties.dataSource();
    // So that the node is given back before the pool closes.
    beans.registerDependentBean(name, "nivis");
    return properties.builder(beans.getBean(name, DataSource.class)).build();
  }
}
