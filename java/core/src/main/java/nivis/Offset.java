package nivis;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps the generator's time moving forward after a clock rollback.
 *
 * <p>The offset is kept as a line that passes through the latest time reached, and rises at three
 * quarters of the speed of steady time. A healthy wall clock is always above the line. After a
 * rollback, IDs follow the line until the wall clock has caught up. A thread only raises the line
 * to a given time, and never adds to it, so two threads cannot count one rollback twice.
 */
final class Offset {
  /** The line's height at steady time zero. */
  private final AtomicLong base = new AtomicLong(Long.MIN_VALUE / 2);

  /**
   * Raises the line so that it passes through {@code time} at {@code steady}, unless the line is
   * higher already. The caller must read {@code steady} after {@code time}, so that a delay between
   * the two makes the line too low, and never too high.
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
