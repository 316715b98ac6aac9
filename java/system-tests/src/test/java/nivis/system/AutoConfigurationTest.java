package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import nivis.Layout;
import nivis.Nivis;
import nivis.spring.NivisAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Wrong properties, and beans of the application's own. No test here needs a server. */
@ResourceLock(Support.STATIC_CALLS)
class AutoConfigurationTest {
  static AnnotationConfigApplicationContext start(
      Map<String, Object> properties, Consumer<AnnotationConfigApplicationContext> beans) {
    var context = new AnnotationConfigApplicationContext();
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("test", properties));
    beans.accept(context);
    context.register(NivisAutoConfiguration.class);
    context.refresh();
    return context;
  }

  private static void assertRefused(String words, Map<String, Object> properties) {
    Exception error =
        assertThrows(
            Exception.class,
            () ->
                start(
                    properties,
                    beans -> {
                      beans.registerBean(
                          "main",
                          DataSource.class,
                          () -> new DriverManagerDataSource(),
                          it -> it.setPrimary(true));
                      beans.registerBean(
                          "single", DataSource.class, () -> new SingleConnectionDataSource());
                    }));
    String message = NestedExceptionUtils.getMostSpecificCause(error).getMessage();
    assertTrue(message.contains(words), message);
  }

  @Test
  void wrongPropertiesAreExplained() {
    assertRefused("nivis.layout is not set", Map.of());
    assertRefused("no layout is named", Map.of("nivis.layout", "twiter"));
    assertRefused("as in 32-1023", Map.of("nivis.layout", "twitter", "nivis.pool", "32.."));
    assertRefused("nivis.namspace", Map.of("nivis.layout", "twitter", "nivis.namspace", "orders"));
    assertRefused(
        "SingleConnectionDataSource",
        Map.of("nivis.layout", "twitter", "nivis.data-source", "single"));
    assertRefused(
        "give one of these beans: main, single",
        Map.of("nivis.layout", "twitter", "nivis.data-source", "mian"));
  }

  @Test
  void aPrimaryGroupOfDynamicDataSourceNeedsTheNameOfOneMember() {
    Consumer<AnnotationConfigApplicationContext> group =
        beans -> {
          Map<String, DataSource> members =
              Map.of(
                  "master_1", new DriverManagerDataSource(),
                  "master_2", new DriverManagerDataSource("jdbc:h2:mem:member"));
          beans.registerBean(
              DataSource.class, () -> new DynamicRoutingDataSource(List.of(() -> members)));
        };
    Exception error =
        assertThrows(Exception.class, () -> start(Map.of("nivis.layout", "twitter"), group));
    String message = NestedExceptionUtils.getMostSpecificCause(error).getMessage();
    assertTrue(
        message.endsWith("set nivis.data-source to one of these: master_1, master_2"), message);
    try (var context =
        start(Map.of("nivis.layout", "twitter", "nivis.data-source", "master_2"), group)) {
      assertTrue(context.getBean(Nivis.class).status().isReady());
    }
  }

  @Test
  void theApplicationsOwnNivisIsUsedAndItsOldGeneratorIsNot() {
    try (var context =
        start(
            Map.of(),
            beans -> {
              beans.registerBean(
                  Nivis.class,
                  () -> Nivis.withoutStoreForTests(Layout.TWITTER).pool(77, 77).build());
              beans.registerBean(
                  IdentifierGenerator.class, () -> new DefaultIdentifierGenerator(1, 1));
            })) {
      assertEquals(
          77,
          Layout.TWITTER
              .decode(context.getBean(IdentifierGenerator.class).nextId(this).longValue())
              .node());
    }
  }
}
