package nivis;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/**
 * How far the search for a free node has got. A search reads a few nodes first, and reads all
 * records only if none of those nodes is free.
 *
 * @param atRandom whether free nodes are taken in random order, and not lowest first
 */
record Search(Stage stage, long random, boolean atRandom, int lostRaces, Aim aim) {
  private static final int FIRST_NODES = 32;

  /**
   * If a lane is three quarters full, a sample of this many nodes has a free node 99 times in 100.
   */
  private static final int SAMPLED_NODES = 16;

  /** A read takes time, so it also covers the nodes whose turn begins this much later. */
  private static final long LOOK_AHEAD = 2 * Micros.SECOND;

  enum Stage {
    FIRST,
    SAMPLE,
    EVERYTHING
  }

  /**
   * Where a claim looks.
   *
   * @param isMain whether the claim looks at the main lane, or at the other lanes
   * @param turnsAt if not null, the claim also reads the spare nodes that have their turn at this
   *     time
   */
  record Aim(boolean isMain, Long turnsAt) {}

  static Search inOrder(Aim aim) {
    return new Search(Stage.FIRST, 0, false, 0, aim);
  }

  static Search atRandom(long random, Aim aim) {
    return new Search(Stage.SAMPLE, random, true, 0, aim);
  }

  Search afterLostRace(long newRandom) {
    return new Search(Stage.SAMPLE, newRandom, true, lostRaces + 1, aim);
  }

  Search aimed(Aim newAim) {
    return new Search(stage, random, atRandom, lostRaces, newAim);
  }

  /** The next, wider search, after this search has found no free node. */
  Search widened(long newRandom, boolean hasMetAReservation) {
    // If the first nodes are all held, many processes may be claiming, so a random sample comes
    // next. Reserved nodes are no sign of that, so after them the search reads all records.
    boolean isACrowd = stage == Stage.FIRST && !hasMetAReservation;
    return new Search(
        isACrowd ? Stage.SAMPLE : Stage.EVERYTHING, newRandom, atRandom, lostRaces, aim);
  }

  /** The nodes whose records are read, in the order of preference; null for all records. */
  List<Long> nodesToRead(Candidates candidates) {
    if (stage == Stage.EVERYTHING) {
      return null;
    }
    LongPredicate isInLane = node -> (candidates.lanes.laneOf(node) == Lane.MAIN) == aim.isMain;
    Stream<Long> nodes =
        stage == Stage.FIRST
            ? candidates.inOrder().filter(isInLane).limit(FIRST_NODES).boxed()
            : candidates.usual.stream()
                .filter(isInLane::test)
                .sorted(Comparator.comparingLong(this::placeOf))
                .limit(aim.isMain ? SAMPLED_NODES : 2 * SAMPLED_NODES);
    Stream<Long> open =
        Stream.ofNullable(aim.turnsAt)
            .flatMap(time -> Stream.of(time, time + LOOK_AHEAD))
            .flatMap(time -> candidates.openAt(time).stream());
    return Stream.concat(nodes, open).distinct().toList();
  }

  /**
   * Where a node comes in this search's random order. The top bit is flipped, so that a signed
   * comparison gives the order of the unsigned hashes.
   */
  long placeOf(long node) {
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
