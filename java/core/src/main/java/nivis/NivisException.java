package nivis;

/**
 * Why a generator could not start, make an ID, or give its node back.
 *
 * <pre>{@code
 * try {
 *   return ids.nextId();
 * } catch (NivisException e) {
 *   throw e.isTemporary() ? new TryAgainLater(e) : e;
 * }
 * }</pre>
 */
public final class NivisException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kinds of error. A kind that the Rust crate has too has the same name there. */
  enum Kind {
    STORE_UNAVAILABLE(true),
    /** The server is slow, or says that it is busy. */
    STORE_BUSY(true),
    POOL_FULL(true),
    CLOCK_AHEAD(true),
    LEASE_EXPIRED(true),
    TICK_FULL(true),
    /** A login, a right or a setting must be corrected. */
    MISCONFIGURED(false),
    /** The database is in this process's memory, so the generator starts without a lease. */
    IN_MEMORY(false),
    STORE_UNREADABLE(false),
    LAYOUT_MISMATCH(false),
    TIME_OUT_OF_RANGE(false),
    CLOSED(false);

    private final boolean isTemporary;

    Kind(boolean isTemporary) {
      this.isTemporary = isTemporary;
    }

    NivisException because(String message) {
      return new NivisException(this, message);
    }
  }

  final Kind kind;

  private NivisException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  /** Whether the same call may succeed later, with no change of the program or its settings. */
  public boolean isTemporary() {
    return kind.isTemporary;
  }
}
