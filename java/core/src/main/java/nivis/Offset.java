package nivis;

import java.util.concurrent.atomic.AtomicLong;

/**
 * A line that passes through the latest time reached, and climbs at three quarters of steady time.
 * A healthy wall clock is always above it. After a clock rollback, IDs follow the line until the
 * clock has caught up. It is only ever lifted to a time, so threads cannot count a rollback twice.
 */
final class Offset {
  /** The line's height at steady time zero. */
  private final AtomicLong base = new AtomicLong(Long.MIN_VALUE / 2);

  /**
   * Steady time must be read after the time, so that a delay makes the line too low, and never too
   * high.
   */
  void reach(long time, long steady) {
    long wanted = time - slowed(steady);
    long old = base.get();
    while (old < wanted && !base.compareAndSet(old, wanted)) {
      old = base.get();
    }
  }

  long at(long steady) {
    return base.get() + slowed(steady);
  }

  private static long slowed(long steady) {
    return steady * 3 / 4;
  }
}
