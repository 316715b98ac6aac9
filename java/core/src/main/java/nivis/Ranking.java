package nivis;

import java.util.Comparator;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * How safe each free node is for one claim at one moment, and how long the claim must wait for the
 * node.
 */
final class Ranking {
  /** A short lease is of use only if IDs are at most this far ahead of the store's clock. */
  static final long FURTHEST_FOR_A_SHORT_LEASE = 3 * Micros.SECOND;

  /** A read that takes this long counts as a sign of an overloaded store. */
  static final long SLOW_READ = 2 * Micros.SECOND;

  /** A short lease is of use only if the host's clock and the store's are this close. */
  private static final long CLOSE_CLOCKS = 2 * Micros.SECOND;

  /** The host's clock is read before the store's, so the host may seem this far behind. */
  private static final long FURTHEST_BEHIND = CLOSE_CLOCKS + SLOW_READ;

  /**
   * The short lane opens this long after a change. The extra second allows for a new primary whose
   * clock differs.
   */
  private static final long SHORT_LANE_OPENS = Lanes.SHORT_TERM + Micros.SECOND;

  /**
   * After a change, a claim waits this long, so that holders which check their records often can
   * write lost records again.
   */
  private static final long TIME_TO_WRITE_AGAIN = 3 * Holder.CHECK_EVERY;

  /**
   * After this many lost races, a claimant leaves the few nodes that have their turn to other
   * claimants.
   */
  private static final int MOST_RACES_FOR_A_TURN = 5;

  /** How safe a free node is. The safest rank comes first. */
  enum Rank {
    /**
     * A node of the main lane. After a change, a spare node instead, which in a large pool must
     * have its turn.
     */
    BEST,
    SHORT_LEASE,
    OUT_OF_TURN,
    SPARE_WITHOUT_LIMIT,
    SHORT_LANE_WITHOUT_LIMIT,
    OTHER_LANE,
    UNUSUAL
  }

  /** Where the claim should look now. */
  final Search.Aim aim;

  final boolean canUseAShortLease;

  /** Whether a short lease would reach further than the generator's present lease. */
  final boolean endsBeforeAShortLease;

  /** Whether this is a process's first claim, and the store is overloaded. */
  private final boolean isInASlowCrowd;

  private final Candidates candidates;
  private final Lanes lanes;
  private final Changes changes;
  private final Contents contents;
  private final Now now;
  private final LongUnaryOperator firstCeiling;

  /**
   * @param leastCeiling a short lease is taken only if it would end after this time. So a holder
   *     that can keep its node does not move to a lease that ends sooner.
   * @param firstCeiling takes a node's floor, and gives the ceiling that a new lease without a
   *     limit would have
   */
  Ranking(
      Candidates candidates,
      Changes changes,
      Contents contents,
      Now now,
      long leastCeiling,
      boolean isStoreSlow,
      boolean isFirstClaim,
      LongUnaryOperator firstCeiling) {
    this.candidates = candidates;
    this.changes = changes;
    this.contents = contents;
    this.now = now;
    this.firstCeiling = firstCeiling;
    lanes = candidates.lanes;
    boolean isMain = !(changes.isRecent() && lanes.hasSeveralNodes());
    aim = new Search.Aim(isMain, !isMain && lanes.isLarge() ? Long.valueOf(earlierClock()) : null);
    endsBeforeAShortLease = leastCeiling < contents.clock() + Lanes.SHORT_TERM;
    isInASlowCrowd = isStoreSlow && isFirstClaim;
    canUseAShortLease =
        now.wall() <= contents.clock() + CLOSE_CLOCKS
            && (isStoreSlow || contents.clock() <= now.wall() + FURTHEST_BEHIND)
            && !isInASlowCrowd
            && now.reached() <= contents.clock() + FURTHEST_FOR_A_SHORT_LEASE
            && endsBeforeAShortLease;
  }

  Rank rankOf(long node) {
    Lane lane = lanes.laneOf(node);
    if (lanes.isLarge() && !candidates.isUsual(node)) {
      return Rank.UNUSUAL;
    }
    if (lane == Lane.MAIN) {
      return aim.isMain() ? Rank.BEST : Rank.OTHER_LANE;
    }
    if (lane == Lane.SHORT) {
      boolean fits = floorOf(node) <= contents.clock() + FURTHEST_FOR_A_SHORT_LEASE;
      return !aim.isMain() && canUseAShortLease && fits
          ? Rank.SHORT_LEASE
          : Rank.SHORT_LANE_WITHOUT_LIMIT;
    }
    if (!aim.isMain() && (aim.turnsAt() == null || isOpen(node))) {
      return Rank.BEST;
    }
    if (untilItsNextTurn(node).isATurn()) {
      return Rank.OUT_OF_TURN;
    }
    return lanes.isLarge() ? Rank.SPARE_WITHOUT_LIMIT : Rank.OTHER_LANE;
  }

