package nivis;

import java.util.Comparator;
import java.util.List;
import nivis.Ranking.Rank;

/**
 * Chooses which free node to claim, and how long to wait for that node.
 *
 * <p>After a {@link Change}, the store may have forgotten holders that still use their nodes. A
 * claim then takes a spare node that has its turn, or else a short lease. Only a claim that can
 * have neither takes a node that a forgotten holder might still use.
 */
final class Chooser {
  /** How often a claim looks for a node that it expects to become free. */
  static final long LOOK_EVERY = Micros.SECOND;

  /** A claim waits this long at most for a safe node. */
  private static final long LONGEST_WAIT = 30 * Micros.SECOND;

  /**
   * A short lease with less than this time left has missed its renewal, so its holder has probably
   * died.
   */
  private static final long OVERDUE = Lanes.SHORT_TERM / 2;

  /** Why the holder needs a node. */
  enum Reason {
    HAS_NONE,
    /**
     * The holder should move to the main lane, so that the spare and the short lane are empty
     * before the store next loses records.
     */
    MAIN_LANE_IS_OPEN,
    /**
     * The lease has a {@link Limit}, so the holder needs a node on which a lease can last a whole
     * term.
     */
    LIMIT_IS_NEAR,
    /**
     * This process may be a restored snapshot. Other copies of the snapshot may be using the old
     * node, so the holder lets that lease run out and does not release it.
     */
    RESTORED;

    boolean isAChangeOfLanes() {
      return this == MAIN_LANE_IS_OPEN || this == LIMIT_IS_NEAR;
    }
  }

  sealed interface Choice {}

  record Take(long node) implements Choice {}

  /** Read again after a pause of {@code time} microseconds. */
  record Later(long time) implements Choice {}

  /** No free node is better than the holder's present node. */
  record Stay() implements Choice {}

  private final Request request;
  private Search search;

  /** Steady time when the present search first found no safe node; or null. */
  private Long waitingSince;

  Chooser(Request request, Search search) {
    this.request = request;
    this.search = search;
  }

  /** The nodes whose records the next read must cover; null for all records. */
  List<Long> nodesToRead(Candidates candidates) {
    return search.nodesToRead(candidates);
  }

  void noteALostRace(long random) {
    search = search.afterLostRace(random);
  }

  /**
   * Chooses to take a node, to read again later, or to stay. Throws if the whole pool has no free
   * node and there is no reason to wait or stay.
   */
  Choice choose(
      Candidates candidates, Ranking ranking, Contents contents, Now now, Reason reason, long id) {
    List<Long> read = search.nodesToRead(candidates);
    boolean sawAll = read == null || candidates.allowed().skip(read.size()).findAny().isEmpty();
    Survey survey =
        new Survey(
            read == null ? candidates.inOrder().iterator() : read.iterator(),
            contents,
            now,
            request.term());
    Search.Aim aim = ranking.aim;
    boolean isWellAimed = sawAll || hasRead(aim, candidates, read);
    Rank worst = isWellAimed ? worstWanted(ranking, reason) : Rank.BEST;
    Choice choice =
        take(
            survey.good.stream().filter(it -> ranking.rankOf(it).compareTo(worst) <= 0).toList(),
            ranking);
    if (choice == null && sawAll) {
      long since = waitingSince == null ? now.steady() : waitingSince;
      choice = waitOrStay(survey, ranking, reason, now.steady() - since);
      choice = choice == null ? takeAny(survey, ranking, contents) : choice;
      waitingSince = since;
    }
    long wait = choice instanceof Later later ? later.time() : 0;
    search =
        search.aimed(
            aim.turnsAt() == null ? aim : new Search.Aim(aim.isMain(), aim.turnsAt() + wait));
    if (choice == null && (isWellAimed || !survey.hasAFreeNode())) {
      search = search.widened(id, survey.hasAReservedNode());
      // A move to the main lane can wait for the next renewal, so that move never reads all
      // records.
      if (search.stage() == Search.Stage.EVERYTHING && reason == Reason.MAIN_LANE_IS_OPEN) {
        return new Stay();
      }
    }
    return choice == null ? new Later(0) : choice;
  }

  private static Rank worstWanted(Ranking ranking, Reason reason) {
    if (ranking.aim.isMain()) {
      // The main lane may be full, so a holder near its limit also accepts a spare node out of
      // turn.
      return reason == Reason.LIMIT_IS_NEAR ? Rank.OUT_OF_TURN : Rank.BEST;
    }
    return ranking.canUseAShortLease || reason.isAChangeOfLanes()
        ? Rank.SHORT_LEASE
        : Rank.SPARE_WITHOUT_LIMIT;
  }

  /** Whether the latest read covered the lanes and the turns that {@code aim} asks for. */
  private boolean hasRead(Search.Aim aim, Candidates candidates, List<Long> read) {
    List<Long> open = aim.turnsAt() == null ? List.of() : candidates.openAt(aim.turnsAt());
    return search.aim().isMain() == aim.isMain()
        && (open.isEmpty() || open.stream().anyMatch(read::contains));
  }

  /**
   * Chooses the best of {@code nodes}, or a wait if that node may not be claimed yet. Returns null
   * if the list is empty.
   */
  private Choice take(List<Long> nodes, Ranking ranking) {
    if (nodes.isEmpty()) {
      return null;
    }
    long node = ranking.best(nodes, search);
    long wait = ranking.waitFor(node, search);
    return wait > 0 ? new Later(wait) : new Take(node);
  }

  private Choice takeAny(Survey survey, Ranking ranking, Contents contents) {
    if (!survey.good.isEmpty()) {
      return take(survey.good, ranking);
    }
    return survey.lastResorts.stream()
        .min(Comparator.comparingLong(node -> contents.record(node).ceiling()))
        .map(node -> take(List.of(node), ranking))
        .orElseThrow(() -> survey.failure(request));
  }

  /**
   * Called when all records show no node that a lane protects. Returns a wait for such a node, or
   * that the holder stays on its present node. Returns null if the claim must take an unprotected
   * node.
   */
  private static Choice waitOrStay(Survey survey, Ranking ranking, Reason reason, long waited) {
    boolean hasTurns = ranking.aim.turnsAt() != null;
    boolean mayWait = waited < LONGEST_WAIT;
    // Other spare nodes will soon have their turn. And if the present lease comes near its end
    // first, the holder can take a short lease.
    boolean canWaitForATurn =
        reason == Reason.LIMIT_IS_NEAR && hasTurns && !ranking.endsBeforeAShortLease;
    boolean expectsAnExtraNode =
        survey.hasAnExtraNode() && !(ranking.aim.isMain() && survey.hasAFreeNode());
    if (reason == Reason.RESTORED) {
      return null;
    }
    if (canWaitForATurn || (mayWait && expectsAnExtraNode)) {
      return new Later(LOOK_EVERY);
    }
    if (reason.isAChangeOfLanes()) {
      return new Stay();
    }
    boolean mayEndSoon = survey.shortestHold() <= Lanes.SHORT_TERM + LOOK_EVERY;
    if (!(mayWait && hasTurns && ranking.canUseAShortLease && mayEndSoon)) {
      return null;
    }
    // The short lane is full, but all its holders may have just been killed. Wait long enough to
    // see whether they renew their leases.
    if (waited < OVERDUE) {
      return new Later(OVERDUE - waited);
    }
    return survey.shortestHold() < OVERDUE ? new Later(OVERDUE) : null;
  }
}
