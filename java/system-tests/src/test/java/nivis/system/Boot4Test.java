package nivis.system;

import static org.junit.jupiter.api.Assertions.assertNotNull;

import jakarta.persistence.EntityManager;
import ledger.Ledger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;
import tools.jackson.databind.json.JsonMapper;

/** What has another name in Spring Boot 4. */
@ResourceLock(Support.STATIC_CALLS)
@DirtiesContext
@DataJpaTest
@ContextConfiguration(classes = Boot4Test.Entities.class)
class Boot4Test {
  @AutoConfigurationPackage(basePackageClasses = Ledger.class)
  static class Entities {}

  @Test
  void aSliceNeedsNoSetUp(@Autowired EntityManager entities) {
    Ledger.Entry entry = new Ledger.Entry();
    entities.persist(entry);
    assertNotNull(entry.id);
  }

  @Test
  void aConverterOfJackson3ThatIsNoBean() throws Exception {
    JsonTest.assertFollowsTheRule(
        new JacksonJsonHttpMessageConverter(JsonMapper.builder().build()));
  }
}
