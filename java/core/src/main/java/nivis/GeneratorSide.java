package nivis;

/** The generator that the protocol works for, and the process around it. */
interface GeneratorSide {
  long random();

  /** Move to this node. Returns a time that no ID of the node before has reached. */
  long claimed(long node, long floor, long ceiling);

  /**
   * The lease now reaches this far.
   *
   * @param wallMinusSteady IDs may follow a wall clock that is this far ahead of steady time
   * @param jumpLimit IDs stop if it is further ahead than this
   */
  void extended(long ceiling, long wallMinusSteady, long jumpLimit);

  /** The store has lost a write that it had acknowledged. */
  void recordLost();

  /** Make no more IDs on the present node, whatever was granted. */
  void revoked();

  /**
   * The holder has given the node up. What was granted of it stays valid, unless it was revoked.
   *
   * @param isTaken false if no other holder shows, but the lease ran out before a change of the
   *     store
   */
  void lost(long node, boolean isTaken);
}
