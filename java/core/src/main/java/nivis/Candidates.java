package nivis;

import java.util.List;
import java.util.stream.LongStream;

/**
 * The nodes of a pool that a holder may claim. Most are <em>usual</em> nodes, which a holder tries
 * before all others.
 */
final class Candidates {
  /**
   * Claims choose among at most this many nodes, so that a huge pool does not fill the table with
   * records.
   */
  static final int MOST = 1024;

  /**
   * One node in this many, at the top of a pool, is used last. Those nodes therefore stay free for
   * back-fills.
   */
  private static final int TOP_SHARE = 16;

  /**
   * A large pool uses the nodes below this number last, since other ID generators use those nodes
   * by default.
   */
  private static final long LOW_NODES = 32;

  final Lanes lanes;

  /** The nodes that are used first, ascending. */
  final List<Long> usual;

  private final Request request;
  private final long leastRank;
  private final long own;

  /**
   * @param leastRank the lowest {@link Layout#rankOf} that a node may have; on a node of a lower
   *     rank, the holder's new IDs would be smaller than its old IDs
   * @param own the node that the holder moves away from, or -1
   */
  Candidates(Request request, Lanes lanes, long leastRank, long own) {
    this.request = request;
    this.lanes = lanes;
    this.leastRank = leastRank;
    this.own = own;
    List<Long> nodes = allowed().limit(MOST).boxed().toList();
    usual =
        nodes.subList(0, nodes.size() - nodes.size() / TOP_SHARE).stream()
            .filter(node -> node >= LOW_NODES || !lanes.isLarge())
            .toList();
  }

  /** The nodes that the holder may claim, in ascending order. */
  LongStream allowed() {
    return LongStream.rangeClosed(request.first(), request.last())
        .filter(node -> request.layout().rankOf(node) >= leastRank && node != own);
  }

  /** All allowed nodes, with the usual ones first. */
  LongStream inOrder() {
    return LongStream.concat(
        usual.stream().mapToLong(Long::longValue), allowed().filter(node -> !isUsual(node)));
  }

  boolean isUsual(long node) {
    return !usual.isEmpty() && usual.get(0) <= node && node <= usual.get(usual.size() - 1);
  }

  /** The usual nodes that have their turn at {@code time}; see {@link Lanes#TURN}. */
  List<Long> openAt(long time) {
    return usual.stream().filter(node -> lanes.isOpen(node, time)).toList();
  }
}
