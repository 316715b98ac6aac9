package nivis.spring;

import java.util.function.LongSupplier;
import nivis.Nivis;
import nivis.hibernate.NivisId;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.util.function.SingletonSupplier;

/** Gives each {@code EntityManagerFactory} the setting that {@link NivisId} reads. */
@ConditionalOnClass(value = AbstractEntityManagerFactoryBean.class, name = "org.hibernate.Session")
final class ForHibernate {
  @Bean
  static BeanPostProcessor nivisHibernateSetting(ConfigurableListableBeanFactory beans) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
          // At the first ID, since the generator may wait for tables that this factory creates.
          SingletonSupplier<Nivis> ids = SingletonSupplier.of(() -> generatorFor(name, beans));
          factory
              .getJpaPropertyMap()
              .putIfAbsent(NivisId.SETTING, (LongSupplier) () -> ids.obtain().nextId());
        }
        return bean;
      }
    };
  }

  /** The generator then closes after the factory, and so after the beans that use that. */
  private static Nivis generatorFor(String factory, ConfigurableListableBeanFactory beans) {
    var generator = beans.resolveNamedBean(Nivis.class);
    beans.registerDependentBean(generator.getBeanName(), factory);
    return generator.getBeanInstance();
  }
}
