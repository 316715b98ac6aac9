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
 * <p>The generator starts after the migrations, and before a bean can begin a transaction, which
 * might hold the pool's only connection. It closes just before its {@code DataSource}, so whatever
 * can still save can still get IDs.
 */
final class ApplicationIds
    implements LongSupplier,
        EarlyHook,
        BeanFactoryPostProcessor,
        DestructionAwareBeanPostProcessor,
        SmartInitializingSingleton,
        DisposableBean {
  /** The bean of {@link NivisAutoConfiguration}. */
  private static final String BEAN = "nivis";

  private static final String TRANSACTIONS = "org.springframework.transaction.TransactionManager";

  private final ConfigurableListableBeanFactory beans;

  /** Null until it has started. It may be a bean of the application's own. */
  private volatile Nivis generator;

  /** The generator, if this object has built it; and the bean of its {@code DataSource}. */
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
    // A migration may need IDs, so it cannot be waited for.
    known = isMigrating() ? open() : beans.getBean(Nivis.class);
    generator = known;
    return known;
  }

  /** Starts the generator, unless it is waiting for the bean that is being made. */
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

  /** Whether a bean is being made that our own bean waits for. */
  private boolean isMigrating() {
    if (!beans.containsBeanDefinition(BEAN)
        || !beans.containsBeanDefinition(NivisAutoConfiguration.Leased.class.getName())) {
      return false;
    }
    String[] awaited = beans.getBeanDefinition(BEAN).getDependsOn();
    return awaited != null && Stream.of(awaited).anyMatch(beans::isCurrentlyInCreation);
  }

  /** By name, since the application need not have Spring's transactions. */
  private static boolean managesTransactions(Class<?> type) {
    return type.getName().equals(TRANSACTIONS)
        || Stream.of(type.getInterfaces()).anyMatch(ApplicationIds::managesTransactions);
  }
}
