package nivis.spring;

import cn.hutool.core.lang.Singleton;
import cn.hutool.core.lang.Snowflake;
import java.lang.System.Logger.Level;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes Hutool's {@code IdUtil.getSnowflake} and {@code getSnowflakeNextId} return IDs from nivis.
 * Hutool's own generators can be on any node of the pool, so nivis cannot simply avoid their nodes.
 */
@ConditionalOnClass(Snowflake.class)
final class ForHutool {
  /** Hutool keeps each of its generators under this name, followed by the arguments. */
  private static final String KEY = "cn.hutool.core.lang.Snowflake";

  private static final int LAST_WORKER = 31;

  /**
   * Replaces Hutool's generators before ordinary beans are made, since a class may keep the
   * generator that it gets in a static field.
   */
  @Bean
  static BeanFactoryPostProcessor nivisHutoolGenerators() {
    return beans -> Leased.replaceAll();
  }

  private static final class Leased extends Snowflake {
    private static final long serialVersionUID = 1;

    /**
     * The generator that Hutool would use without nivis. That generator makes the IDs while no
     * application is running, as in a unit test.
     */
    private final transient Supplier<Snowflake> original;

    private Leased(Supplier<Snowflake> original) {
      super(0, 0);
      this.original = SingletonSupplier.of(original);
    }

    static void replaceAll() {
      replace(KEY, Snowflake::new);
      for (int number = 0; number <= LAST_WORKER; number++) {
        long worker = number;
        replace(KEY + "#" + worker, () -> new Snowflake(worker));
        for (int other = 0; other <= LAST_WORKER; other++) {
          long datacenter = other;
          replace(KEY + "#" + worker + "_" + datacenter, () -> new Snowflake(worker, datacenter));
        }
      }
    }

    private static void replace(String key, Supplier<Snowflake> original) {
      Snowflake present = Singleton.get(key, () -> new Leased(original));
      if (!(present instanceof Leased)) {
        Singleton.put(key, new Leased(() -> present));
        System.getLogger("nivis")
            .log(
                Level.WARNING,
                "Hutool's Snowflake was used before the application started. Code that has kept that object makes IDs without a lease; call NivisIds.nextId() there");
      }
    }

    @Override
    public long nextId() {
      return NivisIds.nextIdOr(() -> original.get().nextId());
    }
  }
}
