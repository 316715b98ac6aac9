package nivis;

/** The generator that the protocol works for, and the process around it. */
interface GeneratorSide {
  long random();

  /** Move to this node. Returns a time that no ID of the previous node has reached. */
  long claimed(long node, long floor, long ceiling);

  /**
   * The lease now reaches up to {@code ceiling}.
   *
   * @param wallMinusSteady IDs may follow a wall clock that is this far ahead of steady time
   * @param jumpLimit IDs stop if the wall clock gets further ahead of steady time than this
   */
  void extended(long ceiling, long wallMinusSteady, long jumpLimit);

  /** The store has lost a write that it had acknowledged. */
  void recordLost();

  /** Make no more IDs on the present node, whatever was granted. */
  void revoked();

  /**
   * The holder has given the node up. The generator may still use the node up to the granted
   * ceiling, unless {@link #revoked} was called.
   *
   * @param isTaken true if another holder has taken the node; false if the record shows no other
   *     holder, but the lease ran out before a {@link Change} of the store
   */
  void lost(long node, boolean isTaken);
}
