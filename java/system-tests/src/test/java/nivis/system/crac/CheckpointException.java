package nivis.system.crac;

/** See {@link Core}. */
public final class CheckpointException extends Exception {
  private static final long serialVersionUID = 1;
}
