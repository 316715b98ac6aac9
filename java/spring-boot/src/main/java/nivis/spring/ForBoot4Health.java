package nivis.spring;

import nivis.Nivis;
import nivis.Status;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** The health indicator for Spring Boot 4. The status is UP for as long as IDs can be made. */
@ConditionalOnClass(HealthIndicator.class)
@ConditionalOnProperty(name = "management.health.nivis.enabled", matchIfMissing = true)
final class ForBoot4Health {
  @Bean
  HealthIndicator nivisHealthIndicator(Nivis ids) {
    return () -> {
      Status status = ids.status();
      return (status.isReady() ? Health.up() : Health.down())
          .withDetails(HealthDetails.of(status))
          .build();
    };
  }
}
