package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import nivis.Layout;
import nivis.Nivis;
import nivis.spring.NivisAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Wrong properties, and beans of the application's own. Nothing here connects. */
class AutoConfigurationTest {
  private static AnnotationConfigApplicationContext start(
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
