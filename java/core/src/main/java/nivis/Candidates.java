package nivis;

import java.util.List;
import java.util.stream.LongStream;

/** The nodes of its pool that a holder may claim, and those that it uses before all others. */
final class Candidates {
  /** Claims lie among this many, so that a huge pool does not fill the table. */
  static final int MOST = 1024;

  /** One node in this many, at the top of a pool, is used last, and so remains for back-fills. */
  private static final int TOP_SHARE = 16;

  /** A large pool uses the nodes below this last, since other generators have them by default. */
  private static final long LOW_NODES = 32;

  final Lanes lanes;

  /** The nodes that are used first, ascending. */
  final List<Long> usual;

  private final Request request;
  private final long leastRank;
  private final long own;

  /**
   * @param leastRank a node of a lower rank would make the holder's IDs fall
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

  /** Ascending. */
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

  /** The usual nodes whose turn it is at this time. */
  List<Long> openAt(long time) {
    return usual.stream().filter(node -> lanes.isOpen(node, time)).toList();
  }
}
