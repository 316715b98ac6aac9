package nivis;

import java.nio.charset.StandardCharsets;

/**
 * What a holder knows of the store's latest {@link Change}. The first use of a namespace looks the
 * same as a loss of all records, so the first use counts as a change too.
 */
final class Changes {
  static final long NONE = Long.MIN_VALUE;

  private long latest = NONE;

  /** The latest change was over by this time of the store's clock. */
  private long overBy;

  private boolean isRecent;

  /**
   * Set if the store has lost a record of this holder. The value is the time of the latest change
   * before that loss.
   */
  private long hasLostSince = NONE;

  /** When the latest change was noticed. No two changes have the same time. */
  long latest() {
    return latest;
  }

  /** Whether a lease from before the latest change may still be in use. */
  boolean isRecent() {
    return isRecent;
  }

  long overBy() {
    return overBy;
  }

  /**
   * Notes that the store has lost a record. {@code change} is the time of the latest change at
   * which the store still had the record.
   */
  void noteALoss(long change) {
    hasLostSince = change;
  }

  /**
   * Reads the record {@code change}. If that record must be written first, returns the write.
   * Otherwise remembers what the record says, and returns null.
   */
  Action.Swap update(Contents contents, Now now, long leaseTime, long ownTerm) {
    long term = Micros.upToMillis(Math.max(ownTerm, Request.USUAL_TERM));
    Change old = Change.parse(contents.texts().get(Records.CHANGE));
    // A custom store may report no identity. Its users must not overwrite the identity that other
    // users have recorded.
    long identity =
        old != null && contents.identity().isEmpty()
            ? old.identity()
            : Records.hash(contents.identity().getBytes(StandardCharsets.UTF_8));
    Change next;
    if (old == null
        || old.identity() != identity
        || contents.intactSince() > old.at()
        || hasLostSince == old.at()) {
      long at = Micros.upToMillis(Math.max(leaseTime, contents.intactSince()));
      while (at == latest || (old != null && at == old.at())) {
        at += Micros.MILLI;
      }
      long until =
          old == null
              ? endOf(at, term)
              : Math.max(old.until(), endOf(at, Math.max(old.term(), term)));
      next = new Change(at, until, term, identity);
    } else if (old.term() < term) {
      next = new Change(old.at(), Math.max(old.until(), endOf(old.at(), term)), term, identity);
    } else {
      overBy = Math.min(latest == old.at() ? overBy : old.at(), contents.clock());
      latest = old.at();
      isRecent = Math.min(contents.clock(), now.wall()) < old.until();
      hasLostSince = NONE;
      return null;
    }
    return contents.set(Records.CHANGE, next.text());
  }

  /**
   * The time by which every lease from before a change has ended. A holder that the store has
   * forgotten may have a clock that is ahead of the store's clock, and then its lease ends later
   * too.
   */
  private static long endOf(long at, long term) {
    return Micros.add(Micros.add(at, term), ClockCheck.LARGEST_DISAGREEMENT);
  }
}
