package nivis;

import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

/** The thread behind the cached clock. It ends each millisecond, and sleeps while nobody calls. */
final class Ticker {
  /**
   * For this many milliseconds after the last call it stays awake, which spares callers the waking.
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
