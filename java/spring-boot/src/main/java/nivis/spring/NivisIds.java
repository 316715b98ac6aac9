package nivis.spring;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.LongSupplier;

/**
 * The running application's IDs, for code outside of Spring beans. {@link #nextId} replaces
 * Hutool's {@code IdUtil.getSnowflakeNextId()}.
 *
 * <pre>{@code
 * long id = NivisIds.nextId();
 * }</pre>
 *
 * <p>If a JVM has several applications, as in tests, the ID comes from the open application that
 * started last.
 */
public final class NivisIds {
  /** The applications of this JVM. The application that started last comes first. */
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

  /**
   * Returns an ID of the running application, or of {@code otherwise} if no application is running.
   * So another library's static method still works without Spring.
   */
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

  /**
   * Forgets a closed application, unless the JVM is shutting down. During shutdown, a thread that
   * still asks for an ID must get an error. The thread must not fall back to another library's
   * generator, whose node has no lease.
   */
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
