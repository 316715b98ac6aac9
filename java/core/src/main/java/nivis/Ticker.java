package nivis;

import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread behind the cached clock. At the end of each millisecond, the thread makes the engine's
 * next call read the clocks. The thread sleeps while nobody asks for IDs.
 */
final class Ticker {
  /**
   * The thread keeps running for this many milliseconds after the last call, so that callers seldom
   * have to wake the thread.
   */
  private static final int IDLE_MILLIS = 100;

  private Ticker() {}

  static void run(Engine engine) {
    int idle = IDLE_MILLIS;
    while (!engine.isOver()) {
      Threads.ignoreInterrupt();
      Instant now = Instant.now();
      idle = engine.expireOtherThan(now.toEpochMilli()) ? 0 : Math.min(idle + 1, IDLE_MILLIS);
      if (idle == IDLE_MILLIS) {
        engine.awaitACall(Threads.LONGEST_NAP * 1_000);
      } else {
        LockSupport.parkNanos(1_000_000 - now.getNano() % 1_000_000);
      }
    }
  }
}
