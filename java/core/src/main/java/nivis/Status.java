package nivis;

import java.time.Duration;
import java.util.Optional;

/**
 * How a generator is doing.
 *
 * <pre>{@code
 * Status status = ids.status();
 * status.problem().ifPresent(log::warn);
 * boolean ready = status.isReady();
 * }</pre>
 *
 * @param node the node that it uses, or used last
 * @param leaseRemaining how long it can make IDs with no further answer from the database
 * @param timestampError the time of the next ID minus the wall clock
 * @param problem why the latest renewal failed, or what it found to be wrong
 */
public record Status(
    long node, Duration leaseRemaining, Duration timestampError, Optional<String> problem) {
  /** Whether it can make IDs now. */
  public boolean isReady() {
    return !leaseRemaining.isZero();
  }
}
