package nivis;

import java.util.concurrent.locks.LockSupport;

/** The generator's own threads. */
final class Threads {
  /** They look at the clocks, and whether the generator is garbage, at least this often. */
  static final long LONGEST_NAP = Micros.SECOND;

  private Threads() {}

  /** It keeps no JVM alive, and inherits no tenant, transaction or class loader from its caller. */
  static Thread start(String name, Runnable work) {
    Thread thread = new Thread(null, work, name, 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(Threads.class.getClassLoader());
    thread.start();
    return thread;
  }

  /** Sleeps for all of this time, even if the thread is woken. */
  static void sleep(long micros) {
    long end = System.nanoTime() + micros * 1_000;
    for (long left = micros * 1_000; left > 0; left = end - System.nanoTime()) {
      ignoreInterrupt();
      LockSupport.parkNanos(left);
    }
  }

  /** Only closing ends these threads, and one that stayed interrupted could not sleep. */
  static void ignoreInterrupt() {
    Thread.interrupted();
  }

  /** Waits for a thread to end. An interrupt ends the wait, and is kept for the caller. */
  static void join(Thread thread, long micros) {
    try {
      thread.join(micros / Micros.MILLI);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
