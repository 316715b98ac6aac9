package nivis;

/** What to lease: one of the nodes from {@code first} to {@code last}, for a term at a time. */
record Request(Layout layout, long first, long last, long term, String holder) {
  /**
   * The default term. A holder that the store may have forgotten is assumed to have at least this
   * term.
   */
  static final long USUAL_TERM = 300 * Micros.SECOND;

  String pool() {
    return first == last ? "node " + first : "nodes " + first + " to " + last;
  }
}
