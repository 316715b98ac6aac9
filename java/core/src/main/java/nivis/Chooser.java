package nivis;

import java.util.Comparator;
import java.util.List;
import nivis.Ranking.Rank;

/**
 * Which free node to claim, and how long to wait for it. After a change, a claim takes a spare node
 * whose turn it is, and else a short lease. Only a claim that can have neither leaves it to chance
 * whether a forgotten holder has its node.
 */
final class Chooser {
  /** How often a claim looks for a node that it expects to become free. */
  static final long LOOK_EVERY = Micros.SECOND;

  /** A claim waits this long at most for a safe node. */
  private static final long LONGEST_WAIT = 30 * Micros.SECOND;

  /** A short lease with less than this left has missed its renewal. */
  private static final long OVERDUE = Lanes.SHORT_TERM / 2;

  /** Why the holder needs a node. */
  enum Reason {
    HAS_NONE,
    /** The other lanes should be empty before the next loss. */
    MAIN_LANE_IS_OPEN,
    /** The lease has a limit, and needs a node where it can be as long as its term. */
    LIMIT_IS_NEAR,
    /** Other copies of a snapshot may be using the old node, so that is left to run out. */
    RESTORED;

    boolean isAChangeOfLanes() {
      return this == MAIN_LANE_IS_OPEN || this == LIMIT_IS_NEAR;
    }
  }

  sealed interface Choice {}

  record Take(long node) implements Choice {}

  /** Read again after this time. */
  record Later(long time) implements Choice {}

  /** No node is better than the one that the holder has. */
  record Stay() implements Choice {}

  private final Request request;
  private Search search;

  /** Steady time when the present search first found no safe node; or null. */
  private Long waitingSince;

  Chooser(Request request, Search search) {
    this.request = request;
    this.search = search;
  }

  /** Null for all. */
  List<Long> nodesToRead(Candidates candidates) {
    return search.nodesToRead(candidates);
  }

  void noteALostRace(long random) {
    search = search.afterLostRace(random);
  }

  /** Throws if no node is free. */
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
      // Such a move can wait for the next renewal, so it never reads all records.
      if (search.stage() == Search.Stage.EVERYTHING && reason == Reason.MAIN_LANE_IS_OPEN) {
        return new Stay();
      }
    }
    return choice == null ? new Later(0) : choice;
  }

  private static Rank worstWanted(Ranking ranking, Reason reason) {
    if (ranking.aim.isMain()) {
      // The main lane may be full.
      return reason == Reason.LIMIT_IS_NEAR ? Rank.OUT_OF_TURN : Rank.BEST;
    }
    return ranking.canUseAShortLease || reason.isAChangeOfLanes()
        ? Rank.SHORT_LEASE
        : Rank.SPARE_WITHOUT_LIMIT;
  }

  /** Whether the nodes that were read are those that this aim needs. */
  private boolean hasRead(Search.Aim aim, Candidates candidates, List<Long> read) {
    List<Long> open = aim.turnsAt() == null ? List.of() : candidates.openAt(aim.turnsAt());
    return search.aim().isMain() == aim.isMain()
        && (open.isEmpty() || open.stream().anyMatch(read::contains));
  }

  /** The best of these nodes, or the wait for it; null if there is none. */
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

  /** What is better than a node that no lane protects, when all records show no other; or null. */
  private static Choice waitOrStay(Survey survey, Ranking ranking, Reason reason, long waited) {
    boolean hasTurns = ranking.aim.turnsAt() != null;
    boolean mayWait = waited < LONGEST_WAIT;
    // Turns keep coming, and near the end of its lease the holder can take a short one.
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
    // The short lane is full, but a whole fleet may have just been killed.
    if (waited < OVERDUE) {
      return new Later(OVERDUE - waited);
    }
    return survey.shortestHold() < OVERDUE ? new Later(OVERDUE) : null;
  }
}
