package nivis;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * Arithmetic on microseconds. Results saturate, so that no value from a record or a clock can cause
 * an overflow.
 */
final class Micros {
  static final long MILLI = 1_000;
  static final long SECOND = 1_000_000;

  /** The start of the year 10000. */
  static final long END_OF_TIME = 253_402_300_800L * SECOND;

  private Micros() {}

  static long add(long a, long b) {
    long sum = a + b;
    return ((a ^ sum) & (b ^ sum)) < 0 ? limit(a < 0) : sum;
  }

  static long subtract(long a, long b) {
    long difference = a - b;
    return ((a ^ b) & (a ^ difference)) < 0 ? limit(a < 0) : difference;
  }

  static long multiply(long a, long b) {
    long high = Math.multiplyHigh(a, b);
    return high == (a * b) >> 63 ? a * b : limit(high < 0);
  }

  static long upToMillis(long time) {
    return multiply(Math.floorDiv(add(time, MILLI - 1), MILLI), MILLI);
  }

  /** The time in Unix microseconds, rounded up. */
  static long of(Instant time) {
    return add(multiply(time.getEpochSecond(), SECOND), (time.getNano() + 999) / 1_000);
  }

  static Instant toInstant(long time) {
    return Instant.EPOCH.plus(time, ChronoUnit.MICROS);
  }

  private static long limit(boolean isNegative) {
    return isNegative ? Long.MIN_VALUE : Long.MAX_VALUE;
  }
}
