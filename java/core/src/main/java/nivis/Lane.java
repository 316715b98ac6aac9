package nivis;

/** A part of a pool. Its rule bounds the leases on its nodes, as docs/protocol.md explains. */
enum Lane {
  /** A lease ends within a term. */
  MAIN,
  /** In a large pool, a lease ends before the node's next turn. */
  SPARE,
  /** A lease ends within {@link Lanes#SHORT_TERM}. */
  SHORT
}
