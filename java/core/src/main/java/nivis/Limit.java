package nivis;

/**
 * How far a lease may reach, apart from its term.
 *
 * @param nextTurn the start of the node's next turn, or {@code Long.MAX_VALUE} if no turn limits
 *     the lease
 * @param isShort whether the lease ends at most {@link Lanes#SHORT_TERM} ahead of the store's clock
 */
record Limit(long nextTurn, boolean isShort) {
  static final Limit NONE = new Limit(Long.MAX_VALUE, false);
  static final Limit SHORT_TERM = new Limit(Long.MAX_VALUE, true);

  boolean isATurn() {
    return nextTurn != Long.MAX_VALUE;
  }
}
