package nivis;

/**
 * How long a database call may take, and how soon a failed call is tried again. A slow server gets
 * fewer calls, and more time for each, since a call that is cut off wastes the work that the server
 * has done for it.
 */
final class Pace {
  private static final long SHORTEST_TIMEOUT = 2 * Micros.SECOND;
  private static final long FIRST_RETRY = 25 * Micros.MILLI;

  /** The first pause after another writer was first: about one round trip. */
  private static final long FIRST_RETRY_AFTER_A_RACE = 2 * Micros.MILLI;

  /**
   * The longest pause between tries while the lease has run out or nearly so, and callers may be
   * waiting. {@link #LONGEST_RETRY} applies while much of the lease is left, or the server is slow.
   */
  private static final long LONGEST_URGENT_RETRY = Micros.SECOND;

  private static final long LONGEST_RETRY = 10 * Micros.SECOND;

  private long timeout = SHORTEST_TIMEOUT;
  private long longestTimeout = 32 * Micros.SECOND;
  private int failures;
  private int lostRaces;
  private boolean isBusy;

  /** The pause that the server needs after the latest failure, if the server was busy. */
  private long rest;

  long timeout() {
    return timeout;
  }

  /**
   * Notes that a claim, renewal or release is complete. From now on, the time limit of a call grows
   * only to a small part of the term, so that one unanswered call cannot use up the lease.
   */
  void reachedTheGoal(long term) {
    lostRaces = 0;
    longestTimeout = Math.min(longestTimeout, Math.max(term / 8, timeout));
  }

  void answered(long took) {
    failures = 0;
    isBusy = false;
    if (took < timeout / 8) {
      timeout = Math.max(SHORTEST_TIMEOUT, timeout / 2);
    }
  }

  void failed(long took, boolean wasBusy) {
    boolean timedOut = took >= timeout;
    failures++;
    isBusy = wasBusy;
    rest = timedOut ? took : 4 * took;
    if (isBusy && timedOut) {
      timeout = Math.min(longestTimeout, 2 * timeout);
    }
  }

  /** Counts a race that another writer has won, and returns how many races were lost in a row. */
  int lostARace() {
    return ++lostRaces;
  }

  /**
   * For how long failures like the latest failure are worth another try. The time covers the
   * election of a new primary; or, on a busy server, the start of many processes at once.
   */
  long retryTime() {
    return isBusy ? 100 * Micros.SECOND : 1500 * Micros.MILLI;
  }

  long pauseAfterFailure(long leaseLeft, long random) {
    long longest = Math.max(LONGEST_URGENT_RETRY, Math.min(leaseLeft / 8, LONGEST_RETRY));
    long slow = isBusy && longestTimeout > SHORTEST_TIMEOUT ? Math.min(rest, LONGEST_RETRY) : 0;
    // A short lease must have room for several tries.
    slow = leaseLeft > 0 ? Math.min(slow, leaseLeft / 4) : slow;
    return spread(Math.max(Math.min(doubled(FIRST_RETRY, failures), longest), slow), random);
  }

  long pauseAfterLostRace(long random) {
    return spread(
        Math.min(doubled(FIRST_RETRY_AFTER_A_RACE, lostRaces), LONGEST_URGENT_RETRY), random);
  }

  private static long doubled(long first, int count) {
    return first << Math.min(Math.max(count - 1, 0), 20);
  }

  /**
   * Makes half of a pause random, so that many processes do not all try again at the same moment.
   */
  private static long spread(long pause, long random) {
    return pause / 2 + pause / 2 * (random & 255) / 255;
  }
}
