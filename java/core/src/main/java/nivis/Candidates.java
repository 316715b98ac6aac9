package nivis;

import java.util.List;
import java.util.stream.LongStream;

/**
 * The nodes of the pool that a holder may move to.
 *
 * @param leastRank a lower one would make its IDs fall
 * @param own the node that it moves away from, or -1
 */
record Candidates(Request request, long leastRank, long own) {
  /** Random places lie among this many, so that a huge pool does not fill the table. */
  static final int MOST = 1024;

  /** One node in this many, at the top of a pool, is used last, and so remains for back-fills. */
  private static final int TOP_SHARE = 16;

  /** Ascending. */
  LongStream all() {
    return LongStream.rangeClosed(request.first(), request.last())
        .filter(node -> request.layout().rankOf(node) >= leastRank && node != own);
  }

  /** Those below the top of the pool. */
  List<Long> usual() {
    List<Long> nodes = all().limit(MOST).boxed().toList();
    return nodes.subList(0, nodes.size() - nodes.size() / TOP_SHARE);
  }
}