  /** Whether a claim on this node must count the crowd before the generator uses the node. */
  boolean needsAPlaceholder(long node) {
    return isInASlowCrowd && aim.turnsAt() != null && rankOf(node) != Rank.BEST;
  }

  /** The limit of a lease on this node. */
  Limit limitOf(long node) {
    return rankOf(node) == Rank.SHORT_LEASE ? Limit.SHORT_TERM : untilItsNextTurn(node);
  }

  /**
   * Chooses the node to claim from {@code nodes}, which must not be empty. Among nodes that have
   * their turn, the node whose turn began first is preferred. That turn ends soonest, and after the
   * turn no later claim can collide with this claim.
   */
  long best(List<Long> nodes, Search search) {
    int mostRaces = canUseAShortLease ? MOST_RACES_FOR_A_TURN : 1;
    boolean givesWay = aim.turnsAt() != null && search.lostRaces() >= mostRaces;
    List<Long> sorted =
        nodes.stream()
            .map(node -> new Ranked(node, rankOf(node), waitFor(node, search) > 0))
            .sorted(
                Comparator.comparing((Ranked it) -> givesWay && it.rank == Rank.BEST)
                    .thenComparing(Ranked::rank)
                    .thenComparing(Ranked::mustWait)
                    .thenComparingLong(it -> turnOf(it.node))
                    .thenComparing(it -> search.atRandom() && !candidates.isUsual(it.node))
                    .thenComparingLong(it -> placeOf(it.node, search)))
            .map(Ranked::node)
            .toList();
    // Claimants that have lost a race choose at random, among four times as many nodes after each
    // lost race.
    return sorted.stream()
        .limit(1L << (2 * Math.min(search.lostRaces(), MOST_RACES_FOR_A_TURN)))
        .takeWhile(node -> isOpen(node) && waitFor(node, search) == 0)
        .min(Comparator.comparingLong(search::placeOf))
        .orElse(sorted.get(0));
  }

  private record Ranked(long node, Rank rank, boolean mustWait) {}

  /** How long until the node may be claimed, or until it is worth looking for another node. */
  long waitFor(long node, Search search) {
    long change = changes.overBy();
    // If the node's turn began after the change, the store cannot have forgotten a claim from that
    // turn.
    if (!changes.isRecent() || turnOf(node) > change) {
      return 0;
    }
    long store = contents.clock();
    long forHolders = Math.max(0, change + TIME_TO_WRITE_AGAIN - store);
    if (isOpen(node) && forHolders > 0 && search.lostRaces() == 0) {
      return Math.min(forHolders, timeToANewTurn(change));
    }
    if (lanes.laneOf(node) == Lane.SHORT) {
      long ownTime = Math.max(store - FURTHEST_BEHIND, earlierClock());
      return Math.max(0, change + SHORT_LANE_OPENS - ownTime);
    }
    return lanes.hasSeveralNodes() ? forHolders : 0;
  }

  /**
   * A node's place in the order of preference. In a random search, nodes that are not among the
   * usual nodes stay in ascending order, until the claimant has lost a race.
   */
  private long placeOf(long node, Search search) {
    if (!search.atRandom()) {
      return 0;
    }
    return !candidates.isUsual(node) && search.lostRaces() == 0 ? node : search.placeOf(node);
  }

  /** How long until some spare node begins a turn that is later than the change. */
  private long timeToANewTurn(long change) {
    long time = aim.turnsAt();
    return candidates.usual.stream()
        .filter(lanes::hasTurns)
        .mapToLong(node -> lanes.latestTurn(node, Math.max(time, change)) + Lanes.ROUND - time)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /**
   * The limit that ends a lease at the node's next turn. There is no limit if the node has no
   * turns, or if even the first lease would not end before the next turn.
   */
  private Limit untilItsNextTurn(long node) {
    long next = lanes.latestTurn(node, earlierClock()) + Lanes.ROUND;
    boolean fits = lanes.hasTurns(node) && firstCeiling.applyAsLong(floorOf(node)) < next;
    return fits ? new Limit(next, false) : Limit.NONE;
  }

  private boolean isOpen(long node) {
    return aim.turnsAt() != null && lanes.isOpen(node, aim.turnsAt());
  }

  /**
   * The start of the node's present turn, or {@code Long.MIN_VALUE} if the node does not have its
   * turn.
   */
  private long turnOf(long node) {
    return isOpen(node) ? lanes.latestTurn(node, aim.turnsAt()) : Long.MIN_VALUE;
  }

  private long floorOf(long node) {
    return contents.record(node).ceiling();
  }

  private long earlierClock() {
    return Math.min(contents.clock(), now.wall());
  }
}
