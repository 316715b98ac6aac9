package nivis;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * How far the search for a free node has got. It reads a few nodes, and all records only if none of
 * those is free.
 *
 * @param atRandom whether any free node is as good as the first
 * @param lane the lane to read
 */
record Search(Stage stage, long random, boolean atRandom, boolean lostARace, Lane lane) {
  private static final int FIRST_NODES = 32;

  /** In a lane that is three quarters full, this many hold a free one 99 times in 100. */
  private static final int SAMPLED_NODES = 16;

  enum Stage {
    FIRST,
    SAMPLE,
    EVERYTHING
  }

  static Search inOrder(Lane lane) {
    return new Search(Stage.FIRST, 0, false, false, lane);
  }

  static Search atRandom(long random, Lane lane) {
    return new Search(Stage.SAMPLE, random, true, false, lane);
  }

  static Search afterLostRace(long random, Lane lane) {
    return new Search(Stage.SAMPLE, random, true, true, lane);
  }

  Search inLane(Lane other) {
    return new Search(stage, random, atRandom, lostARace, other);
  }

  /** The search after this one has found nothing in the lane that the claim needs. */
  Search widened(long newRandom, Lane needed, Survey survey) {
    boolean sampleNext =
        switch (stage) {
          // Reserved nodes do not show a crowd.
          case FIRST -> !survey.hasAReservedNode();
          // It was read before the lane was known, and the pool has room.
          case SAMPLE -> needed != lane && survey.hasAFreeNode();
          case EVERYTHING -> false;
        };
    return new Search(
        sampleNext ? Stage.SAMPLE : Stage.EVERYTHING, newRandom, atRandom, lostARace, needed);
  }

  /** In the order of preference; null for all. */
  List<Long> nodesToRead(Candidates candidates) {
    LongPredicate isInLane = lane.test(candidates.request());
    return switch (stage) {
      case FIRST -> candidates.all().filter(isInLane).limit(FIRST_NODES).boxed().toList();
      case SAMPLE ->
          candidates.usual().stream()
              .filter(isInLane::test)
              .sorted(Comparator.comparingLong(this::placeOf))
              .limit(SAMPLED_NODES)
              .toList();
      case EVERYTHING -> null;
    };
  }

  /** Those at the top of the pool stay last, and in order unless others are racing for them. */
  List<Long> ordered(List<Long> free, Candidates candidates) {
    List<Long> nodes = new ArrayList<>(free);
    if (atRandom) {
      long last = candidates.usual().stream().reduce((a, b) -> b).orElse(Long.MAX_VALUE);
      nodes.sort(
          Comparator.comparing((Long node) -> node > last)
              .thenComparingLong(node -> node > last && !lostARace ? node : placeOf(node)));
    }
    return nodes;
  }

  /**
   * Where a node comes in the random order. The top bit is turned, so that it sorts as unsigned.
   */
  private long placeOf(long node) {
    long hash =
        Records.hash(
            ByteBuffer.allocate(16)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(node)
                .putLong(random)
                .array());
    return ((hash ^ hash >>> 32) * 0x9E37_79B9_7F4A_7C15L) ^ Long.MIN_VALUE;
  }
}
