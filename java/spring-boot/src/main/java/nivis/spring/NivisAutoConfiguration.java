package nivis.spring;

import nivis.Nivis;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/**
 * Starts a {@link Nivis} bean on the application's {@code DataSource}, unless the application has
 * such a bean already. Connects the bean to Hibernate, MyBatis-Plus, MyBatis-Flex, Hutool,
 * Micrometer and the health endpoint. One property is needed:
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
  ForMicrometer.class,
  ForHibernate.class,
  ForMyBatisPlus.class,
  ForMyBatisFlex.class,
  ForHutool.class
})
public final class NivisAutoConfiguration {
  private NivisAutoConfiguration() {}

  @Bean
  static ApplicationIds nivisApplicationIds(ConfigurableListableBeanFactory beans) {
    return new ApplicationIds(beans);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnMissingBean(Nivis.class)
  static final class Leased {
    /**
     * This bean starts after the database migrations, since Flyway refuses to start in a schema
     * that has a table already. {@link ApplicationIds} closes the bean.
     */
    @Bean(destroyMethod = "")
    @DependsOnDatabaseInitialization
    static Nivis nivis(ApplicationIds ids) {
      return ids.open();
    }
  }
}
