package nivis;

import java.nio.charset.StandardCharsets;

/**
 * What a holder knows of the store's latest change. Until every lease from before it is over,
 * claims take the spare lane, where no forgotten holder is.
 */
final class Lanes {
  static final long NO_CHANGE = Long.MIN_VALUE;

  private Lane lane = Lane.BOTH;
  private long changedAt = NO_CHANGE;

  /** The store has lost a record of ours, and may show no other sign of that. */
  private boolean hasSeenALoss;

  Lane lane() {
    return lane;
  }

  /** When the latest change was noticed, if leases from before it may still be in use. */
  long recentChange() {
    return lane == Lane.MAIN ? NO_CHANGE : changedAt;
  }

  void noteALoss() {
    hasSeenALoss = true;
  }

  /**
   * Reads the record of changes and returns null, or returns the write that it needs first. The two
   * times are the present by the two clocks.
   */
  Action.Swap update(Contents contents, long earlier, long later, long ownTerm) {
    long term = Micros.upToMillis(Math.max(ownTerm, Request.USUAL_TERM));
    Change old = Change.parse(contents.texts().get(Records.CHANGE));
    // Some users of a store may not ask for its identity. They must not undo the others' record.
    long identity =
        old != null && contents.identity().isEmpty()
            ? old.identity()
            : Records.hash(contents.identity().getBytes(StandardCharsets.UTF_8));
    boolean isRecent = old != null && later < old.until();
    Change next;
    if (old == null
        || old.identity() != identity
        || contents.intactSince() > old.at()
        || (hasSeenALoss && !isRecent)) {
      long at = Micros.upToMillis(Math.max(later, contents.intactSince()));
      long until =
          old == null
              ? endOf(at, term)
              : Math.max(old.until(), endOf(at, Math.max(old.term(), term)));
      next = new Change(at, until, term, isRecent, identity);
    } else if (old.term() < term) {
      next =
          new Change(
              old.at(),
              Math.max(old.until(), endOf(old.at(), term)),
              term,
              old.isSecond(),
              identity);
    } else {
      Lane afterIt = old.isSecond() ? Lane.BOTH : Lane.SPARE;
      lane = earlier < old.until() ? afterIt : Lane.MAIN;
      changedAt = old.at();
      hasSeenALoss = false;
      return null;
    }
    return contents.set(Records.CHANGE, next.text());
  }

  /** A forgotten holder's clock may be ahead of the store's, and its lease with it. */
  private static long endOf(long at, long term) {
    return Micros.add(Micros.add(at, term), ClockCheck.LARGEST_DISAGREEMENT);
  }
}
