package nivis.spring;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** Makes nivis generate the IDs of MyBatis-Plus's {@code ASSIGN_ID} and {@code IdWorker}. */
@ConditionalOnClass(IdentifierGenerator.class)
final class ForMyBatisPlus {
  /**
   * This bean is primary, since the application may still declare an older {@code
   * IdentifierGenerator}. That generator would go on making IDs on a node that nobody has leased.
   */
  @Bean
  @Primary
  static IdentifierGenerator nivisIdentifierGenerator(ApplicationIds ids) {
    return new Leased(ids);
  }

  @Bean
  static BeanFactoryPostProcessor nivisIdWorker() {
    return beans -> Leased.serveIdWorker();
  }

  /**
   * Gives the generator to each session factory, since a factory that the application declares
   * itself does not look for the generator's bean.
   */
  @Bean
  static EarlyHook nivisSessionFactories(ApplicationIds ids) {
    return new EarlyHook() {
      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof SqlSessionFactory factory) {
          new Leased(ids).serve(factory.getConfiguration());
        } else if (bean instanceof SqlSession session) {
          new Leased(ids).serve(session.getConfiguration());
        }
        return bean;
      }
    };
  }

  private record Leased(ApplicationIds ids) implements IdentifierGenerator {
    /**
     * Makes {@code IdWorker} use {@link NivisIds}. The whole JVM has one {@code IdWorker}, so that
     * class cannot be tied to one application.
     */
    static void serveIdWorker() {
      IdWorker.setIdentifierGenerator(
          entity ->
              NivisIds.nextIdOr(() -> DefaultIdentifierGenerator.getInstance().nextId(entity)));
    }

    void serve(Configuration configuration) {
      if (configuration instanceof MybatisConfiguration) {
        GlobalConfigUtils.getGlobalConfig(configuration).setIdentifierGenerator(this);
        // Building a session factory has replaced IdWorker's generator, so set that generator
        // again.
        serveIdWorker();
        ids.startSoon();
      }
    }

    @Override
    public Long nextId(Object entity) {
      TableInfo table = entity == null ? null : TableInfoHelper.getTableInfo(entity.getClass());
      if (table != null && table.havePK() && table.getIdType() == IdType.ASSIGN_ID) {
        KeyTypes.check(table.getEntityType(), table.getKeyProperty(), table.getKeyType());
      }
      return ids.getAsLong();
    }
  }
}
