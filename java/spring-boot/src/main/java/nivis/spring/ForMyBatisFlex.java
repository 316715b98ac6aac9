package nivis.spring;

import com.mybatisflex.core.keygen.IKeyGenerator;
import com.mybatisflex.core.keygen.KeyGeneratorFactory;
import com.mybatisflex.core.keygen.KeyGenerators;
import com.mybatisflex.core.table.IdInfo;
import com.mybatisflex.core.table.TableInfoFactory;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Makes nivis generate the IDs of MyBatis-Flex's {@code snowFlakeId} and {@code flexId}. */
@ConditionalOnClass(IKeyGenerator.class)
final class ForMyBatisFlex {
  /**
   * Replaces the key generators before ordinary beans are made, since each MyBatis statement keeps
   * the key generator that it first finds.
   */
  @Bean
  static BeanFactoryPostProcessor nivisKeyGenerators() {
    return beans ->
        List.of(KeyGenerators.snowFlakeId, KeyGenerators.flexId).forEach(Leased::replace);
  }

  /**
   * A key generator that returns IDs from nivis. The {@code original} key generator makes the IDs
   * while no application is running, as in a unit test.
   */
  private record Leased(IKeyGenerator original) implements IKeyGenerator {
    static void replace(String name) {
      IKeyGenerator present = KeyGeneratorFactory.getKeyGenerator(name);
      if (!(present instanceof Leased)) {
        KeyGeneratorFactory.register(name, new Leased(present));
      }
    }

    @Override
    public Object generate(Object entity, String column) {
      // MyBatis-Flex's Row is a map, so its key has no declared type to check.
      if (entity != null && column != null && !(entity instanceof Map)) {
        for (IdInfo key : TableInfoFactory.ofEntityClass(entity.getClass()).getPrimaryKeyList()) {
          if (key.getColumn().equals(column)) {
            KeyTypes.check(entity.getClass(), key.getProperty(), key.getPropertyType());
          }
        }
      }
      return NivisIds.nextIdOr(() -> ((Number) original.generate(entity, column)).longValue());
    }
  }
}
