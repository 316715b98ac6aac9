package nivis.spring;

import java.util.function.LongSupplier;
import nivis.hibernate.NivisId;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/** Gives each {@code EntityManagerFactory} the setting that {@link NivisId} reads. */
@ConditionalOnClass(value = AbstractEntityManagerFactoryBean.class, name = "org.hibernate.Session")
final class ForHibernate {
  @Bean
  static EarlyHook nivisHibernateSetting(ApplicationIds ids) {
    return new EarlyHook() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
          factory.getJpaPropertyMap().putIfAbsent(NivisId.SETTING, (LongSupplier) ids::getAsLong);
        }
        return bean;
      }

      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean) {
          ids.startSoon();
        }
        return bean;
      }
    };
  }
}
