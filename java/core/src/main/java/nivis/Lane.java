package nivis;

/**
 * A part of a pool. Each lane has a rule for how long a lease on its nodes may last, as
 * docs/protocol.md explains.
 */
enum Lane {
  /** A lease ends within a term. */
  MAIN,
  /** In a large pool, a lease ends before the node's next turn. */
  SPARE,
  /** A lease ends within {@link Lanes#SHORT_TERM}. */
  SHORT
}
