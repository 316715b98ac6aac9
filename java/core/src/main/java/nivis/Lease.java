package nivis;

import nivis.NivisException.Kind;

/** The generator's end of the thread that keeps its lease: start it, ask it, stop it. */
final class Lease {
  /** How long a claim may take, even while the database makes progress. */
  private static final long CLAIM_SECONDS = 180;

  /** One call under way, and then the release. */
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

  /** The engine must be closed first. */
  void awaitRelease() {
    try {
      await(runner.released, RELEASE_SECONDS, "released");
    } finally {
      // This ends a wait for a pooled connection.
      thread.interrupt();
      Threads.join(thread, Micros.SECOND);
    }
  }

  /** Null if all is well. */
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
