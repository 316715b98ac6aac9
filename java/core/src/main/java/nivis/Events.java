package nivis;

import java.util.concurrent.atomic.AtomicLong;

/** Counts what happens to a generator. The counts go on after a snapshot is restored. */
final class Events {
  /** A jump of the wall clock is counted from this size on, as in the Rust crate. */
  private static final long LEAST_COUNTED_JUMP = 100 * Micros.MILLI;

  private static final long UNSEEN = Long.MIN_VALUE;

  final AtomicLong claims = new AtomicLong();
  final AtomicLong lostLeases = new AtomicLong();
  final AtomicLong lostRecords = new AtomicLong();
  final AtomicLong failedRenewals = new AtomicLong();
  final AtomicLong fullTickWaits = new AtomicLong();
  private final AtomicLong clockSteps = new AtomicLong();
  private final AtomicLong wallMinusSteady = new AtomicLong(UNSEEN);

  /** Counts a jump, if the wall clock has jumped since the previous call of this method. */
  void observe(Now now) {
    long before = wallMinusSteady.getAndSet(now.wallMinusSteady());
    if (before != UNSEEN && Math.abs(now.wallMinusSteady() - before) >= LEAST_COUNTED_JUMP) {
      clockSteps.incrementAndGet();
    }
  }

  Status.Counts counts() {
    return new Status.Counts(
        claims.get(),
        lostLeases.get(),
        lostRecords.get(),
        failedRenewals.get(),
        clockSteps.get(),
        fullTickWaits.get());
  }
}
