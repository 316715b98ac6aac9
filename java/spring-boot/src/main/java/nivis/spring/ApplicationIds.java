package nivis.spring;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import nivis.Nivis;
import nivis.Status;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.util.ClassUtils;

/**
 * One application's generator, and when it starts and closes. The integrations hold this object,
 * and not the {@link Nivis} bean, so that nivis does not change the order in which beans close.
 *
 * <p>The generator starts after the database migrations. It starts before a bean can begin a
 * transaction, since a transaction might hold the pool's only connection. The generator closes just
 * before its {@code DataSource} does, so any bean that can still save data can still get IDs.
 */
final class ApplicationIds
    implements LongSupplier,
        EarlyHook,
        BeanFactoryPostProcessor,
        DestructionAwareBeanPostProcessor,
        SmartInitializingSingleton,
        DisposableBean {
  /** The name of the {@link Nivis} bean that {@link NivisAutoConfiguration} declares. */
  private static final String BEAN = "nivis";

  private static final String TRANSACTIONS = "org.springframework.transaction.TransactionManager";

  private final ConfigurableListableBeanFactory beans;

  /**
   * The generator, or null until the generator has started. The application may have declared this
   * generator as a bean of its own.
   */
  private volatile Nivis generator;

  /**
   * The generator, if this object has built it. {@code source} then names the bean of the
   * generator's {@code DataSource}.
   */
  private Nivis built;

  private String source;
  private volatile boolean isClosed;

  ApplicationIds(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public long getAsLong() {
    return generator().nextId();
  }

  Nivis generator() {
    Nivis known = generator;
    if (known != null) {
      return known;
    }
    // The Nivis bean waits for the migrations. So if a migration itself needs IDs, the generator is
    // built directly.
    known = isMigrating() ? open() : beans.getBean(Nivis.class);
    generator = known;
    return known;
  }

  /**
   * Starts the generator, unless a migration or a {@link Nivis} bean is being created right now.
   */
  void startSoon() {
    if (generator == null
        && !isMigrating()
        && Stream.of(beans.getBeanNamesForType(Nivis.class, true, false))
            .noneMatch(beans::isCurrentlyInCreation)) {
      generator();
    }
  }

  /** Builds the generator from the properties, once. */
  Nivis open() {
    // No bean is made under this object's lock, since Spring has locks of its own.
    NivisProperties properties = beans.getBean(NivisProperties.class);
    LeaseSource found = LeaseSource.find(beans, properties.dataSource());
    beans.registerDependentBean(found.bean(), BEAN);
    synchronized (this) {
      if (built == null) {
        built = properties.builder(found.dataSource()).build();
        source = found.bean();
        generator = built;
      }
      return built;
    }
  }

  /** Empty until the generator has started. */
  Optional<Status> status() {
    return Optional.ofNullable(generator).map(Nivis::status);
  }

  boolean isClosed() {
    return isClosed;
  }

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory factory) {
    NivisIds.add(this);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (ClassUtils.getAllInterfacesAsSet(bean).stream()
        .anyMatch(ApplicationIds::managesTransactions)) {
      startSoon();
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    generator();
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return bean instanceof DataSource || bean instanceof FactoryBean;
  }

  @Override
  public synchronized void postProcessBeforeDestruction(Object bean, String name) {
    if (name.equals(source) || Arrays.asList(beans.getAliases(name)).contains(source)) {
      close();
    }
  }

  /** This bean is among the first to be made, and so among the last to be destroyed. */
  @Override
  public void destroy() {
    close();
    NivisIds.remove(this);
  }

  private synchronized void close() {
    isClosed = true;
    if (built != null) {
      built.close();
    }
  }

  /**
   * Whether Spring is creating a bean that the auto-configured {@link Nivis} bean depends on, such
   * as a database migration.
   */
  private boolean isMigrating() {
    if (!beans.containsBeanDefinition(BEAN)
        || !beans.containsBeanDefinition(NivisAutoConfiguration.Leased.class.getName())) {
      return false;
    }
    String[] awaited = beans.getBeanDefinition(BEAN).getDependsOn();
    return awaited != null && Stream.of(awaited).anyMatch(beans::isCurrentlyInCreation);
  }

  /**
   * Whether the interface is or extends Spring's {@code TransactionManager}. Names are compared,
   * since the application may not have that class.
   */
  private static boolean managesTransactions(Class<?> type) {
    return type.getName().equals(TRANSACTIONS)
        || Stream.of(type.getInterfaces()).anyMatch(ApplicationIds::managesTransactions);
  }
}
