package nivis;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * How a claim or a release has ended. This class is used in place of {@code CompletableFuture}: a
 * wait for such a future can make the caller's thread pool start a thread, and that thread would
 * keep an undeployed application's classes in memory.
 */
final class Outcome {
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile NivisException error;

  void succeed() {
    ended.countDown();
  }

  void fail(NivisException cause) {
    error = cause;
    ended.countDown();
  }

  /**
   * Returns true if the claim or release succeeds in time, and false if the time runs out. If the
   * claim or release has failed, throws a copy of the error, so that the stack trace is the
   * caller's.
   */
  boolean await(long seconds) throws InterruptedException {
    boolean hasEnded = ended.await(seconds, TimeUnit.SECONDS);
    if (error != null) {
      throw error.kind.because(error.getMessage());
    }
    return hasEnded;
  }
}
