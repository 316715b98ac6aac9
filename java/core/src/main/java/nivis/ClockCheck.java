package nivis;

import nivis.NivisException.Kind;

/**
 * Decides which clock to believe. The host's steady clock shows whether the host's wall clock or
 * the store's clock has jumped. No ceiling is written by a clock that the other clocks contradict.
 */
final class ClockCheck {
  /** If the host's clock and the store's are further apart than this, one of them is wrong. */
  static final long LARGEST_DISAGREEMENT = 60 * Micros.SECOND;

  /**
   * A jump of the wall clock is followed if it puts the host at most this much further ahead of the
   * store than before. The margin covers a store whose clock was corrected a little differently.
   */
  private static final long JUMP_SLACK = 500 * Micros.MILLI;

  private static final long NONE = Long.MIN_VALUE;

  /** The wall clock minus steady time, as the generator may follow it. */
  private long followed;

  private Now checked;
  private long checkedStore = NONE;

  /** The store's clock minus steady time, when the store's clock was last believed. */
  private long believedStore = NONE;

  /** How far the host was ahead of the store before any jump. */
  private long usuallyAheadBy;

  /**
   * Steady time when the clocks began to disagree, or when a jump was first seen and not followed.
   */
  private long doubtSince = NONE;

  private boolean startedAhead;

  ClockCheck(Now now) {
    followed = now.wallMinusSteady();
    checked = now;
  }

  /**
   * Compares the host's clocks with the store's clock, and follows a jump of the wall clock if the
   * jump is believable. Returns whether time has passed in which this process did not run, as for a
   * restored snapshot.
   */
  boolean check(Now now, long store) {
    Now then = checked;
    long storeThen = checkedStore;
    checked = now;
    checkedStore = store;
    boolean follow = true;
    if (now.hasJumped(followed)) {
      follow = now.wall() - store <= usuallyAheadBy + JUMP_SLACK;
    } else {
      usuallyAheadBy = Math.max(0, Math.min(now.wall() - store, LARGEST_DISAGREEMENT));
    }
    if (follow) {
      followed = now.wallMinusSteady();
    }
    long credible = credibleStoreTime(trusted(now));
    if (credible != NONE) {
      believedStore = credible - now.steady();
    }
    long since = doubtSince == NONE ? now.steady() : doubtSince;
    doubtSince = !follow || disagree() ? since : NONE;
    boolean storeMayHaveJumped =
        storeThen == NONE || store - storeThen - (now.steady() - then.steady()) > Now.LEAST_RESTORE;
    return now.wallMinusSteady() > then.wallMinusSteady() + Now.LEAST_RESTORE
        && (follow || storeMayHaveJumped);
  }

  Now trusted(Now now) {
    return now.withoutJump(followed);
  }

  /** Grants a ceiling, for the clocks as they were at the latest check. */
  void grant(long ceiling, GeneratorSide generator) {
    generator.extended(
        ceiling, trusted(checked).wallMinusSteady(), checked.wallMinusSteady() + Now.LEAST_RESTORE);
  }

  /**
   * The time that a lease is counted from: the later of the host's clock and the store's credible
   * clock. The node then looks held by either clock.
   */
  long leaseTime(Now now) {
    return Math.max(credibleStoreTime(now), now.wall());
  }

  /**
   * The store's time at {@code now}, estimated from the latest check. Before the first check, the
   * host's time is used.
   */
  long storeTime(Now now) {
    return checkedStore == NONE ? now.wall() : checkedStore + (now.steady() - checked.steady());
  }

  /** Steady time at the latest check. */
  long checkedAt() {
    return checked.steady();
  }

  /**
   * Throws if the host's clock is far ahead of the store's clock. A new holder has no earlier
   * readings to show which clock is wrong.
   */
  void admitNewcomer(Now now) {
    if (now.wall() - checkedStore > LARGEST_DISAGREEMENT) {
      throw disagreement(now.wall() - checkedStore);
    }
  }

  void noteStart(long floor, Now now, long term) {
    startedAhead = floor - now.wall() > term;
  }

  /**
   * How long until the clocks should be compared again. A new jump is checked at once. A
   * disagreement is checked again after a second, and then each time that its age has doubled.
   */
  long timeToCheck(Now now) {
    if (Math.abs(now.wallMinusSteady() - checked.wallMinusSteady()) > Now.LEAST_JUMP) {
      return 0;
    }
    if (doubtSince == NONE) {
      return Long.MAX_VALUE;
    }
    return checked.steady() + Math.max(Micros.SECOND, checked.steady() - doubtSince) - now.steady();
  }

  /** What is wrong with the clocks; null if nothing is. */
  NivisException warning(Now now, long term) {
    if (disagree()) {
      return disagreement(checked.wall() - checkedStore);
    }
    long ahead = Micros.subtract(now.reached(), now.wall());
    if (startedAhead && ahead > term) {
      return Kind.CLOCK_AHEAD.because(
          "timestamps are "
              + ahead / Micros.SECOND
              + " s ahead of this host's clock, because an earlier holder of the node got that far; IDs stay unique. Check that this host's clock is right");
    }
    return null;
  }

  /**
   * The store's time at {@code now}. Returns {@code NONE} if the store has not been read yet, or if
   * its time is far ahead of both the generator's time and what the store's earlier readings
   * predict.
   */
  private long credibleStoreTime(Now now) {
    if (checkedStore == NONE) {
      return NONE;
    }
    long store = storeTime(now);
    long expected = believedStore == NONE ? NONE : believedStore + now.steady();
    long latest = Math.max(Math.max(now.wall(), now.reached()), expected);
    return store <= Micros.add(latest, LARGEST_DISAGREEMENT) ? store : NONE;
  }

  private boolean disagree() {
    return checkedStore != NONE
        && (checked.hasJumped(followed)
            || Math.abs(checked.wall() - checkedStore) > LARGEST_DISAGREEMENT);
  }

  private static NivisException disagreement(long hostAheadBy) {
    return Kind.CLOCK_AHEAD.because(
        "this host's clock is "
            + Micros.upToMillis(Math.abs(hostAheadBy)) / Micros.SECOND
            + (hostAheadBy > 0 ? " s ahead of" : " s behind")
            + " the database's; correct whichever clock is wrong");
  }
}
