package nivis.spring;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import nivis.Nivis;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** Has nivis make the IDs of MyBatis-Plus's {@code ASSIGN_ID}. */
@ConditionalOnClass(IdentifierGenerator.class)
final class ForMyBatisPlus {
  /**
   * Primary, since a generator that is left from before would go on with a node that nobody leases.
   */
  @Bean
  @Primary
  IdentifierGenerator nivisIdentifierGenerator(Nivis ids) {
    return entity -> ids.nextId();
  }

  /** Whether MyBatis-Plus fills this member, a field or its getter, with an ID. */
  static boolean isAssignedId(Class<?> entity, String member) {
    TableInfo table = TableInfoHelper.getTableInfo(entity);
    return table != null
        && table.getIdType() == IdType.ASSIGN_ID
        && (member.equals(table.getKeyProperty())
            || member.equalsIgnoreCase("get" + table.getKeyProperty()));
  }
}
