package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.persistence.EntityManager;
import ledger.Ledger;
import nivis.Layout;
import nivis.Nivis;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;
import shop.Order;
import shop.Orders;
import shop.Shop;

/** An application's own tests on H2, with nothing in them for nivis. */
@ResourceLock(Support.STATIC_CALLS)
@DirtiesContext
class Boot3InMemoryTest {
  @Nested
  @SpringBootTest(classes = Shop.class)
  class WholeApplication {
    @Test
    void anOrderGetsAnId(@Autowired Orders orders, @Autowired Nivis ids) {
      Order order = new Order();
      order.cents = 1L;
      orders.insert(order);
      assertEquals(ids.status().node(), Layout.TWITTER.decode(order.getId()).node());
    }
  }

  /** It has none of the application's properties, and so no layout. */
  @Nested
  @DataJpaTest(properties = {"spring.config.name=none", "spring.flyway.enabled=false"})
  @ContextConfiguration(classes = Entities.class)
  class JpaSlice {
    @Test
    void anEntryGetsAnId(@Autowired EntityManager entities) {
      Ledger.Entry entry = new Ledger.Entry();
      entities.persist(entry);
      entities.flush();
      assertNotNull(entry.id);
    }
  }

  @Nested
  @JsonTest
  @ContextConfiguration(classes = Entities.class)
  class JsonSlice {
    @Test
    void itSeesWhatClientsSee(@Autowired ObjectMapper mapper) throws Exception {
      assertEquals("\"" + Long.MAX_VALUE + "\"", mapper.writeValueAsString(Long.MAX_VALUE));
    }
  }

  @AutoConfigurationPackage(basePackageClasses = Ledger.class)
  static class Entities {}
}
