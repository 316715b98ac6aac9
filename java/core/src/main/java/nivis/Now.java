package nivis;

/**
 * One reading of the clocks, in microseconds.
 *
 * @param wall the wall clock, which can jump
 * @param steady steady time, which never jumps
 * @param reached the latest time that the generator has reached. An offset or a lead can put this
 *     time ahead of the wall clock.
 */
record Now(long wall, long steady, long reached) {
  /**
   * If the distance between the wall clock and steady time changes by less than this, the change
   * counts as drift and not as a jump.
   */
  static final long LEAST_JUMP = 10 * Micros.MILLI;

  /**
   * If the wall clock jumps forward by more than this, the process may have been restored from a
   * snapshot.
   */
  static final long LEAST_RESTORE = 250 * Micros.MILLI;

  long wallMinusSteady() {
    return wall - steady;
  }

  /**
   * Whether the wall clock has jumped forward. {@code accepted} is the wall clock minus steady
   * time, from before any such jump.
   */
  boolean hasJumped(long accepted) {
    return wallMinusSteady() > Micros.add(accepted, LEAST_JUMP);
  }

  /** This reading, with {@code reached} raised to the floor of a new lease. */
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
