package nivis;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * How a claim or a release has ended. Waiting for a {@code CompletableFuture} can make the caller's
 * pool start a thread, which would keep an undeployed application's classes alive.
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
   * Says whether it has succeeded in time. Its error is made anew, so that it has the caller's
   * stack.
   */
  boolean await(long seconds) throws InterruptedException {
    boolean hasEnded = ended.await(seconds, TimeUnit.SECONDS);
    if (error != null) {
      throw error.kind.because(error.getMessage());
    }
    return hasEnded;
  }
}
