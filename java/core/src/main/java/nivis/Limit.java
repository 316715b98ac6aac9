package nivis;

/**
 * How far a lease may reach, apart from its term.
 *
 * @param nextTurn the start of the node's next turn, or the largest value if that is no limit
 * @param isShort whether it ends {@link Lanes#SHORT_TERM} ahead of the store's clock
 */
record Limit(long nextTurn, boolean isShort) {
  static final Limit NONE = new Limit(Long.MAX_VALUE, false);
  static final Limit SHORT_TERM = new Limit(Long.MAX_VALUE, true);

  boolean isATurn() {
    return nextTurn != Long.MAX_VALUE;
  }
}
