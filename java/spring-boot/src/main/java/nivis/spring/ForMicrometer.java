package nivis.spring;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import nivis.Status;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** The Rust crate's metrics, under the same names, so that the same alerts work. */
@ConditionalOnClass(MeterBinder.class)
final class ForMicrometer {
  @Bean
  MeterBinder nivisMetrics(ApplicationIds ids, NivisProperties properties) {
    Tags tags = Tags.of("generator", Objects.requireNonNullElse(properties.namespace(), "default"));
    return registry -> new Meters(ids, tags, registry).register();
  }

  /**
   * The meters of one generator. A meter never starts the generator, since the generator's {@code
   * DataSource} may need the meter registry first.
   */
  private record Meters(ApplicationIds ids, Tags tags, MeterRegistry registry) {
    void register() {
      gauge("ready", "Whether IDs can be made", it -> it.isReady() ? 1 : 0);
      gauge("node", "The node id", Status::node);
      gauge("node.count", "How many nodes it has", it -> 1);
      gauge(
          "store.error",
          "Whether the latest contact with the store failed or gave a warning",
          it -> it.problem().isPresent() ? 1 : 0);
      time("lease.remaining", "How long IDs can be made without the store", Status::leaseRemaining);
      time(
          "clock.offset",
          "How much of a clock rollback is still to be repaid",
          Status::clockOffset);
      time("skew", "The next ID's timestamp minus the wall clock", Status::timestampError);
      count("claims", "Times that a node was claimed", Status.Counts::claims);
      count("lost.leases", "Times that another holder got the node", Status.Counts::lostLeases);
      count("lost.records", "Times that the store had lost the record", Status.Counts::lostRecords);
      count("failed.renewals", "Failed tries to claim or renew", Status.Counts::failedRenewals);
      count("clock.steps", "Jumps of the wall clock", Status.Counts::clockSteps);
      count("full.tick.waits", "Calls that waited for a tick", Status.Counts::fullTickWaits);
    }

    private void gauge(String name, String help, ToLongFunction<Status> value) {
      Gauge.builder("nivis." + name, ids, it -> read(it, value))
          .tags(tags)
          .description(help)
          .register(registry);
    }

    private void time(String name, String help, Function<Status, Duration> value) {
      TimeGauge.builder(
              "nivis." + name,
              ids,
              TimeUnit.MILLISECONDS,
              it -> read(it, status -> value.apply(status).toMillis()))
          .tags(tags)
          .description(help)
          .register(registry);
    }

    private void count(String name, String help, ToLongFunction<Status.Counts> value) {
      FunctionCounter.builder(
              "nivis." + name, ids, it -> read(it, status -> value.applyAsLong(status.counts())))
          .tags(tags)
          .description(help)
          .register(registry);
    }

    private static double read(ApplicationIds ids, ToLongFunction<Status> value) {
      return ids.status().map(value::applyAsLong).orElse(0L);
    }
  }
}
