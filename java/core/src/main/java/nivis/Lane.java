package nivis;

import java.util.function.LongPredicate;

/** Which nodes a claim prefers. */
enum Lane {
  MAIN,
  SPARE,
  /** After two changes close together, forgotten holders may be anywhere. */
  BOTH;

  private static final long LONGEST_RUN = 32;

  /** A test of whether a node is in this lane. */
  LongPredicate test(Request request) {
    if (this == BOTH || request.first() == request.last()) {
      return node -> true;
    }
    // Where the node is the top field, a holder can only move up, so the other lane must be close.
    long run = request.layout().isRanked() ? 1 : runOf(request.first(), request.last() + 1);
    return node -> (node / run % 2 == 1) == (this == MAIN);
  }

  /**
   * The lanes take turns in runs of nodes. This is the longest that gives each half of the pool.
   */
  private static long runOf(long first, long end) {
    long run = LONGEST_RUN;
    while (run > 1
        && Math.abs(2 * (mainBelow(end, run) - mainBelow(first, run)) - (end - first)) > 1) {
      run /= 2;
    }
    return run;
  }

  private static long mainBelow(long end, long run) {
    return end / (2 * run) * run + Math.max(0, end % (2 * run) - run);
  }
}
