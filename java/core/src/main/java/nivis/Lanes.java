package nivis;

/** How one pool is divided into lanes, and when each spare node has its turn. */
final class Lanes {
  /** The longest lease in the short lane, by the store's clock. */
  static final long SHORT_TERM = 10 * Micros.SECOND;

  /**
   * The length of a <em>turn</em>: the time in which a spare node is open to claims. Each spare
   * node has one turn in each {@link #ROUND}.
   */
  static final long TURN = 30 * Micros.SECOND;

  static final long ROUND = 640 * Micros.SECOND;

  private static final long LONGEST_RUN = 32;

  /** From this many nodes on, a pool nearly always has a spare node that is in its turn. */
  private static final long LARGE_POOL = 128;

  private static final long LEAST_POOL_WITH_A_SHORT_LANE = 16;

  private final long size;

  /** The lanes alternate in runs of this many nodes. */
  private final long run;

  /** Whether the layout lets generators of the Rust crate take extra nodes under load. */
  private final boolean isFitToGrow;

  Lanes(Request request) {
    size = request.last() - request.first() + 1;
    // If the node is the layout's top field, a holder can only move to a higher node. The lanes
    // then alternate node by node, so that each lane has a node close above the holder's node.
    run = request.layout().isRanked() ? 1 : runOf(request.first(), request.last() + 1);
    isFitToGrow = request.layout().hasNodeBetweenTimeAndSequence();
  }

  boolean isLarge() {
    return size >= LARGE_POOL;
  }

  boolean hasSeveralNodes() {
    return size > 1;
  }

  Lane laneOf(long node) {
    long place = node / run % 4;
    if (size == 1) {
      return Lane.MAIN;
    }
    if (place % 2 == 1) {
      return place == 3 && isLarge() ? Lane.SHORT : Lane.MAIN;
    }
    boolean isShared = !isLarge() && isFitToGrow && size >= LEAST_POOL_WITH_A_SHORT_LANE;
    return isShared && placeInEvenRuns(node) % 2 == 1 ? Lane.SHORT : Lane.SPARE;
  }

  /**
   * The start of a spare node's latest turn that begins at or before {@code time}. Multiples of the
   * golden ratio spread the turns evenly over the round.
   */
  long latestTurn(long node, long time) {
    long fraction = placeInEvenRuns(node) * 0x9E37_79B9_7F4A_7C15L >>> 32;
    long first = (fraction * (ROUND / Micros.MILLI) >> 32) * Micros.MILLI;
    return time - Math.floorMod(time - first, ROUND);
  }

  /** Whether the node has its turn at {@code time}. */
  boolean isOpen(long node, long time) {
    return hasTurns(node) && time - latestTurn(node, time) < TURN;
  }

  boolean hasTurns(long node) {
    return isLarge() && laneOf(node) == Lane.SPARE;
  }

  private long placeInEvenRuns(long node) {
    return node / (2 * run) * run + node % run;
  }

  /**
   * The longest run, up to {@link #LONGEST_RUN}, for which the odd-numbered runs hold half of the
   * pool's nodes.
   */
  private static long runOf(long first, long end) {
    long run = LONGEST_RUN;
    while (run > 1
        && Math.abs(2 * (oddBelow(end, run) - oddBelow(first, run)) - (end - first)) > 1) {
      run /= 2;
    }
    return run;
  }

  private static long oddBelow(long end, long run) {
    return end / (2 * run) * run + Math.max(0, end % (2 * run) - run);
  }
}
