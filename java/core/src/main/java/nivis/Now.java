package nivis;

/**
 * One reading of the clocks, in microseconds.
 *
 * @param wall the clock that can jump
 * @param steady the clock that cannot
 * @param reached the latest time that the generator has reached, by its offset or by a lead
 */
record Now(long wall, long steady, long reached) {
  /** A smaller change in the distance between the two clocks is drift, and no jump. */
  static final long LEAST_JUMP = 10 * Micros.MILLI;

  /** A jump forward of more than this may be the restore of a snapshot. */
  static final long LEAST_RESTORE = 250 * Micros.MILLI;

  long wallMinusSteady() {
    return wall - steady;
  }

  /**
   * Whether the wall clock has jumped forward since it was {@code accepted} ahead of steady time.
   */
  boolean hasJumped(long accepted) {
    return wallMinusSteady() > Micros.add(accepted, LEAST_JUMP);
  }

  /** For a generator that starts at this floor. */
  Now reaching(long floor) {
    return new Now(wall, steady, Math.max(reached, floor));
  }

  Now withoutJump(long accepted) {
    return new Now(wallWithoutJump(wall, steady, accepted), steady, reached);
  }

  static long wallWithoutJump(long wall, long steady, long accepted) {
    return wall - steady > Micros.add(accepted, LEAST_JUMP) ? accepted + steady : wall;
  }
}
