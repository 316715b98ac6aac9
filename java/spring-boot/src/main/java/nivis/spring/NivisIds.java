package nivis.spring;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.LongSupplier;

/**
 * The running application's IDs, for code that is no bean. It replaces Hutool's {@code
 * IdUtil.getSnowflakeNextId()}.
 *
 * <pre>{@code
 * long id = NivisIds.nextId();
 * }</pre>
 *
 * <p>Where a JVM has several applications, as in tests, the latest one that is open makes the ID.
 */
public final class NivisIds {
  /** The latest is first. */
  private static final Deque<ApplicationIds> RUNNING = new ConcurrentLinkedDeque<>();

  private NivisIds() {}

  /**
   * The same as {@link nivis.Nivis#nextId} of the application's bean; see {@link NivisIds} for an
   * example.
   *
   * @throws IllegalStateException if no application is running
   */
  public static long nextId() {
    return nextIdOr(
        () -> {
          throw new IllegalStateException(
              "NivisIds needs a running Spring application with nivis; elsewhere, build a Nivis");
        });
  }

  /** For another library's static call, which works as before while no application is running. */
  static long nextIdOr(LongSupplier otherwise) {
    LongSupplier chosen = otherwise;
    for (ApplicationIds application : RUNNING) {
      chosen = application;
      if (!application.isClosed()) {
        break;
      }
    }
    return chosen.getAsLong();
  }

  static void add(ApplicationIds application) {
    RUNNING.addFirst(application);
  }

  /** While the JVM ends, a late thread must get an error, and no ID of a node without a lease. */
  static void remove(ApplicationIds application) {
    if (!isTheJvmEnding()) {
      RUNNING.remove(application);
    }
  }

  private static boolean isTheJvmEnding() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException e) {
      return true;
    }
  }
}
