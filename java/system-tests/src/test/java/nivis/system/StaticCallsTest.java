package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cn.hutool.core.util.IdUtil;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import com.mybatisflex.annotation.Id;
import com.mybatisflex.annotation.KeyType;
import com.mybatisflex.annotation.Table;
import com.mybatisflex.core.BaseMapper;
import com.mybatisflex.core.MybatisFlexBootstrap;
import com.mybatisflex.core.keygen.KeyGenerators;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import nivis.Layout;
import nivis.spring.NivisIds;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The generators that other libraries keep for the whole JVM. */
@ResourceLock(Support.STATIC_CALLS)
class StaticCallsTest {
  private static final DataSource H2 =
      new DriverManagerDataSource("jdbc:h2:mem:calls;DB_CLOSE_DELAY=-1");

  private static AnnotationConfigApplicationContext start(int node) {
    return AutoConfigurationTest.start(
        Map.of("nivis.pool", node + "-" + node),
        beans -> {
          beans.registerBean(DataSource.class, () -> H2);
          beans.registerBean(
              SqlSessionFactory.class,
              () -> new MybatisSqlSessionFactoryBuilder().build(new MybatisConfiguration()));
        });
  }

  private static long nodeOf(long id) {
    return Layout.TWITTER.decode(id).node();
  }

  private static void assertAllUse(long node) {
    for (long id :
        List.of(
            NivisIds.nextId(),
            IdWorker.getId(),
            IdUtil.getSnowflakeNextId(),
            IdUtil.getSnowflake(3).nextId(),
            IdUtil.getSnowflake(31, 2).nextId())) {
      assertEquals(node, nodeOf(id));
    }
  }

  @Test
  void closingOneApplicationLeavesThemToTheOtherAndThenAsTheyWere() {
    var first = start(501);
    var second = start(502);
    var third = start(503);
    assertAllUse(503);
    third.close();
    assertAllUse(502);
    first.close();
    assertAllUse(502);
    second.close();
    assertThrows(IllegalStateException.class, NivisIds::nextId);
    assertEquals(2 * 32 + 31, nodeOf(IdUtil.getSnowflake(31, 2).nextId()));
    assertTrue(IdWorker.getId() > 0);
  }

  @Table("item")
  public static class Item {
    @Id(keyType = KeyType.Generator, value = KeyGenerators.snowFlakeId)
    private Long id;

    public Long getId() {
      return id;
    }

    public void setId(Long id) {
      this.id = id;
    }
  }

  @Table("item")
  public static class FlexItem {
    @Id(keyType = KeyType.Generator, value = KeyGenerators.flexId)
    private String id;

    public String getId() {
      return id;
    }

    public void setId(String id) {
      this.id = id;
    }
  }

  @Table("item")
  public static class SmallItem {
    @Id(keyType = KeyType.Generator, value = KeyGenerators.snowFlakeId)
    private Integer id;

    public Integer getId() {
      return id;
    }

    public void setId(Integer id) {
      this.id = id;
    }
  }

  public interface Items extends BaseMapper<Item> {}

  public interface FlexItems extends BaseMapper<FlexItem> {}

  public interface SmallItems extends BaseMapper<SmallItem> {}

  @Test
  void myBatisFlexGetsOurIds() {
    try (var context = start(504)) {
      JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
      jdbc.execute("CREATE TABLE item (id bigint PRIMARY KEY)");
      MybatisFlexBootstrap flex =
          new MybatisFlexBootstrap()
              .setDataSource(H2)
              .addMapper(Items.class)
              .addMapper(FlexItems.class)
              .addMapper(SmallItems.class)
              .start();
      flex.getMapper(Items.class).insert(new Item());
      flex.getMapper(Items.class).insertBatch(List.of(new Item(), new Item()));
      flex.getMapper(FlexItems.class).insert(new FlexItem());
      Exception error =
          assertThrows(
              Exception.class, () -> flex.getMapper(SmallItems.class).insert(new SmallItem()));
      String message = NestedExceptionUtils.getMostSpecificCause(error).getMessage();
      assertTrue(message.contains("SmallItem.id has the type Integer"), message);
      assertEquals(
          List.of(504L, 504L, 504L, 504L),
          jdbc.query("SELECT id FROM item", (row, number) -> nodeOf(row.getLong(1))));
    }
  }
}
