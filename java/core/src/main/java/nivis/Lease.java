package nivis;

import nivis.NivisException.Kind;

/**
 * The generator's handle on the thread that keeps its lease. The handle starts the thread, asks it
 * for problems, and waits for the claim and the release.
 */
final class Lease {
  /** How long a claim may take, even while the database makes progress. */
  private static final long CLAIM_SECONDS = 180;

  /**
   * How long a release may take. The time covers one database call that is under way, and then the
   * release itself.
   */
  private static final long RELEASE_SECONDS = 5;

  private final Runner runner;
  private final Database database;
  private final Thread thread;

  Lease(Runner runner, Database database, boolean isAwaited) {
    this.runner = runner;
    this.database = database;
    thread = Threads.start("nivis-lease", () -> runner.run(isAwaited));
  }

  void awaitClaim() {
    await(runner.claimed, CLAIM_SECONDS, "claimed");
  }

  /** Waits until the lease thread has given the node back. The engine must be closed first. */
  void awaitRelease() {
    try {
      await(runner.released, RELEASE_SECONDS, "released");
    } finally {
      // The interrupt ends the lease thread's wait for a pooled connection, if it is waiting.
      thread.interrupt();
      Threads.join(thread, Micros.SECOND);
    }
  }

  /** What is wrong with the lease or the database; null if nothing is. */
  String problem() {
    return runner.problem();
  }

  /** How much longer than usual a call should wait, because the database is far away. */
  long recoveryTime() {
    return database.recoveryTime();
  }

  private void await(Outcome result, long seconds, String what) {
    try {
      if (result.await(seconds)) {
        return;
      }
      String problem = problem();
      throw Kind.STORE_UNAVAILABLE.because(
          "the lease was not "
              + what
              + " within "
              + seconds
              + " s"
              + (problem == null ? "" : ": " + problem));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Kind.STORE_UNAVAILABLE.because(
          "this thread was interrupted before the lease was " + what);
    }
  }
}
