package nivis;

/**
 * Counts the <em>crowd</em>: the processes that start on an overloaded server, soon after a {@link
 * Change}.
 *
 * <p>Such a server cannot renew hundreds of short leases. So a claimant that finds no spare node in
 * its turn first writes a placeholder: a claim that needs no renewals, and that the generator does
 * not use yet. The generator uses the placeholder only if the crowd is too large for the safe
 * nodes. In a smaller crowd, the claimant gives the placeholder back and takes a safe node.
 */
final class Crowd {
  /** How often a claimant counts. Each count reads all records. */
  static final long COUNT_EVERY = 20 * Micros.SECOND;

  /**
   * If the crowd has gained fewer processes than this between two counts, the crowd is taken to
   * have stopped growing.
   */
  static final long LEAST_GROWTH = 20;

  /** The most processes for which the default pool has safe nodes. */
  private static final long LARGEST_SAFE = 200;

  private Crowd() {}

  static boolean isTooLargeForTheSafeNodes(long size, Request request) {
    return size > Math.min(LARGEST_SAFE, (request.last() - request.first() + 1) / 5);
  }

  /** How many processes have a lease or a placeholder outside the main lane. */
  static long size(Candidates candidates, Contents contents) {
    return candidates.usual.stream()
        .filter(node -> candidates.lanes.laneOf(node) != Lane.MAIN && isAProcess(node, contents))
        .count();
  }

  private static boolean isAProcess(long node, Contents contents) {
    try {
      NodeRecord record = contents.record(node);
      return !record.isReserved()
          && record.token() != null
          && !record.token().isOfAnExtraNode()
          && record.ceiling() > contents.clock();
    } catch (NivisException damaged) {
      return false;
    }
  }
}
