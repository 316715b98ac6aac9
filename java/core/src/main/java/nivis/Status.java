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
 * @param node the node that the generator uses, or used last
 * @param leaseRemaining how long the generator can make IDs with no further answer from the
 *     database
 * @param timestampError the time of the next ID minus the wall clock
 * @param problem why the latest renewal failed, or what that renewal found to be wrong
 * @param clockOffset how much of a clock rollback is still to be repaid
 * @param counts what has happened since the generator was built
 */
public record Status(
    long node,
    Duration leaseRemaining,
    Duration timestampError,
    Optional<String> problem,
    Duration clockOffset,
    Counts counts) {
  /**
   * Numbers that only grow, for metrics.
   *
   * <pre>{@code
   * long failures = ids.status().counts().failedRenewals();
   * }</pre>
   *
   * @param claims how often the generator got a node
   * @param lostLeases how often another process took the generator's node
   * @param lostRecords how often the database had lost the record of the generator's lease
   * @param failedRenewals failed tries to claim or renew
   * @param clockSteps jumps of the wall clock by 100 ms or more
   * @param fullTickWaits calls that slept because their tick was full
   */
  public record Counts(
      long claims,
      long lostLeases,
      long lostRecords,
      long failedRenewals,
      long clockSteps,
      long fullTickWaits) {}

  /** Whether the generator can make IDs now. */
  public boolean isReady() {
    return !leaseRemaining.isZero();
  }
}
