package nivis;

import java.util.concurrent.locks.LockSupport;

/** The generator's own threads. */
final class Threads {
  /**
   * The generator's threads sleep at most this long. Then they look at the clocks, and check
   * whether the generator has been garbage collected.
   */
  static final long LONGEST_NAP = Micros.SECOND;

  private Threads() {}

  /**
   * Starts a thread that does not keep the JVM alive. The thread inherits neither the caller's
   * class loader nor its thread-local values, such as a tenant or a transaction.
   */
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

  /**
   * Clears the current thread's interrupt. The generator's threads end only when the generator
   * closes, and a thread that stayed interrupted could not sleep.
   */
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
